"""What each column is: numbers, categories, or something that must not become a variable."""

import re
import unicodedata
from dataclasses import dataclass
from statistics import mode

import numpy as np
import pandas as pd

from driftmix.arrays import Floats, Ints
from driftmix.tables.blocks import TEXT, Block, Cells
from driftmix.tables.numbers import MISSING_TEXT, evident_marks, is_gap, is_number, parse_number

MAX_LEVELS = 100
SAMPLE = 300  # cells from which a column's kind is judged

_IDENTIFIER = re.compile(r"\b(id|uuid|identifier|zip|zipcode|postcode)\b|^unnamed 0$")
_COUNTER = re.compile(r"^$|^(index|idx|row|no|nr|number|sample|case|subject|patient|record)\b")
_DATE_NAME = re.compile(r"\b(date|datetime|timestamp)\b")
_MONTH = "(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
_DATE = re.compile(
    rf"\d+[-/.]\d+[-/.]\d+|\d:\d\d|^\d{{4}}[-/]\d\d$|\d[ -]{_MONTH}\b|\b{_MONTH}[ .-]+\d", re.I
)


def distinct(cells: Cells) -> tuple[Ints, list[str]]:
    """Each cell's position among the different texts, and those texts."""
    if cells.dtype != TEXT:
        codes, values = pd.factorize(cells, use_na_sentinel=False)
        return codes, ["" if np.isnan(v) else repr(v).removesuffix(".0") for v in values.tolist()]
    codes, texts = pd.factorize(cells.astype(object))
    return codes, texts.tolist()


def missing_texts(texts: list[str]) -> frozenset[str]:
    """Among other two-letter codes, NA is North America or Namibia."""
    others = set(texts) - MISSING_TEXT
    codes = len(others) > 0 and all(re.fullmatch("[A-Z]{2}", text) for text in others)
    return MISSING_TEXT - {"NA"} if codes else MISSING_TEXT


def usual_spellings(codes: Ints, texts: list[str]) -> dict[str, str]:
    """Words that differ only in case, Unicode form or a final stop, each with its commonest form.

    Short codes, such as the genotypes Aa and AA, keep their case.
    """
    usual, rare = dict[str, str](), {}
    for text in (texts[code] for code in np.argsort(-np.bincount(codes), kind="stable")):
        word = unicodedata.normalize("NFKC", text).removesuffix(".")
        word = word.casefold() if len(word) > 2 or word.casefold() == "no" else word
        if not is_gap(text) and usual.setdefault(word, text) != text:
            rare[text] = usual[word]
    return rare


def sample_of(cells: Cells) -> list[str]:
    spread = cells[:: len(cells) // (10 * SAMPLE) + 1].astype(TEXT).tolist()
    filled = [cell for cell in spread if not is_gap(cell)]
    if not filled:  # a column that is nearly empty
        filled = [text for text in distinct(cells)[1] if not is_gap(text)]
    return filled[:: len(filled) // SAMPLE + 1]


@dataclass(frozen=True)
class Numbers:
    position: int
    name: str
    mark: str

    def variables(self, block: Block) -> dict[str, Floats]:
        cells = block.columns[self.position]
        values = _plain_floats(cells) if self.mark == "." or cells.dtype != TEXT else None
        if values is None:
            codes, texts = distinct(cells)
            parsed = np.array([parse_number(text, self.mark) for text in texts])
            for code in np.flatnonzero(~np.isfinite(parsed)):
                if not is_gap(texts[code]):
                    raise ValueError(
                        f"Row {block.rows[np.argmax(codes == code)]} has {texts[code]!r} in column "
                        f"{self.name!r}, which otherwise holds finite numbers written like "
                        f"1{self.mark}5. Correct the cell, or empty it if the value is missing."
                    )
            values = parsed[codes]
        return {self.name: values}


@dataclass(frozen=True)
class Categories:
    """One 0/1 variable for each level; two levels need only the second's."""

    position: int
    name: str
    levels: list[str]
    missing: frozenset[str]
    spellings: dict[str, str]

    def variables(self, block: Block) -> dict[str, Floats]:
        codes, texts = distinct(block.columns[self.position])
        texts = [self.spellings.get(text, text) for text in texts]
        if new := [text for text in texts if text not in self.missing and text not in self.levels]:
            raise ValueError(
                f"Row {block.rows[np.argmax(codes == texts.index(new[0]))]} has {new[0]!r} in "
                f"column {self.name!r}, a category that the first chunk lacks. Raise chunk_size."
            )
        gaps = np.array([np.nan if text in self.missing else 0.0 for text in texts])
        return {
            f"{self.name}={level}": (gaps + [text == level for text in texts])[codes]
            for level in self.levels[len(self.levels) == 2 :]
        }


def _plain_floats(cells: Cells) -> Floats | None:
    """The quick way, for columns that need no interpreting."""
    try:
        if cells.dtype == TEXT and (np.strings.find(cells, "_") >= 0).any():  # Python reads 1_2
            return None
        values = (np.where(cells == "", "nan", cells) if cells.dtype == TEXT else cells).astype(
            float
        )
    except ValueError:
        return None
    return None if np.isinf(values).any() else values


def file_mark(block: Block) -> str:
    """The decimal mark that the format fixes, or that the first rows agree on; else none."""
    if block.decimal_hint == ".":
        return "."
    rows = max(20_000 // len(block.columns), 2)
    marks = set(evident_marks(cell for cells in block.columns for cell in cells[:rows].tolist()))
    return marks.pop() if len(marks) == 1 else ""


def _decimal_mark(block: Block, position: int, name: str, sample: list[str], usual: str) -> str:
    with_comma = [cell for cell in sample if "," in cell and is_number(cell)]
    if not with_comma and usual != ",":
        return "."
    if marks := evident_marks(sample):
        return mode(marks)
    if usual or block.decimal_hint:
        return usual or block.decimal_hint
    row = block.rows[np.argmax(block.columns[position] == with_comma[0])]
    raise ValueError(
        f"Row {row} has {with_comma[0]!r} in column {name!r}, and nothing in the file says whether "
        "that comma marks decimals or thousands. Save the numbers with a decimal point, ungrouped."
    )


def _holds_numbers(cells: Cells, sample: list[str]) -> bool:
    """Mostly numbers, unless they are zero-padded codes or a few levels such as 1, 2, "more"."""
    if all(map(str.isdigit, sample)):
        return not any(len(cell) > 1 and cell[0] == "0" for cell in sample)
    if (
        "," not in "".join(sample)
        and _plain_floats(cells[:SAMPLE]) is not None
        and is_number(sample[0])
    ):
        return True
    words = sum(not is_number(cell) for cell in sample)
    few_levels = len(set(sample)) <= 10 and words >= max(5, len(sample) / 10)
    return 2 * words <= len(sample) and not few_levels


def _not_a_measurement(words: str, values: Floats) -> str | None:
    values = values[~np.isnan(values)]
    if _DATE_NAME.search(words) and values.min() >= 10_000:
        return "dates"
    if (values % 1).any():
        return None
    month, day = values // 100 % 100, values % 100
    calendar = (values > 19e6) & (values < 21e6) & (month % 13 == month) & (day % 32 == day)
    if (calendar & (month * day > 0)).all():
        return "dates"
    counts_rows = len(values) >= 20 and (np.diff(values) == 1).all()
    if counts_rows or (_COUNTER.search(words) and len(np.unique(values)) == len(values)):
        return "identifiers"
    return None


def classify(block: Block, position: int, name: str, usual_mark: str) -> Numbers | Categories | str:
    """How to read a column, or the kind of thing for which it is set aside."""
    cells, sample = block.columns[position], sample_of(block.columns[position])
    words = re.sub(r"(?<=[a-z])(?=[A-Z])|[\W_]+", " ", block.names[position]).strip().casefold()
    if not sample:
        return "empty"
    fractional = any(re.fullmatch(r"-?\d*[.,]\d*[1-9]\d*", cell) for cell in sample[:20])
    if _IDENTIFIER.search(words) and not fractional:
        return "identifiers"
    declared = position in block.nominal and not set(sample) <= {"0", "1"}
    if not declared and _holds_numbers(cells, sample):
        numbers = Numbers(position, name, _decimal_mark(block, position, name, sample, usual_mark))
        return _not_a_measurement(words, numbers.variables(block)[name]) or numbers
    if 2 * sum(bool(_DATE.search(cell)) for cell in sample) > len(sample):
        return "dates"
    codes, texts = distinct(cells)
    if len(texts) > 10 * MAX_LEVELS:
        return "identifiers or free text"
    missing, spellings = missing_texts(texts), usual_spellings(codes, texts)
    levels = sorted(set(texts) - missing - set(spellings))
    filled = np.isin(codes, [code for code, text in enumerate(texts) if text not in missing]).sum()
    if len(levels) < 2:
        return "constant"
    if len(levels) > min(MAX_LEVELS, max(filled / 2, min(filled - 1, 5))):
        return "identifiers or free text"
    return Categories(position, name, levels, missing, spellings)

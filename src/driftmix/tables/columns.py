"""What each column is: numbers, categories, or something that must not become a variable."""

import re
import unicodedata
from dataclasses import dataclass

import numpy as np
import pandas as pd

from driftmix.arrays import Floats, Ints
from driftmix.tables.blocks import TEXT, Block, Cells
from driftmix.tables.identifiers import named_as_identifier, not_a_measurement, written_as_dates
from driftmix.tables.marks import ambiguous, decimal_mark, is_grouped
from driftmix.tables.numbers import MISSING_TEXT, is_gap, is_number, parse_number

MAX_LEVELS = 100
SAMPLE = 300  # cells from which a column's kind is judged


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

    Among codes such as the genotypes Aa and AaBb, case matters.
    """
    usual, rare = dict[str, str](), {}
    coded = {text.casefold() for text in texts if re.search("[a-z][A-Z]", text) or len(text) <= 2}
    for text in (texts[code] for code in np.argsort(-np.bincount(codes), kind="stable")):
        word = unicodedata.normalize("NFKC", text).removesuffix(".")
        word = re.sub(r"^(-?\d+)\.0$", r"\1", word)
        word = word if word.casefold() in coded - {"no"} else word.casefold()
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
                        f"1{self.mark}5. Correct the cell, or empty it if the value is missing. "
                        "To read the column as categories, name it under `keep`."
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


def _holds_numbers(cells: Cells, sample: list[str]) -> bool:
    """Numbers, perhaps with a few stray words among them, but not zero-padded codes."""
    if all(map(str.isdigit, sample)):
        padded = len(set(map(len, sample))) == 1 < len(sample[0])
        return not (padded and sum(cell[0] == "0" for cell in sample) >= len(sample) / 20)
    if _plain_floats(cells[:SAMPLE]) is not None and is_number(sample[0]):
        return True
    words = [cell for cell in sample if not is_number(cell)]
    few_words = len(set(words)) <= 3 <= len(set(sample) - set(words))
    return few_words or 2 * len(words) <= len(sample)


def _numbers(block: Block, position: int, name: str, usual: str, notes: list[str]) -> Numbers:
    cells, sample = block.columns[position], sample_of(block.columns[position])
    mark = decimal_mark(block, position, name, sample, usual)
    if cells.dtype == TEXT and (grouped := is_grouped(cells, mark)).any():
        values = Numbers(position, name, mark).variables(block)[name]
        if (grouped := grouped & ~np.isnan(values)).any():
            row, cell = block.rows[grouped][0], cells[grouped][0]
            others = np.abs(values[~grouped & ~np.isnan(values)])
            if not block.decimal and mark not in cell and len(others) and others.max() < 100:
                raise ambiguous(row, cell, name)
            notes.append(f"In {name!r}, {cell!r} was read as {values[grouped][0]:.12g}.")
    return Numbers(position, name, mark)


def _categories(cells: Cells, position: int, name: str, kept: bool) -> Categories | str:
    codes, texts = distinct(cells)
    if len(texts) > 10 * MAX_LEVELS:
        return "identifiers or free text"
    missing, spellings = missing_texts(texts), {} if kept else usual_spellings(codes, texts)
    levels = sorted(set(texts) - missing - set(spellings))
    filled = np.isin(codes, [code for code, text in enumerate(texts) if text not in missing]).sum()
    if len(levels) < 2:
        return "constant"
    if not kept and len(levels) > min(MAX_LEVELS, max(filled / 2, min(filled - 1, 5))):
        return "identifiers or free text"
    return Categories(position, name, levels, missing, spellings)


def classify(
    block: Block, position: int, name: str, usual_mark: str, kept: bool, notes: list[str]
) -> Numbers | Categories | str:
    """How to read a column, or the kind of thing for which it is set aside."""
    cells, sample = block.columns[position], sample_of(block.columns[position])
    declared, written = block.declared.get(position), block.names[position]
    if not sample:
        return "empty"
    if kept:
        if declared != "category" and all(is_gap(t) or is_number(t) for t in distinct(cells)[1]):
            return _numbers(block, position, name, usual_mark, notes)
        return _categories(cells, position, name, kept)
    if declared == "index" or named_as_identifier(written, sample):
        return "identifiers"
    numeric = declared == "number" or (not declared and _holds_numbers(cells, sample))
    if numeric or set(sample) == {"0", "1"}:
        numbers = _numbers(block, position, name, usual_mark, notes)
        return not_a_measurement(written, numbers.variables(block)[name]) or numbers
    return (
        "dates or times" if written_as_dates(sample) else _categories(cells, position, name, kept)
    )

"""What each column is, and how its cells become variables."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from driftmix.core.arrays import Floats, Ints
from driftmix.tables.blocks import TEXT, Block, Cells, distinct, listing
from driftmix.tables.identifiers import (
    IDENTIFIERS,
    TIMES,
    named_as_identifier,
    names_replicates,
    not_a_measurement,
)
from driftmix.tables.numbers import (
    MISSING_TEXT,
    holds_numbers,
    is_gap,
    is_number,
    parse_number,
    plain_floats,
    rough_floats,
    sample_of,
)
from driftmix.tables.times import parse_times, written_as_times

MAX_LEVELS, MAX_KEPT_LEVELS = 100, 1000
NUMBERS, CATEGORIES, FREE_TEXT = "numbers", "categories", "identifiers or free text"
_ANSWERS = {"YES", "NO", "OK", "TRUE", "FALSE", "PASS", "FAIL", "POS", "NEG", "LOW", "HIGH", "MALE"}
# Case has a meaning in single letters, genotypes (Aa, AAa, AaBb) and symbols (Co beside CO).
_CASED = re.compile(r".|(?i:(?:(.)\1+)+)|.*([a-z][A-Z]|[A-Z]{2}[a-z]).*|(?!No|Ok|On|Up)[A-Z][a-z]")


def written(cells: Cells) -> pd.Series:
    """The cells as text, with NaN for the gaps."""
    codes, texts = distinct(cells)
    return pd.Series([None if text in MISSING_TEXT else text for text in texts], dtype="str").take(
        codes
    )


def levels_of(cells: Cells, exact: bool, known: Sequence[str] = ()) -> dict[str, str]:
    """The level of each text that is no gap: its `known` or else its commonest spelling."""
    codes, texts = distinct(cells)
    texts = [*known, *(texts[code] for code in np.argsort(-np.bincount(codes), kind="stable"))]
    filled = [text for text in texts if text not in MISSING_TEXT or text in known]
    if "NA" in texts and filled and not known:  # among codes, it is North America or Namibia
        coded = all(re.fullmatch("[A-Z]{2,5}", text) for text in filled)
        filled += ["NA"] if coded and len(_ANSWERS.intersection(filled)) < len(filled) / 2 else []
    cased = {text.casefold() for text in filled if _CASED.fullmatch(text[:20])}
    usual, levels = dict[str, str](), {text: text for text in filled}
    for text in [] if exact else filled:
        word = " ".join(unicodedata.normalize("NFKC", text).removesuffix(".").split())
        word = re.sub(r"^(-?\d+)\.0$", r"\1", word)
        spelling = usual.setdefault(word if word.casefold() in cased else word.casefold(), text)
        levels[text] = text if text in known else spelling
    return levels


@dataclass(frozen=True)
class Numbers:
    name: str
    mark: str

    def values(self, cells: Cells, rows: Ints) -> Floats:
        values = plain_floats(cells) if self.mark == "." or cells.dtype != TEXT else None
        if values is not None:
            return values
        codes, texts = distinct(cells)
        parsed = np.array([parse_number(text, self.mark) for text in texts])
        for code in np.flatnonzero(~np.isfinite(parsed)):
            if not is_gap(texts[code]):
                raise ValueError(
                    f"Row {rows[np.argmax(codes == code)]} has {texts[code]!r} in column "
                    f"{self.name!r}, which otherwise holds finite numbers written like "
                    f"1{self.mark}5. Correct the cell, or empty it if the value is missing. "
                    "To read the column as categories, name it under `keep`."
                )
        return parsed[codes]


@dataclass(frozen=True)
class Seconds:
    """Dates and times, as the seconds since 1970 or since midnight."""

    name: str
    day_first: bool | None

    def values(self, cells: Cells, rows: Ints) -> Floats:
        times = parse_times(written(cells), self.day_first)
        if times.dtype.kind == "M":
            return (times - pd.Timestamp(0)).dt.total_seconds().to_numpy()
        if times.count():
            raise ValueError(
                f"The times in {self.name!r} cannot all be read, or do not show whether the day "
                "or the month comes first. Write them like 2024-01-31 14:00."
            )
        return np.full(len(rows), np.nan)


@dataclass(frozen=True)
class Categories:
    name: str
    levels: list[str]
    spellings: dict[str, str]  # the level of each text that is no gap

    def values(self, cells: Cells, rows: Ints) -> Floats:
        """Each cell's position among the levels."""
        codes, texts = distinct(cells)
        positions = {level: k for k, level in enumerate(self.levels)}
        levels = [self.spellings.get(text) for text in texts]
        if new := [level for level in levels if level and level not in positions]:
            raise ValueError(
                f"Row {rows[np.argmax(codes == levels.index(new[0]))]} has {new[0]!r} in column "
                f"{self.name!r}, a category that the earlier file lacks. Make it one of "
                f"{listing(self.levels)}, or empty the cell."
            )
        return np.array([positions[level] if level else np.nan for level in levels])[codes]


def indicators(name: str, levels: list[str]) -> dict[str, int]:
    """One 0/1 variable for each level, with its position; two levels need only the second's."""
    return {f"{name}={level}": k for k, level in enumerate(levels) if k or len(levels) != 2}


def kind_of(block: Block, position: int, kept: bool, classes: Ints) -> str:
    """NUMBERS, CATEGORIES, TIMES, or another kind of thing, for which a column is set aside."""
    cells, declared = block.columns[position], block.declared.get(position)
    if not (sample := sample_of(cells)):
        return "empty"
    if kept:
        if declared != "category" and all(is_gap(t) or is_number(t) for t in distinct(cells)[1]):
            return NUMBERS
    elif declared == "index" and written_as_times(sample):
        return TIMES
    elif declared == "index" or named_as_identifier(block.names[position], sample):
        return IDENTIFIERS
    elif holds_numbers(block, position, sample) or set(sample) == {"0", "1"}:
        return not_a_measurement(block.names[position], rough_floats(cells), classes) or NUMBERS
    if written_as_times(sample):
        return TIMES
    codes, texts = distinct(cells)
    if len(texts) > MAX_KEPT_LEVELS:
        return FREE_TEXT
    spellings = levels_of(cells, kept)
    numbers, levels = pd.factorize(np.array([spellings.get(text) for text in texts], object))
    filled = numbers[codes] >= 0
    if len(levels) < 2:
        return "constant"
    if kept:
        return CATEGORIES
    if len(levels) > min(MAX_LEVELS, max(filled.sum() / 2, min(filled.sum() - 1, 5))):
        return FREE_TEXT
    replicates = names_replicates(numbers[codes][filled], list(levels), classes[filled])
    return IDENTIFIERS if replicates else CATEGORIES

"""Finding the column of classes, and reading its labels."""

import re
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from driftmix.arrays import Bools
from driftmix.tables.blocks import Block, listing
from driftmix.tables.columns import distinct, missing_texts, sample_of, usual_spellings
from driftmix.tables.numbers import is_gap, is_number, marks_that_fit, parse_number

MAX_CLASSES = 200
USUAL_NAMES = {"class", "label", "target"}


def _plain(name: str) -> str:
    return re.sub(r"[\s_]", "", name).casefold()


def find_target(names: list[str], target: str | int | None) -> int:
    if target is None:
        others = [name for name in names[:-1] if _plain(name) in USUAL_NAMES]
        if others and _plain(names[-1]) not in USUAL_NAMES:
            raise ValueError(
                f"The target defaults to the last column, {names[-1]!r}, but there is also "
                f"{others[0]!r}. Name the one that holds the classes as the target."
            )
        return len(names) - 1
    found = [j for j, name in enumerate(names) if name == str(target).strip()]
    found = found or [j for j, name in enumerate(names) if _plain(name) == _plain(str(target))]
    if len(found) > 1:
        raise ValueError(f"{len(found)} columns are named {target!r}: rename all but the target.")
    if not found:
        raise ValueError(f"No column is named {target!r}. Choose among {listing(names, 30)}.")
    return found[0]


def _value(text: str) -> float:
    return parse_number(text, marks_that_fit(text)[0]) if is_number(text) else np.nan


@dataclass(frozen=True)
class Target:
    position: int
    name: str
    numeric: bool
    whole: bool  # the labels are integers
    missing: frozenset[str]
    spellings: dict[str, str]  # a rare spelling's usual one

    @classmethod
    def infer(cls, block: Block, position: int, name: str) -> "Target":
        cells = block.columns[position]
        (codes, texts), sample = distinct(cells), sample_of(cells)
        filled = [text for text in texts if not is_gap(text)]
        if len(filled) > MAX_CLASSES or (len(filled) > 20 and len(filled) > len(cells) / 4):
            raise _not_classes(name, len(filled), is_number(sample[0]))
        numeric = bool(filled) and all(is_number(t) and not re.match(r"0\d", t) for t in filled)
        whole = numeric and all(_value(text).is_integer() for text in filled)
        if numeric and not whole and len(filled) > min(20, len(cells) / 2):
            raise _not_classes(name, len(filled), numeric)
        spellings = {} if numeric else usual_spellings(codes, texts)
        return cls(position, name, numeric, whole, missing_texts(texts), spellings)

    def labelled(self, block: Block) -> Bools:
        codes, texts = distinct(block.columns[self.position])
        gaps = [is_gap(text) if self.numeric else text in self.missing for text in texts]
        return ~np.array(gaps, bool)[codes]

    def labels(self, block: Block) -> NDArray[Any]:
        """Of a block whose rows all have one. Fractional labels become text."""
        codes, texts = distinct(block.columns[self.position])
        if not self.numeric:
            return np.array([self.spellings.get(text, text) for text in texts], object)[codes]
        values = np.array([_value(text) for text in texts])
        if (odd := np.isnan(values) | (self.whole & (values % 1 != 0))).any():
            raise ValueError(
                f"Row {block.rows[odd[codes].argmax()]} has {texts[odd.argmax()]!r} in column "
                f"{self.name!r}, unlike the numbers of the first chunk. Correct the cell."
            )
        if self.whole:
            return values.astype(np.int64)[codes]
        return np.array([repr(value) for value in values.tolist()], object)[codes]


def _not_classes(name: str, n_values: int, numeric: bool) -> ValueError:
    cause = "looks continuous" if numeric else "has too many classes for its rows"
    return ValueError(
        f"The target {name!r} {cause}: it has {n_values:,} different values. These methods "
        f"classify, into at most {MAX_CLASSES} classes. Name another column as the target, or "
        "group the values into classes."
    )

"""Finding the column of classes, and reading its labels."""

import re
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from driftmix.arrays import Bools
from driftmix.tables.blocks import Block
from driftmix.tables.columns import distinct, missing_texts, usual_spellings
from driftmix.tables.numbers import any_number, is_gap, is_number
from driftmix.tables.options import TARGET_NAMES, find_column, plain_name

MAX_CLASSES = 200


def find_target(names: list[str], target: str | None) -> int:
    if target is not None:
        return find_column(names, target)
    others = [name for name in names[:-1] if plain_name(name) in TARGET_NAMES]
    if others and plain_name(names[-1]) not in TARGET_NAMES:
        raise ValueError(
            f"The target defaults to the last column, {names[-1]!r}, but there is also "
            f"{others[0]!r}. Name the one that holds the classes as the target."
        )
    return len(names) - 1


@dataclass(frozen=True)
class Target:
    position: int
    name: str
    whole: bool  # the labels are integers; all others are text
    missing: frozenset[str]
    spellings: dict[str, str]  # a rare spelling's usual one

    @classmethod
    def infer(cls, block: Block, position: int, name: str, kept: bool) -> "Target":
        codes, texts = distinct(block.columns[position])
        filled = [text for text in texts if not is_gap(text)]
        if len(filled) > MAX_CLASSES:
            raise _not_classes(name, len(filled), is_number(filled[0]))
        values = np.array([any_number(text) for text in filled])
        numeric = bool(filled) and not np.isnan(values).any()
        whole = numeric and all(
            re.fullmatch(r"[+−-]?(0|[1-9]\d{0,14})([.,]0*)?", t) for t in filled
        )
        exact = kept or block.declared.get(position) == "category"
        numbered = whole and values.min() in (0, 1) and np.ptp(values) < len(filled)
        many = len(filled) > 20 and (len(filled) > len(codes) / 4 or (numeric and not numbered))
        if not exact and (many or (numeric and not whole and len(filled) > len(codes) / 2)):
            raise _not_classes(name, len(filled), numeric)
        missing = frozenset(filter(is_gap, texts)) | {""} if numeric else missing_texts(texts)
        missing = frozenset({""}) if exact and not numeric else missing
        return cls(
            position, name, whole, missing, {} if exact or whole else usual_spellings(codes, texts)
        )

    def labelled(self, block: Block) -> Bools:
        codes, texts = distinct(block.columns[self.position])
        gaps = [is_gap(text) if self.whole else text in self.missing for text in texts]
        return ~np.array(gaps, bool)[codes]

    def labels(self, block: Block) -> NDArray[Any]:
        """Of a block whose rows all have one."""
        codes, texts = distinct(block.columns[self.position])
        if not self.whole:
            return np.array([self.spellings.get(text, text) for text in texts], object)[codes]
        values = np.array([any_number(text) for text in texts])
        if (odd := values % 1 != 0).any():
            raise ValueError(
                f"Row {block.rows[odd[codes].argmax()]} has {texts[odd.argmax()]!r} in column "
                f"{self.name!r}, unlike the whole numbers of the first chunk. Correct the cell."
            )
        return values.astype(np.int64)[codes]


def _not_classes(name: str, n_values: int, numeric: bool) -> ValueError:
    cause = "looks continuous" if numeric else "has too many classes for its rows"
    return ValueError(
        f"The target {name!r} {cause}: it has {n_values:,} different values. These methods "
        f"classify, into at most {MAX_CLASSES} classes. Name another column as the target, or "
        "group the values into classes; if they are classes, name the target under `keep` too."
    )

"""Finding the column of classes, and reading its labels."""

import re
from typing import Any

import numpy as np

from driftmix.tables.blocks import Cells, distinct
from driftmix.tables.columns import levels_of
from driftmix.tables.numbers import ERROR_CELLS, any_number, is_gap, is_number
from driftmix.tables.options import TARGET_NAMES, find_column, plain_name

MAX_CLASSES = 200


def find_target(names: list[str], target: str | None) -> str:
    if target is not None:
        return names[find_column(names, target)]
    others = [name for name in names[:-1] if plain_name(name) in TARGET_NAMES]
    if others and plain_name(names[-1]) not in TARGET_NAMES:
        raise ValueError(
            f"The target defaults to the last column, {names[-1]!r}, but there is also "
            f"{others[0]!r}. Name the one that holds the classes as the target."
        )
    return names[-1]


def labels_of(cells: Cells, name: str, exact: bool, known: list[Any]) -> dict[str, Any]:
    """The label of each text that has one: integers if all are whole numbers, and else text.

    The `known` classes, of an earlier file, settle the type and the spellings.
    """
    texts = distinct(cells)[1]
    filled = [text for text in texts if not is_gap(text)]
    numeric = all(map(is_number, filled[: MAX_CLASSES + 1]))
    whole = all(re.fullmatch(r"[+−-]?(0|[1-9]\d{0,14})([.,]0*)?", text) for text in filled)
    numbers = {text: int(any_number(text)) for text in filled} if whole else {}
    numbered = min(numbers.values(), default=2) in (0, 1) and np.ptp([*numbers.values()]) < len(
        filled
    )
    many = len(filled) > 20 and (len(filled) > len(cells) / 4 or (numeric and not numbered))
    continuous = many or (numeric and not whole and len(filled) > len(cells) / 2)
    if len(filled) > MAX_CLASSES or (continuous and not exact and not known):
        cause = "looks continuous" if numeric else "has too many classes for its rows"
        raise ValueError(
            f"The target {name!r} {cause}: it has {len(filled):,} different values. These methods "
            f"classify, into at most {MAX_CLASSES} classes. Name another column as the target, "
            "transpose the table if its columns are the samples, or group the values into "
            "classes; if they are classes, name the target under `keep` too."
        )
    if numbers and not any(isinstance(label, str) for label in known):
        return numbers
    if exact and not numeric:
        return {text: text for text in texts if text and text not in ERROR_CELLS}
    labels = levels_of(cells, exact, list(map(str, known)))
    if "NA" in labels and not known and max(map(len, labels)) > 2:
        if np.mean(cells == "NA") >= 0.1:
            raise ValueError(
                f"The target {name!r} has 'NA' among other codes. If that is a class, name the "
                "target under `keep`; if those labels are missing, empty their cells."
            )
        del labels["NA"]
    return {text: labels[text] for text in (filled if numeric else texts) if text in labels}

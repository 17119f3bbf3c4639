"""What every format is turned into, and the notes that say what was done on the way."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from driftmix.arrays import Bools, Ints

TEXT = np.dtypes.StringDType()

Cells: TypeAlias = NDArray[Any]  # floats, or text without surrounding spaces
Row: TypeAlias = tuple[int, list[str]]  # its number in the file, from 1, and its cells


@dataclass(frozen=True)
class Block:
    """Consecutive rows of a table, by column."""

    names: list[str]
    columns: list[Cells]
    rows: Ints  # their numbers in the file
    decimal: str | None = None  # the decimal mark, if the format or the user fixes it
    separator: str = ""
    declared: dict[int, str] = field(default_factory=dict)  # "number", "category", "text", "index"

    @classmethod
    def of_text(cls, names: list[str], rows: Sequence[Row], **facts: Any) -> "Block":
        numbers, cells = zip(*rows, strict=True)
        return cls(
            names, list(np.strings.strip(np.array(cells, TEXT)).T), np.array(numbers), **facts
        )

    @classmethod
    def joined(cls, blocks: list["Block"]) -> "Block":
        columns = [
            np.concatenate(parts) for parts in zip(*(b.columns for b in blocks), strict=True)
        ]
        return replace(blocks[0], columns=columns, rows=np.concatenate([b.rows for b in blocks]))

    def where(self, kept: Bools | slice) -> "Block":
        if not isinstance(kept, slice) and kept.all():
            return self
        return replace(self, columns=[cells[kept] for cells in self.columns], rows=self.rows[kept])


def listing(things: Sequence[Any], most: int = 10) -> str:
    shown = ", ".join(map(repr, things[:most]))
    return shown if len(things) <= most else f"{shown} and {len(things) - most:,} more"


def rows_named(numbers: Sequence[int]) -> str:
    return (
        f"row {numbers[0]}" if len(numbers) == 1 else f"{len(numbers):,} rows ({listing(numbers)})"
    )

"""Deciding, once for a whole file, which columns are read and how."""

from collections import defaultdict
from typing import Any

import numpy as np
import pandas as pd

from driftmix.core.arrays import Ints
from driftmix.tables.blocks import TEXT, Block, distinct, listing
from driftmix.tables.columns import (
    CATEGORIES,
    FREE_TEXT,
    NUMBERS,
    Categories,
    Numbers,
    Seconds,
    indicators,
    kind_of,
    levels_of,
    written,
)
from driftmix.tables.identifiers import IDENTIFIERS, TIMES
from driftmix.tables.numbers import decimal_mark, file_mark, parse_number, sample_of
from driftmix.tables.options import Options, find_columns, plain_name
from driftmix.tables.target import find_target, labels_of
from driftmix.tables.times import is_day_first


def unique(names: list[str]) -> list[str]:
    taken, copies = dict[str, None](), defaultdict[str, int](lambda: 1)
    for name in names:
        candidate = name
        while candidate in taken:
            copies[name] += 1
            candidate = f"{name} ({copies[name]})"
        taken[candidate] = None
    return list(taken)


class Coding:
    """The target, the variables and the columns set aside, judged by the surveyed rows."""

    def __init__(self, block: Block, options: Options, notes: list[str]) -> None:
        self.options, self.notes = options, notes
        self.earlier = {} if options.like is None else options.like.attrs.get("coding", {})
        used = [j for j, name in enumerate(block.names) if name or sample_of(block.columns[j])]
        own = [block.names[j] or f"column {k + 1}" for k, j in enumerate(used)]
        self.positions = dict(zip(names := unique(own), used, strict=True))
        self.plain = {plain_name(name): name for name in names}
        self.keep = set(find_columns(names, options.keep) + self.earlier.get("kept", []))
        self.ignore = set(find_columns([*names, *self._absent_target()], options.ignore))
        self.named = dict.fromkeys(find_columns(names, [options.id, options.group]), IDENTIFIERS)
        self.named |= dict.fromkeys(find_columns(names, [options.time]), TIMES)
        self.mark = options.decimal or file_mark(block) or self.earlier.get("decimal", "")

        self.target, self.labels = self._target(block, own)
        classes = pd.factorize(self.labels_in(block))[0]
        block, classes = block.where(classes >= 0), classes[classes >= 0]
        kinds = {} if options.like is None else self._earlier_kinds(options.like)
        self.aside: dict[str, str] = {}
        for name in (name for name in names if name not in kinds and name != self.target):
            if name in self.ignore and name not in self.named:
                continue
            kind = self.named.get(name) or self.earlier.get("aside", {}).get(name)
            kind = kind or kind_of(block, self.positions[name], name in self.keep, classes)
            usable = kind in (NUMBERS, CATEGORIES) or (kind == TIMES and name in self.keep)
            if not usable or name in self.named:
                self.aside[name] = kind
            elif options.like is None:
                kinds[name] = kind
            else:
                self.aside[name] = "absent from the earlier file"
        for kind in dict.fromkeys(self.aside.values()):
            notes.append(f"Set aside as {kind}: {listing(self.set_aside(kind), 30)}.")
        if not kinds:
            raise ValueError(f"No column besides the target holds variables. {' '.join(notes)}")
        self.columns = [self._column(block, name, kind) for name, kind in kinds.items()]
        self.levels = {c.name: c.levels for c in self.columns if isinstance(c, Categories)}
        if self.levels:
            notes.append(f"Encoded as 0/1 variables: {listing(list(self.levels), 30)}.")

    def _find(self, name: str) -> str | None:
        return name if name in self.positions else self.plain.get(plain_name(name))

    def _absent_target(self) -> list[str]:
        """It may be ignored all the same, by a program that wants a prediction for every row."""
        target = self.earlier.get("target")
        return [target] if target and not self._find(target) else []

    def _target(self, block: Block, names: list[str]) -> tuple[str | None, dict[str, Any]]:
        if self.options.like is None or self.options.target is not None:
            free = [name for name in names if name not in self.named]
            target = find_target(
                free if self.options.target is None and free else names, self.options.target
            )
        elif (found := self._find(self.earlier.get("target") or "")) and found not in self.ignore:
            target = found
        else:
            return None, {}
        if target in self.named:
            raise ValueError(f"{target!r} is the target, so it cannot be the time, id or group.")
        j = self.positions[target]
        exact = target in self.keep or block.declared.get(j) == "category"
        labels = labels_of(block.columns[j], target, exact, self.earlier.get("classes", []))
        if not labels and self.options.like is None:
            raise ValueError(f"The target {target!r} is empty: name another column.")
        self._note_spellings(target, labels)
        return target, labels

    def _earlier_kinds(self, like: pd.DataFrame) -> dict[str, str]:
        levels, times = self.earlier.get("levels", {}), self.earlier.get("times", {})
        sources = {own: name for name in levels for own in indicators(name, levels[name])}
        names = list(dict.fromkeys(sources.get(own, own) for own in map(str, like.columns)))
        if missing := [name for name in names if not self._find(name)]:
            raise ValueError(
                f"The file lacks {listing(missing)}, which the earlier one has: add it."
            )
        for name in (name for name in names if name not in self.positions):
            self.positions[name] = self.positions[self.plain[plain_name(name)]]
            self.ignore.add(self.plain[plain_name(name)])
        return {n: CATEGORIES if n in levels else TIMES if n in times else NUMBERS for n in names}

    def _column(self, block: Block, name: str, kind: str) -> Numbers | Seconds | Categories:
        cells = block.columns[j := self.positions[name]]
        if kind == TIMES:
            order = is_day_first(written(cells))
            return Seconds(
                name, self.earlier.get("times", {}).get(name) if order is None else order
            )
        if kind == CATEGORIES:
            known = self.earlier.get("levels", {}).get(name, [])
            self._note_spellings(name, spellings := levels_of(cells, name in self.keep, known))
            return Categories(name, known or sorted(set(spellings.values())), spellings)
        if cells.dtype != TEXT or block.declared.get(j) == "number":
            return Numbers(name, ".")
        mark = self.options.decimal or decimal_mark(block, j, name, self.mark)
        for cell in cells[np.strings.find(cells, "," if mark == "." else ".") > 0][:1]:
            self.notes.append(f"In {name!r}, {cell!r} was read as {parse_number(cell, mark):.12g}.")
        return Numbers(name, mark)

    def _note_spellings(self, name: str, spellings: dict[str, Any]) -> None:
        respelt = [(a, b) for a, b in spellings.items() if isinstance(b, str) and a != b]
        self.notes += [f"In {name!r}, {a!r} was read as {b!r}." for a, b in respelt]

    def set_aside(self, *kinds: str) -> list[str]:
        return [name for name, kind in self.aside.items() if kind in kinds]

    def labels_in(self, block: Block) -> Ints:
        """Each row's label, or None. In a file without labels, all rows count as one class."""
        if not self.target or not self.labels:
            return np.zeros(len(block.rows), int)
        codes, texts = distinct(block.columns[self.positions[self.target]])
        return np.array([self.labels.get(text) for text in texts], object)[codes]

    def attrs(self) -> dict[str, Any]:
        """What `like` needs besides X's columns. Numbers need nothing, so it is quick to copy."""
        coding = self.earlier or {
            "target": self.target,
            "classes": sorted(set(self.labels.values())),
            "levels": self.levels,
            "times": {c.name: c.day_first for c in self.columns if isinstance(c, Seconds)},
            "kept": sorted(self.keep),
            "aside": {
                name: self.aside[name] for name in self.set_aside(IDENTIFIERS, FREE_TEXT, TIMES)
            },
            "decimal": self.mark,
        }
        return {"coding": coding, "levels": self.levels}

"""Deciding, once for a whole file, which columns are read and how."""

import re
from collections import Counter
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

import driftmix.app.tables.numbers as numbers
from driftmix.app.tables.blocks import TEXT, Block, Cells, distinct, listing
from driftmix.app.tables.codes import Codes
from driftmix.app.tables.kinds import (
    CATEGORIES,
    FREE_TEXT,
    IDENTIFIERS,
    NUMBERS,
    TIMES,
    kind_of,
    levels_of,
)
from driftmix.app.tables.numbers import is_gap, is_number, parse_number, read_numbers, sample_of
from driftmix.app.tables.options import TARGET_NAMES, Options, find_column, find_columns, plain_name
from driftmix.app.tables.time_parts import time_parts
from driftmix.app.tables.times import is_day_first, read_seconds, written
from driftmix.core.arrays import Floats, Ints
from driftmix.core.gaps import is_code
from driftmix.core.validation import LARGEST_VALUE

MAX_CLASSES = 200


def unique(names: list[str]) -> list[str]:
    taken = dict[str, None]()
    copies = Counter[str]()
    for name in names:
        candidate = name
        while candidate in taken:
            copies[name] += 1
            candidate = f"{name} ({copies[name] + 1})"
        taken[candidate] = None
    return list(taken)


def indicators(name: str, levels: list[str]) -> dict[str, int]:
    """One 0/1 variable for each level, with its position; two levels need only the second's."""
    return {f"{name}={level}": k for k, level in enumerate(levels) if k or len(levels) != 2}


def _read_levels(
    name: str,
    levels: list[str],
    spellings: dict[str, str],
    new_rows: dict[tuple[str, str], list[int]] | None,
    cells: Cells,
    rows: Ints,
) -> Floats:
    """A column for each of the indicators. A new category goes into `new_rows`, if there is one.

    All its indicators are 0, unless that stands for the first of two levels: then it is a gap.
    """
    codes, texts = distinct(cells)
    found = [spellings.get(text) for text in texts]
    new = [level for level in found if level and level not in levels]
    if new_rows is not None:
        for code in np.flatnonzero([level in new for level in found]):
            new_rows.setdefault((name, str(found[code])), []).extend(rows[codes == code].tolist())
    elif new:
        raise ValueError(
            f"Row {rows[np.argmax(codes == found.index(new[0]))]} has {new[0]!r} in column "
            f"{name!r}, a category that the earlier file lacks. Make it one of "
            f"{listing(levels)}, or empty the cell."
        )
    places = dict.fromkeys(new, -1 if len(levels) > 2 else np.nan)
    places |= {level: k for k, level in enumerate(levels)}
    positions = np.array([[places.get(level or "", np.nan)] for level in found])
    ones = positions == list(indicators(name, levels).values())
    return np.where(np.isnan(positions), np.nan, ones)[codes]


def _read_or_gap(mark: str, cells: Cells) -> Floats:
    """NaN for every cell that is no number that a model can take."""
    values = numbers.floats(cells, mark)
    return np.where(abs(values) <= LARGEST_VALUE, values, np.nan)


def _default_target(names: list[str]) -> str:
    others = [name for name in names[:-1] if plain_name(name) in TARGET_NAMES]
    if others and plain_name(names[-1]) not in TARGET_NAMES:
        raise ValueError(
            f"The target defaults to the last column, {names[-1]!r}, but there is also "
            f"{others[0]!r}. Name the one that holds the classes as the target."
        )
    return names[-1]


def _labels_of(cells: Cells, name: str, exact: bool, known: list[Any]) -> dict[str, Any]:
    """The label of each text that has one: integers if all are whole numbers, and else text.

    The `known` classes, of an earlier file, settle the type and the spellings.
    """
    texts = distinct(cells)[1]
    filled = [text for text in texts if not is_gap(text)]
    numeric = all(map(is_number, filled[: MAX_CLASSES + 1]))
    whole = all(re.fullmatch(r"[+−-]?(0|[1-9]\d{0,14})([.,]0*)?", text) for text in filled)
    integers = {text: int(parse_number(text)) for text in filled} if whole else {}
    numbered = sorted(integers.values())[:1] in ([0], [1]) and max(integers.values()) <= len(filled)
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
    if integers and not any(isinstance(label, str) for label in known):
        return integers
    if exact and not numeric:
        return {text: text for text in texts if text and text not in numbers.ERROR_CELLS}
    labels = levels_of(cells, exact, list(map(str, known)))
    if "NA" in labels and not known and max(map(len, labels)) > 2:
        if np.mean(cells == "NA") >= 0.1:
            raise ValueError(
                f"The target {name!r} has 'NA' among other codes. If that is a class, name the "
                "target under `keep`; if those labels are missing, empty their cells."
            )
        del labels["NA"]
    return {text: labels[text] for text in (filled if numeric else texts) if text in labels}


class Coding:
    """The target, the variables and the columns set aside, judged by the surveyed rows.

    If it is `lenient`, an unseen category or a word among numbers is a gap, and no error.
    """

    def __init__(self, block: Block, options: Options, notes: list[str]) -> None:
        self.options = options
        self.notes = notes
        self.lenient = options.lenient
        self.earlier = options.earlier
        self.new_categories = dict[tuple[str, str], list[int]]() if options.takes_new else None
        self.levels = dict(self.earlier.get("levels") or self._levels_in_names(block))
        self.times = dict(self.earlier.get("times", {}))
        self.kinds = self._earlier_kinds()  # of the columns that give variables
        self.aside: dict[str, str] = {}  # the kinds of the other columns
        self.marks: dict[str, str] = {}

        self._name_columns(block)
        self._find_options()
        self.codes = Codes(options, self.keep)
        self.mark = options.decimal or numbers.file_mark(block) or self.earlier.get("decimal", "")
        self.target = self._find_target(block)
        self.labels = self._labels(block, self.target) if self.target else {}

        classes = pd.factorize(self.labels_in(block))[0]
        labelled = block.where(classes >= 0)
        block = labelled if options.labelled == "all" else block
        self._find_time_parts(block)
        self._sort_columns(labelled, classes[classes >= 0], lone_row=len(block.rows) == 1)
        self.readers = {name: self._reader(block, name, kind) for name, kind in self.kinds.items()}
        self.codes.settle(notes)
        if self.levels:
            notes.append(f"Encoded as 0/1 variables: {listing(list(self.levels), 30)}.")

    def _name_columns(self, block: Block) -> None:
        """Give each column that is not empty a name of its own, spelt as in the earlier file."""
        used = [j for j, name in enumerate(block.names) if name or sample_of(block.columns[j])]
        self.headings = [block.names[j] or f"column {k + 1}" for k, j in enumerate(used)]
        known = {*self.kinds, self.earlier.get("target"), self.earlier.get("id")}
        respelt = {plain_name(name): name for name in known - {*self.headings} if name}
        names = [n if n in self.kinds else respelt.get(plain_name(n), n) for n in self.headings]
        self.positions = dict(zip(unique(names), used, strict=True))
        if missing := [name for name in self.kinds if name not in self.positions]:
            raise ValueError(f"The file lacks {listing(missing)}, unlike the earlier one: add it.")

    def _find_options(self) -> None:
        """The columns that the user keeps or ignores, and the `roles` of those named otherwise."""
        options = self.options
        names = list(self.positions)
        self.keep = find_columns(names, options.keep)
        target = self.earlier.get("target") or names[0]  # which may be ignored, and yet be absent
        self.ignore = find_columns(list(dict.fromkeys([*names, target])), options.ignore)
        earlier_id = self.earlier.get("id")
        identifier = options.id or (earlier_id if earlier_id in names else None)
        self.roles = dict.fromkeys(find_columns(names, [identifier, options.group]), IDENTIFIERS)
        self.roles |= dict.fromkeys(find_columns(names, [options.time]), TIMES)

    def _find_target(self, block: Block) -> str | None:
        options = self.options
        names = list(self.positions)
        target: str | None = self.earlier.get("target")
        if options.target is not None:
            target = names[find_column(self.headings, options.target)]
        elif options.like is None and options.labelled != "none":
            free = [n for n in names if block.declared.get(self.positions[n]) != "opaque"]
            target = _default_target([name for name in free if name not in self.roles] or names)
        elif target in self.ignore or target not in names:
            return None
        if target in self.roles:
            raise ValueError(f"{target!r} is the target, so it cannot be the time, id or group.")
        return target

    def _find_time_parts(self, block: Block) -> None:
        identifiers = [name for name, role in self.roles.items() if role == IDENTIFIERS]
        taken = {*self.kinds, *self.keep, *self.ignore, *identifiers, self.target}
        columns = {n: block.columns[j] for n, j in self.positions.items() if n not in taken}
        self.time_parts = time_parts(columns)
        self.roles = dict.fromkeys(self.time_parts.values(), TIMES) | self.roles

    def _sort_columns(self, labelled: Block, classes: Ints, lone_row: bool) -> None:
        """Put each column that is still open among the `kinds`, or set it `aside`."""
        settled = {*self.kinds, self.target} | (set(self.ignore) - set(self.roles))
        for name, j in self.positions.items():
            if name in settled:
                continue
            kind = self.roles.get(name) or kind_of(labelled, j, name in self.keep, classes)
            if self.lenient and kind == "constant" and lone_row:
                kind = FREE_TEXT  # it may name the row
            usable = kind in (NUMBERS, CATEGORIES) or (kind == TIMES and name in self.keep)
            if not usable or name in self.roles:
                self.aside[name] = kind
            elif self.options.like is None:
                self.kinds[name] = kind
            else:
                self.aside[name] = "absent from the earlier file"
        for kind in dict.fromkeys(self.aside.values()):
            self.notes.append(f"Set aside as {kind}: {listing(self.set_aside(kind), 30)}.")
        if not self.kinds:
            besides = " besides the target" if self.target else ""
            raise ValueError(f"No column{besides} holds variables. {' '.join(self.notes)}")

    def _levels_in_names(self, block: Block) -> dict[str, list[str]]:
        """Where `like` has lost its coding, a variable such as "depot=north" still tells of it."""
        like = self.options.like
        named = dict[str, list[str]]()
        for variable in [] if like is None else map(str, like):
            name, _, level = variable.partition("=")
            if variable not in block.names and name in block.names:
                named.setdefault(name, []).append(level)
        for name, known in named.items():
            found = levels_of(block.columns[block.names.index(name)], False, known).values()
            # The first of two levels has no variable, so the known ones come last.
            named[name] = [*(sorted({*found} - {*known}) or ["(other)"]), *known]
        return named

    def _earlier_kinds(self) -> dict[str, str]:
        """The columns from which the variables of `like` came."""
        like = self.options.like
        levels = self.levels
        times = self.times
        sources = {own: name for name in levels for own in indicators(name, levels[name])}
        names = [] if like is None else [sources.get(own, own) for own in map(str, like)]
        self.levels = {name: levels[name] for name in names if name in levels}
        return {n: CATEGORIES if n in levels else TIMES if n in times else NUMBERS for n in names}

    def _labels(self, block: Block, target: str) -> dict[str, Any]:
        j = self.positions[target]
        exact = target in self.keep or block.declared.get(j) == "category"
        labels = _labels_of(block.columns[j], target, exact, self.earlier.get("classes", []))
        for text in self.codes.among_labels(target, labels):
            del labels[text]
        if not labels and self.options.like is None:
            raise ValueError(f"The target {target!r} is empty: name another column.")
        self._note_spellings(target, labels)
        return labels

    def _reader(self, block: Block, name: str, kind: str) -> Callable[[Cells, Ints], Floats]:
        """What turns the column's cells, given with their rows' numbers, into variables."""
        cells = block.columns[self.positions[name]]
        if kind == TIMES:
            day_first = is_day_first(written(cells))
            self.times[name] = self.times.get(name) if day_first is None else day_first
            return partial(read_seconds, name, self.times[name])
        if kind == CATEGORIES:
            spellings = levels_of(cells, name in self.keep, self.levels.get(name, []))
            spellings = {
                text: own for text, own in spellings.items() if not self.is_code(name, text)
            }
            self._note_spellings(name, spellings)
            levels = self.levels.setdefault(name, sorted(set(spellings.values())))
            if self.lenient:
                spellings = {text: level for text, level in spellings.items() if level in levels}
            return partial(_read_levels, name, levels, spellings, self.new_categories)
        mark = self._decimal_mark(block, name) if cells.dtype == TEXT else "."
        skipped = block.extremes.get(self.positions[name], cells[:0])
        cells = np.append(cells, skipped)
        values = _read_or_gap(mark, cells) if self.lenient else numbers.floats(cells, mark)
        self.codes.look_at(name, values)
        self.marks[name] = mark
        return partial(self._read_numbers, name)

    def _read_numbers(self, name: str, cells: Cells, rows: Ints) -> Floats:
        mark = self.marks[name]
        values = (
            _read_or_gap(mark, cells) if self.lenient else read_numbers(name, mark, cells, rows)
        )
        return np.where(is_code(values, self.codes[name]), np.nan, values)

    def is_code(self, name: str, cell: str) -> bool:
        """Whether a cell of that column holds a number that stands for a gap."""
        value = parse_number(cell, self.marks.get(name, ".,"))
        return bool(is_code(np.array([value]), self.codes[name])[0])

    def _decimal_mark(self, block: Block, name: str) -> str:
        cells = block.columns[j := self.positions[name]]
        mark = self.options.decimal or numbers.decimal_mark(block, j, name, self.mark)
        grouped = cells[np.strings.find(cells, "," if mark == "." else ".") > 0]
        negative = cells[(np.strings.find(cells, ")") > 0) | np.strings.endswith(cells, "-")]
        for cell in dict.fromkeys([*grouped[:1], *negative[:1]]):
            if not np.isnan(value := parse_number(cell, mark)):
                self.notes.append(f"In {name!r}, {cell!r} was read as {value:.12g}.")
        return mark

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
        classes = sorted(set(self.labels.values()))
        coding = {"target": self.target, "classes": classes, "decimal": self.mark}
        coding |= {"levels": self.levels, "times": self.times, "gaps": self.codes.remembered()}
        return {"coding": self.earlier or coding, "levels": self.levels}

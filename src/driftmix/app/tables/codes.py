"""A file's codes for "no value": those that the user names, and those that its numbers show."""

from collections import defaultdict
from typing import Any

import numpy as np

from driftmix.app.tables.blocks import listing
from driftmix.app.tables.numbers import is_number, parse_number
from driftmix.app.tables.options import Options
from driftmix.core.arrays import Floats
from driftmix.core.gaps import is_code, no_value_codes


class Codes:
    """Which numbers are gaps, in which columns. The codes of an earlier file hold in this one."""

    def __init__(self, options: Options, keep: list[str]) -> None:
        self.like = options.like
        self.missing = options.all_missing
        self.named = [parse_number(text) for text in self.missing if is_number(text)]
        earlier = options.earlier.get("gaps", {})
        self.kept = sorted({*keep, *earlier.get("kept", [])})
        self.by_column = defaultdict[str, list[float]](list)
        for code, names in earlier.get("found", []):
            for name in set(names) - set(keep):
                self.by_column[name].append(float(code))
        # A column with too few values to tell, such as a dead sensor's, follows the other columns.
        self.file_wide = {float(code) for code, _ in earlier.get("found", [])}
        self.sparse_columns = dict[str, Floats]()
        self.seen = defaultdict[float, list[str]](list)

    def __getitem__(self, name: str) -> list[float]:
        return [*self.named, *self.by_column.get(name, [])]

    def look_at(self, name: str, values: Floats) -> None:
        """Find the codes of one column. What was a true value in the earlier file stays one."""
        values = values[~np.isnan(values) & ~is_code(values, self.named)]
        if name in self.kept:
            return
        known = self.by_column[name]
        met = [code for code in known if is_code(values, [code]).any()]
        others = values[~is_code(values, known)]
        before = np.empty(0)
        if self.like is not None and name in self.like:
            before = self.like[name].to_numpy(float)
        found = np.setdiff1d(no_value_codes(np.append(before, others)), before).tolist()
        known += found
        self.file_wide.update(found)
        for code in met + found:
            self.seen[code].append(name)
        if len(few := np.unique(others)) <= 2:
            self.sparse_columns[name] = np.setdiff1d(few, before)

    def settle(self, notes: list[str]) -> None:
        """Once all columns have been looked at."""
        for code in sorted(code for code in self.file_wide if code <= -99 or code >= 9999):
            for name, values in self.sparse_columns.items():
                if code not in self.by_column[name] and is_code(values, [code]).any():
                    self.by_column[name].append(code)
                    self.seen[code].append(name)
        if self.missing:
            notes.append(f"Read as missing, as named: {listing(self.missing)}.")
        if self.seen:
            found = (f"{code:.12g} in {listing(names)}" for code, names in self.seen.items())
            notes.append(
                f'Read as missing, being codes for "no value": {"; ".join(found)}. If those are '
                "true values, name the column under `keep`."
            )

    def among_labels(self, target: str, labels: dict[str, Any]) -> list[str]:
        """The texts that are no class. A 0 or a -1 that marks gaps elsewhere may well be one."""
        numbers = {text: parse_number(text) for text in labels if is_number(text)}
        values = np.array(list(numbers.values()))
        found = [] if target in self.kept else no_value_codes(values).tolist()
        codes = [code for code in found if abs(code) >= 999]
        codes += [code for code in self.named if code not in (0, 1)]
        coded = [text for text, hit in zip(numbers, is_code(values, codes), strict=True) if hit]
        classes = {label for text, label in labels.items() if text not in coded}
        return coded if len(classes) >= 2 or set(coded) - {"-1", "2"} else []

    def remembered(self) -> dict[str, Any]:
        """As plain data, for a later file."""
        found = [[code, names] for code, names in self.seen.items()]
        return {"named": self.missing, "found": found, "kept": self.kept}

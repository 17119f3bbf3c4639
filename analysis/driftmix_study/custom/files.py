"""A user's file, as an entry in `params.yaml`."""

from collections.abc import Iterable
from dataclasses import fields
from functools import partial
from pathlib import Path
from typing import Any

from driftmix.app.reports.entries import by_label, check_keys
from driftmix.app.tables.options import Options
from driftmix.app.tables.reading import Table, read_with_notes


def parse_files(
    entries: Iterable[Any] | None, folder: Path, taken: Iterable[str]
) -> dict[str, partial[Table]]:
    """A reader for each entry. It has `path`, and perhaps `label` and `read_table`'s options."""
    pairs = []
    for entry in entries or []:
        known = [
            field.name
            for field in fields(Options)
            if field.name not in ("labelled", "lenient", "max_rows")
        ]
        check_keys(entry, "path", ["label", *known])
        path = folder / Path(entry["path"]).expanduser()
        if not path.is_file():
            raise FileNotFoundError(f"There is no file {path}: correct its entry in params.yaml.")
        options = {name: entry[name] for name in entry.keys() - {"path", "label"}}
        pairs.append((entry.get("label", path.stem), partial(read_with_notes, path, **options)))
    return by_label(pairs, taken)

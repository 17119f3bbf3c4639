"""Collecting a report's parts, and writing them as files and as one HTML page."""

import sys
from base64 import b64encode
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import jinja2
import pandas as pd
from matplotlib.figure import Figure

from driftmix.atomic import write_text
from driftmix.pipeline.markup import csv
from driftmix.pipeline.publishing import write_figure, write_table
from driftmix.reports.folder import ReportFolder
from driftmix.tables.reading import Table, read_with_notes

SHOWN_ROWS = 40


@dataclass(frozen=True)
class Part:
    name: str
    title: str
    caption: str
    figure: Figure | None = None
    values: pd.DataFrame | None = None
    shown: pd.DataFrame | None = None  # None for a table that is only a CSV file


def say(message: str) -> None:
    print(message, file=sys.stderr)


def read_or_generate(
    file: str | None, target: str | None, reading: dict[str, Any], example: Table
) -> Table:
    if file is None and (target is not None or reading):
        raise ValueError("The target and the options for reading need a file: give that too.")
    if earlier := reading.get("like"):
        reading = reading | {"like": read_with_notes(earlier, target, **reading | {"like": None}).X}
    table = example if file is None else read_with_notes(file, target, **reading)
    if table.y is None:
        raise ValueError(f"{file} has no column of classes: name it with --target.")
    (n, d), counts = table.X.shape, table.y.value_counts().sort_index()
    classes = ", ".join(f"{label!r} ({count:,})" for label, count in counts.items())
    table.notes[:0] = [
        f"{n:,} rows and {d:,} variables.",
        f"Classes in {table.y.name!r}: {classes}.",
    ]
    if any(note.startswith("Set aside") for note in table.notes):
        table.notes.append("To use a column that was set aside, name it with --keep.")
    return table


class Report:
    """Nothing is written before `save`, so a run that fails leaves nothing behind."""

    def __init__(self, title: str, file: str | None, out: str | None, overwrite: bool) -> None:
        self.title = f"{title}: {Path(file).name if file else 'a generated example'}"
        source = Path(file).expanduser() if file else None
        self.folder = None if out is None else ReportFolder(Path(out).expanduser(), source)
        self.overwrite, self.notes, self.parts = overwrite, list[str](), list[Part]()
        self._check_folder()

    def _check_folder(self) -> None:
        if self.folder is None or not (path := self.folder.path).exists():
            return
        if any(path.iterdir()) and not self.overwrite:
            raise FileExistsError(
                f"{path} is not empty. Name another folder with --out, or pass --overwrite."
            )

    def note(self, *notes: str) -> None:
        """Tell the user now, and in the report."""
        self.notes += notes
        for note in notes:
            say(note)

    def add(self, part: Part) -> Any:
        """Return what a notebook should show of it."""
        self.parts.append(part)
        return part.figure or (part.values if part.shown is None else part.shown)

    def save(self) -> None:
        if self.folder is None:
            say("Nothing was written: set `out` to a folder to keep the results.")
            return
        self._check_folder()
        with TemporaryDirectory() as draft:
            self._write(Path(draft))
            files = {file.name: file.read_bytes() for file in Path(draft).iterdir()}
        self.folder.write(files, drop_earlier=True)
        say(f"The report is {self.folder.path / 'report.html'}")

    def _write(self, folder: Path) -> None:
        images = {}
        for part in self.parts:
            if part.figure is not None:
                write_figure(folder, part.name, part.figure)
                images[part.name] = b64encode((folder / f"{part.name}.png").read_bytes()).decode()
            if part.values is not None and part.shown is not None:
                write_table(folder, part.name, part.values, part.shown)
            elif part.values is not None:
                write_text(folder / f"{part.name}.csv", csv(part.values))
        source = Path(__file__).with_name("report.html").read_text(encoding="utf-8")
        page = jinja2.Template(source, autoescape=True, trim_blocks=True).render(
            report=self, images=images, most=SHOWN_ROWS, version=version("driftmix")
        )
        write_text(folder / "report.html", page)

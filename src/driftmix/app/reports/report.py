"""Collecting a report's figures and tables, and writing them as files and as one HTML page."""

import sys
from base64 import b64encode
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from importlib.metadata import version
from pathlib import Path
from typing import Any

import jinja2
import matplotlib
import pandas as pd
from IPython.display import HTML, Image
from matplotlib.figure import Figure

from driftmix.app.reports.folder import ReportFolder
from driftmix.app.reports.notebooks import show
from driftmix.app.tables.reading import Table, read_with_notes
from driftmix.drawing.files import figure_files, table_files
from driftmix.drawing.style import Style


@dataclass
class Section:
    title: str
    caption: str
    files: list[str] = field(default_factory=list)
    image: str | None = None  # PNG, in base 64
    shown: pd.DataFrame | None = None
    html: str = ""


def _render(name: str, **values: Any) -> str:
    source = Path(__file__).with_name(name).read_text(encoding="utf-8")
    return jinja2.Template(source, autoescape=True, trim_blocks=True).render(values)


def _say(message: str) -> None:
    print(message, file=sys.stderr)


class Report:
    """Nothing is written before `save`, so a run that fails leaves nothing behind."""

    def __init__(self, title: str, file: str | None, out: str | None, overwrite: bool) -> None:
        self.title = f"{title}: {Path(file).name if file else 'a generated example'}"
        self.file = Path(file).expanduser() if file else None
        self.folder = None if out is None else ReportFolder(Path(out).expanduser(), self.file)
        self.notes, self.sections, self.files = list[str](), list[Section](), dict[str, bytes]()
        self.verdict: list[str] = []  # the paragraphs that open the page
        if self.folder:
            self.folder.check(overwrite)

    def read(
        self,
        target: str | None,
        reading: dict[str, Any],
        example: Table,
        max_rows: int,
        labelled: str = "all",
    ) -> Table:
        """The report's file or, without one, the example. The last two are reader's options."""
        if self.file is None and (target is not None or reading):
            raise ValueError("The target and the options for reading need a file: give that too.")
        reading = reading | {"labelled": labelled, "takes_new": labelled != "all"}
        if isinstance(earlier := reading.get("like"), str | Path):
            first = read_with_notes(earlier, target, **reading | {"like": None})
            reading = reading | {"like": first.X}
        reading["max_rows"] = max_rows
        table = example if self.file is None else read_with_notes(self.file, target, **reading)
        notes = ["{:,} rows and {:,} variables.".format(*table.X.shape)]
        if table.y is not None:
            counts = table.y.value_counts().sort_index()
            classes = ", ".join(f"{label!r} ({count:,})" for label, count in counts.items())
            notes.append(f"Classes in {table.y.name!r}: {classes}.")
        elif labelled != "none":
            raise ValueError(f"{self.file} has no column of classes: name it with --target.")
        table.notes[:0] = notes
        if any(note.startswith("Set aside") for note in table.notes):
            table.notes.append("To use a column that was set aside, name it with --keep.")
        return table

    def note(self, *notes: str) -> None:
        """Tell the user now, and in the report."""
        self.notes += notes
        for note in notes:
            _say(note)

    def section(self, title: str, caption: str) -> None:
        """Start a section, which takes the figure and the table that follow."""
        self.sections.append(Section(title, caption))

    def attach(self, files: dict[str, bytes]) -> None:
        self.files |= files
        self.sections[-1].files += files

    @contextmanager
    def figure(self, name: str, aspect: float) -> Iterator[Figure]:
        """An empty figure, which joins the section and is shown once it is drawn."""
        with Style().page(aspect) as figure, matplotlib.rc_context({"date.converter": "concise"}):
            yield figure
            self.attach(figure_files(name, figure))
        self.sections[-1].image = b64encode(self.files[f"{name}.png"]).decode()
        show(Image(self.files[f"{name}.png"], width=800))

    def table(self, name: str, values: pd.DataFrame, shown: pd.DataFrame | None = None) -> None:
        """`values` go into a CSV file. `shown` is the same, laid out for the page."""
        self.attach(table_files(name, values, shown))
        if shown is not None:
            self.sections[-1].shown = shown
            with pd.option_context("display.html.use_mathjax", False):
                show(shown)

    def embed(self, template: str, **values: Any) -> None:
        """One of this folder's HTML templates joins the section."""
        self.sections[-1].html = _render(template, **values)
        show(HTML(self.sections[-1].html))

    def save(self) -> None:
        for paragraph in self.verdict:
            _say(paragraph)
        if self.folder is None:
            _say("Nothing was written: set `out` to a folder to keep the results.")
            return
        page = _render("report.html", report=self, version=version("driftmix"))
        self.folder.write(self.files | {"report.html": page.encode()}, drop_earlier=True)
        _say(f"The report is {self.folder.path / 'report.html'}")

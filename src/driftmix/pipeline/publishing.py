"""Writing figures, tables and pages: atomically, and with the same bytes each time."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from io import BytesIO
from pathlib import Path
from typing import Any

import jinja2
import pandas as pd
from matplotlib.figure import Figure
from PIL import Image

from driftmix.atomic import replacing, write_text
from driftmix.pipeline.markup import csv, latex, markdown
from driftmix.pipeline.project import root

_NO_STAMPS: dict[str, dict[str, None]] = {
    "pdf": {"CreationDate": None, "Creator": None, "Producer": None},
    "png": {"Software": None},
}


def write_figure(folder: Path, name: str, figure: Figure) -> None:
    for kind, metadata in _NO_STAMPS.items():
        with replacing(folder / f"{name}.{kind}") as temporary:
            figure.savefig(temporary, format=kind, metadata=metadata)
        figure.set_layout_engine("none")  # one layout for all formats, and half the drawing


def write_table(folder: Path, name: str, values: pd.DataFrame, shown: pd.DataFrame) -> None:
    """Write `values` as CSV, and `shown`, the same laid out to read, as LaTeX and Markdown."""
    write_text(folder / f"{name}.csv", csv(values))
    write_text(folder / f"{name}.tex", latex(shown))
    write_text(folder / f"{name}.md", markdown(shown) + "\n")


@dataclass(frozen=True)
class Publisher:
    """Writes a subject's items. If it lacks data, they go to `figures/partial`, marked."""

    subject: str
    missing: Sequence[str] = ()

    @property
    def _mark(self) -> str:
        return f"PARTIAL: without {', '.join(self.missing)}"

    @property
    def folder(self) -> Path:
        return root() / ("figures/partial" if self.missing else "figures") / self.subject

    def figure(self, name: str, figure: Figure) -> Figure:
        if self.missing:
            figure.text(
                0.5, 0.5, self._mark, color="red", alpha=0.6, size="x-large", ha="center", wrap=True
            )
        write_figure(self.folder, name, figure)
        return figure

    def animation(self, name: str, frames: Iterable[Figure]) -> None:
        images = []
        for figure in frames:
            figure.savefig(buffer := BytesIO(), format="png", dpi=130)
            images.append(Image.open(buffer).convert("RGB").quantize(32))
        with replacing(self.folder / f"{name}.gif") as temporary:
            images[0].save(
                temporary, "GIF", append_images=images[1:], save_all=True, duration=200, loop=0
            )

    def table(
        self, name: str, values: pd.DataFrame, shown: pd.DataFrame | None = None
    ) -> pd.DataFrame:
        shown = values if shown is None else shown
        if self.missing:
            values = values.assign(note=self._mark)
            shown = pd.concat([shown, pd.DataFrame({shown.columns[0]: [self._mark]})])
        write_table(self.folder, name, values, shown)
        return shown

    def page(self, name: str, **context: Any) -> None:
        """Fill `analysis/templates/NAME.md`. The filter `markdown` lays out a table."""
        templates = jinja2.Environment(
            loader=jinja2.FileSystemLoader(root() / "analysis/templates"),
            undefined=jinja2.StrictUndefined,
            keep_trailing_newline=True,
            trim_blocks=True,
        )
        templates.filters["markdown"] = markdown
        figures = "." if self.missing else f"../figures/{self.subject}"
        text = templates.get_template(f"{name}.md").render(figures=figures, **context)
        path = root() / "analysis" / f"{name}.md"
        if not self.missing:
            write_text(path, text)
            return
        write_text(self.folder / path.name, f"**{self._mark}**\n\n{text}")
        if not path.exists():  # DVC needs the output, but a complete page is never overwritten
            write_text(path, f"{self._mark}. See figures/partial/{self.subject}/{path.name}.\n")
        print(f"{self._mark}. Items that need these data are in {self.folder}.")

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

from driftmix.pipeline.project import replacing, root, write_text

_NO_STAMPS: dict[str, dict[str, None]] = {
    "pdf": {"CreationDate": None, "Creator": None, "Producer": None},
    "png": {"Software": None},
}
_LATEX_SYMBOLS = str.maketrans(
    {"−": "$-$", "±": r"$\pm$", "×": r"$\times$", "<": "$<$", ">": "$>$", "µ": r"$\mu$"}
    | {"α": r"$\alpha$", "η": r"$\eta$", "σ": r"$\sigma$", "ρ": r"$\rho$"}
)


def markdown(table: pd.DataFrame) -> str:
    cells = table.fillna("").astype(str).map(lambda cell: cell.replace("|", r"\|"))
    return cells.to_markdown(index=False, disable_numparse=True)


def latex(table: pd.DataFrame) -> str:
    """A booktabs `tabular`, for `\\input` inside the user's own `table`."""
    return table.fillna("").astype(str).to_latex(index=False, escape=True).translate(_LATEX_SYMBOLS)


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
            figure.suptitle(self._mark, color="red", wrap=True)
        for kind, metadata in _NO_STAMPS.items():
            with replacing(self.folder / f"{name}.{kind}") as temporary:
                figure.savefig(temporary, format=kind, metadata=metadata)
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
        """Write `values` as CSV, and `shown`, the same laid out to read, as LaTeX and Markdown."""
        shown = values if shown is None else shown
        if self.missing:
            values = values.assign(note=self._mark)
            shown = pd.concat([shown, pd.DataFrame({shown.columns[0]: [self._mark]})])
        csv = values.to_csv(index=False, float_format="%.6g", lineterminator="\n")
        write_text(self.folder / f"{name}.csv", csv)
        write_text(self.folder / f"{name}.tex", latex(shown))
        write_text(self.folder / f"{name}.md", markdown(shown) + "\n")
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

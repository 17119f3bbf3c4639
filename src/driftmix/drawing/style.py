"""One look for every figure: colour-blind safe, and told apart in grey by line and marker."""

from dataclasses import dataclass
from typing import Any

import matplotlib as mpl
from matplotlib import font_manager
from matplotlib.figure import Figure

# Okabe and Ito's palette.
BLUE, ORANGE, GREEN, RED = "#0072B2", "#E69F00", "#009E73", "#D55E00"
PURPLE, SKY, GREY = "#CC79A7", "#56B4E9", "#666666"

COLOURS = [BLUE, ORANGE, GREEN, RED, PURPLE, SKY, GREY]
MARKERS = ["o", "^", "s", "D", "v", "P", "X"]
DASHES = ["-", "--", ":", "-.", (0, (5, 1)), (0, (3, 1, 1, 1, 1, 1)), (0, (1, 2))]


def plain(text: object) -> str:
    """A user's text for a plot, which would read $…$ as mathematics and hide a leading _."""
    escaped = str(text).replace("$", r"\$")
    return f" {escaped}" if escaped.startswith("_") else escaped


def _paired(index: int, looks: list[Any]) -> Any:
    """Each further round of the colours gets other partners."""
    return looks[sum(divmod(index, len(COLOURS))) % len(looks)]


def line_style(index: int) -> dict[str, Any]:
    return {"color": COLOURS[index % len(COLOURS)], "linestyle": _paired(index, DASHES)}


def marker_style(index: int) -> dict[str, Any]:
    return {"color": COLOURS[index % len(COLOURS)], "marker": _paired(index, MARKERS)}


@dataclass(frozen=True)
class Style:
    """A journal's measures. Widths are in inches and the font size in points."""

    column_width: float = 3.5
    page_width: float = 7.16
    font: str = "DejaVu Sans"
    font_size: float = 8

    def apply(self) -> "Style":
        font_manager.findfont(
            font_manager.FontProperties(family=[self.font]), fallback_to_default=False
        )
        mpl.rcdefaults()
        small = self.font_size - 1
        settings: Any = {
            "font.family": self.font,
            "font.size": self.font_size,
            "axes.titlesize": self.font_size,
            "axes.labelsize": self.font_size,
            "figure.titlesize": self.font_size,
            "figure.labelsize": self.font_size,
            "xtick.labelsize": small,
            "ytick.labelsize": small,
            "legend.fontsize": small,
            "legend.title_fontsize": small,
            "legend.frameon": False,
            "legend.columnspacing": 1.1,
            "legend.handletextpad": 0.4,
            "axes.spines.top": False,
            "axes.spines.right": False,
            "axes.linewidth": 0.6,
            "axes.axisbelow": True,
            "xtick.major.width": 0.6,
            "ytick.major.width": 0.6,
            "xtick.major.size": 2.5,
            "ytick.major.size": 2.5,
            "grid.color": "0.9",
            "grid.linewidth": 0.5,
            "lines.linewidth": 1.0,
            "lines.markersize": 3.5,
            "pdf.fonttype": 42,
            "savefig.dpi": 250,
        }
        mpl.rcParams.update(settings)
        return self

    def column(self, aspect: float) -> Figure:
        """An empty figure one column wide, `aspect` times as high."""
        return Figure((self.column_width, aspect * self.column_width), layout="constrained")

    def page(self, aspect: float) -> Figure:
        """An empty figure across both columns, `aspect` times as high."""
        return Figure((self.page_width, aspect * self.page_width), layout="constrained")


def legend_above(figure: Figure, columns: int | None = None) -> None:
    """One legend for all panels, with each label once."""
    entries: dict[str, Any] = {}
    for ax in figure.axes:
        handles, labels = ax.get_legend_handles_labels()
        entries.update(zip(labels, handles, strict=True))
    figure.legend(
        list(entries.values()),
        list(entries),
        loc="outside upper center",
        ncols=columns or len(entries),
    )

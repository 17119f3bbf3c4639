"""Figures and tables as the files that go into a paper, with the same bytes each time."""

from io import BytesIO

import pandas as pd
from matplotlib.figure import Figure

from driftmix.drawing.markup import csv, latex, markdown

_NO_STAMPS: dict[str, dict[str, None]] = {
    "pdf": {"CreationDate": None, "Creator": None, "Producer": None},
    "png": {"Software": None},
}


def figure_files(name: str, figure: Figure) -> dict[str, bytes]:
    files = {}
    for kind, metadata in _NO_STAMPS.items():
        figure.savefig(content := BytesIO(), format=kind, metadata=metadata)
        files[f"{name}.{kind}"] = content.getvalue()
        figure.set_layout_engine("none")  # one layout for all formats, and half the drawing
    return files


def table_files(
    name: str, values: pd.DataFrame, shown: pd.DataFrame | None, best: pd.DataFrame | None = None
) -> dict[str, bytes]:
    """`values` as CSV, and `shown`, the same laid out to read, as LaTeX and Markdown."""
    texts = {"csv": csv(values)}
    if shown is not None:
        texts |= {"tex": latex(shown, best), "md": markdown(shown, best) + "\n"}
    return {f"{name}.{kind}": text.encode() for kind, text in texts.items()}

"""Tables as CSV, Markdown and LaTeX, in which text stays text."""

import re
from typing import Any

import pandas as pd

_FORMULA = re.compile(r"(?![+-]\d*\.?\d+$)[=+@\t\r-].", re.DOTALL)
_MARKDOWN = re.compile(r"[\\|*`$\[~]|<(?=[^\s\d])|&(?=#?\w+;)|(?<![^\W_])_|_(?![^\W_])")
_LATEX = str.maketrans(
    {"−": "$-$", "±": r"$\pm$", "×": r"$\times$", "<": "$<$", ">": "$>$", "µ": r"$\mu$"}
    | {"α": r"$\alpha$", "η": r"$\eta$", "σ": r"$\sigma$", "ρ": r"$\rho$"}
    | {"[": "{[}", "*": "{*}", "|": r"\textbar{}"}  # the first two would extend a row's \\
)


def _no_formula(cell: Any) -> Any:
    return f"'{cell}" if isinstance(cell, str) and _FORMULA.match(cell) else cell


def csv(table: pd.DataFrame) -> str:
    """Text that a spreadsheet would run as a formula gets a leading apostrophe."""
    columns = [c if c.dtype.kind in "biuf" else c.map(_no_formula) for _, c in table.items()]
    safe = pd.concat(columns, axis=1).rename(columns=_no_formula)
    return safe.to_csv(index=False, float_format="%.6g", lineterminator="\n")


def _one_line(table: pd.DataFrame) -> pd.DataFrame:
    def joined(cell: Any) -> str:
        return " ".join(str(cell).splitlines())

    return table.fillna("").map(joined).rename(columns=joined)


def markdown(table: pd.DataFrame) -> str:
    def escaped(text: str) -> str:
        return _MARKDOWN.sub(r"\\\g<0>", text)

    cells = _one_line(table).map(escaped).rename(columns=escaped)
    return cells.to_markdown(index=False, disable_numparse=True)


def latex(table: pd.DataFrame) -> str:
    """A booktabs `tabular`, for `\\input` inside the user's own `table`."""
    tight = "@{}" + "@{\\enspace}".join("l" * table.shape[1]) + "@{}"  # so that it fits a page
    options: dict[str, Any] = {"column_format": tight} if table.shape[1] > 8 else {}
    return _one_line(table).to_latex(index=False, escape=True, **options).translate(_LATEX)

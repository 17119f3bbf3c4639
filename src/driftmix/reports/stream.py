"""Every stream method on one stream of the user's, and the parts of its report."""

from collections import Counter
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.ticker import StrMethodFormatter
from tqdm import tqdm

from driftmix.custom.entries import Method
from driftmix.custom.preparing import check_stream
from driftmix.custom.rows import in_time_order
from driftmix.custom.stream_methods import BASELINES, OURS, inputs_for, our_methods
from driftmix.drawing.style import BLUE, RED, Style, legend_above, plain
from driftmix.parameters import seeded
from driftmix.reports.report import Part, Report, say
from driftmix.streams.changes import make_changing_stream
from driftmix.streams.evaluation import PrequentialResult, prequential
from driftmix.streams.plots import plot_accuracy_over_time
from driftmix.streams.wrappers import as_stream_classifier
from driftmix.tables.reading import Table

MEASURES = {
    "accuracy": "Accuracy",
    "balanced_accuracy": "Balanced accuracy",
    "kappa": "Kappa",
    "kappa_temporal": "Temporal kappa",
}
NAMED, LANES = 5, 12  # variables shown for one event, and in the whole timeline


def example() -> Table:
    """Four virtual drifts, then two real ones."""
    moving = make_changing_stream("level", 0, n_concepts=4)
    turning = make_changing_stream("rotation", 0, n_concepts=3)
    X = pd.DataFrame(np.vstack([moving.X, turning.X]), columns=[f"x{j}" for j in range(1, 6)])
    y = pd.Series(np.concatenate([moving.y, turning.y]), name="class")
    return Table(X, y, np.arange(1, len(y) + 1), [])


@dataclass(frozen=True)
class StreamAnalysis:
    table: Table
    results: dict[str, PrequentialResult]

    @classmethod
    def run(
        cls, table: Table, methods: dict[str, Method], report: Report, time: str | None
    ) -> "StreamAnalysis":
        check_stream(table, min_rows=100)
        table = in_time_order(table, time)
        warmup, results = min(200, len(table.y) // 5), {}
        models: dict[str, Any] = {n: as_stream_classifier(m.build()) for n, m in methods.items()}
        models |= our_methods(table.X, table.notes)
        if table.X.isna().any(axis=None):
            table.notes.append(
                "DriftMixture takes missing cells as they are. For the other methods, each gets "
                "its variable's latest value, or 0 before the first."
            )
        report.note(*table.notes)
        say("A method's first use compiles it, which takes about 20 seconds.")
        for name, model in (progress := tqdm(models.items(), "Methods", ncols=80)):
            progress.set_postfix_str(name)
            result = prequential(
                seeded(model, 0), inputs_for(model, table.X, warmup), table.y, warmup
            )
            results[name] = result if name == OURS else replace(result, probabilities=None)
        return cls(table, results)

    def accuracy(self) -> Part:
        lines = {n: [getattr(r, measure) for measure in MEASURES] for n, r in self.results.items()}
        values = pd.DataFrame.from_dict(lines, "index", columns=list(MEASURES))
        values = values.sort_values("accuracy", ascending=False, kind="stable")
        shown = values.map("{:z.3f}".format).rename(columns=MEASURES).reset_index(names="Method")
        caption = (
            "Each method predicts a row and then learns it, in time order. The first "
            f"{self.results[OURS].warmup} rows are not scored; the papers' methods get variables "
            "standardised on them. A method has learned something only if it beats both baselines. "
            "Temporal kappa is negative where repeating the previous label does better."
        )
        return Part(
            "accuracy", "Accuracy", caption, None, values.reset_index(names="method"), shown
        )

    def _curve(self, name: str) -> pd.Series:
        curve = self.results[name].accuracy_over_time(self._block_size)
        return curve.set_axis(np.sort(self.table.rows)[curve.index])

    @property
    def _block_size(self) -> int:
        return int(max(float(f"{len(self.table.y) / 30:.1g}"), 20))

    def over_time(self, style: Style) -> Part:
        baseline = max(BASELINES, key=lambda name: self.results[name].accuracy)
        names = [OURS, *(n for n in self.results if n not in [OURS, *BASELINES]), baseline]
        figure = style.page(0.4)
        ax = plot_accuracy_over_time({name: self._curve(name) for name in names}, figure.subplots())
        ax.set(xlabel="Row", ylabel="Accuracy")
        ax.xaxis.set_major_formatter(StrMethodFormatter("{x:,.0f}"))
        ax.grid(axis="y")
        legend_above(figure, columns=len(names) if len(names) <= 6 else 4)
        caption = f"In blocks of {self._block_size:,} rows, with the better of the two baselines."
        return Part("accuracy_over_time", "Accuracy over time", caption, figure)

    def drifts(self, style: Style) -> Part:
        events = self.results[OURS].events
        events = events.assign(row=np.sort(self.table.rows)[events["row"]])
        marks = (
            events.assign(variables=events["variables"].map(lambda v: v[:NAMED]))
            .explode("variables")
            .dropna()
        )
        lanes = [name for name, _ in Counter(marks["variables"]).most_common(LANES)]
        lanes = [name for name in self.table.X.columns if name in lanes]
        figure = style.page(0.27 + 0.018 * len(lanes))
        top, bottom = figure.subplots(2, sharex=True, height_ratios=[6, len(lanes) + 1.5])
        top.plot(self._curve(OURS), color="black")
        for kind, colour, marker, lift in [("virtual", BLUE, "o", -0.12), ("real", RED, "^", 0.12)]:
            rows = events.loc[events["kind"] == kind, "row"]
            own = marks[(marks["kind"] == kind) & marks["variables"].isin(lanes)]
            at = np.array([0] * len(rows) + [1 + lanes.index(name) for name in own["variables"]])
            look = {"color": colour, "marker": marker, "linestyle": ""}
            bottom.plot([*rows, *own["row"]], at + lift, label=f"{kind.capitalize()} drift", **look)
        top.set_ylabel(f"{OURS}\naccuracy")
        bottom.set_yticks(range(len(lanes) + 1), ["Every event", *map(plain, lanes)])
        bottom.set(xlabel="Row", xlim=(0, self.table.rows.max()), ylim=(len(lanes) + 0.6, -0.6))
        bottom.xaxis.set_major_formatter(StrMethodFormatter("{x:,.0f}"))
        bottom.grid(axis="y")
        legend_above(figure)
        values = events.assign(variables=events["variables"].map("; ".join))
        shown = events.assign(variables=events["variables"].map(lambda v: "; ".join(v[:NAMED])))
        caption = (
            f"DriftMixture reported {len(events)} changes, each up to about 200 rows late. "
            "A virtual drift moves the variables named; a real one changes the rule, and names "
            f"those of the old and the new one. Each shows up to {NAMED} variables. "
            "Seasons and autocorrelation also count as virtual drift."
        )
        return Part(
            "drifts", "Drifts", caption, figure, values, shown.rename(columns=str.capitalize)
        )

    def predictions(self) -> Part:
        ours = self.results[OURS]
        assert ours.probabilities is not None
        columns = {"row": self.table.rows, "label": ours.labels}
        columns["scored"] = np.arange(len(ours.labels)) >= ours.warmup
        columns |= {name: result.predictions for name, result in self.results.items()}
        columns[f"{OURS} confidence"] = ours.probabilities.max(axis=1)
        caption = "Every method's prediction for every row, made before it saw that row's label."
        return Part("predictions", "Predictions", caption, values=pd.DataFrame(columns))

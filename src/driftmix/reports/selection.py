"""HeadlongDA and its peers on one table of the user's, and the parts of its report."""

import warnings
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from sklearn.dummy import DummyClassifier
from sklearn.pipeline import Pipeline
from threadpoolctl import threadpool_limits
from tqdm import tqdm

from driftmix.arrays import Floats, Ints
from driftmix.custom.entries import Method
from driftmix.custom.preparing import FOLDS, check_table, fit_on, grouped_folds
from driftmix.custom.rows import find_groups
from driftmix.custom.table_methods import check_batch_methods, table_methods
from driftmix.drawing.style import BLUE, Style, legend_above, plain
from driftmix.parameters import seeded
from driftmix.reports.report import Part, Report, say
from driftmix.selection.contest.results import OURS, OURS_SELECTED
from driftmix.selection.generators import ContaminatedDesign
from driftmix.selection.headlong.estimator import HeadlongDA
from driftmix.selection.headlong.splits import Split, dealt_folds
from driftmix.tables.reading import Table

BARS = 25


def example() -> Table:
    """Only x2 and x4 separate the classes, and some rows are contaminated."""
    X, y, _ = ContaminatedDesign("MD", "IND", n_features=30).draw(300, random_state=0)
    names = [f"x{j}" for j in range(1, 31)]
    return Table(pd.DataFrame(X, columns=names), pd.Series(y, name="class"), np.arange(1, 301), [])


def _held_out(
    model: Any,
    X: pd.DataFrame,
    codes: Ints,
    groups: Ints | None,
    splits: list[Split],
    progress: tqdm,
) -> tuple[Ints, list[Any]]:
    """Each row's class as predicted by a model that never saw it, and those models."""
    predicted, fitted = np.empty_like(codes), []
    for train, test in splits:
        # The peers warn at the corners of their grids.
        with warnings.catch_warnings(action="ignore"), threadpool_limits(1):
            fitted.append(fit_on(train, seeded(model, 0), X, codes, groups))
        predicted[test] = fitted[-1].predict(X.iloc[test])
        progress.update()
    return predicted, fitted


def _last_step(model: Any) -> HeadlongDA:
    return model[-1] if isinstance(model, Pipeline) else model


@dataclass(frozen=True)
class SelectionAnalysis:
    table: Table
    model: HeadlongDA  # fitted to all rows
    predictions: pd.DataFrame  # row × method, from the folds
    folds: Ints
    frequency: Floats

    @classmethod
    def run(
        cls, table: Table, methods: dict[str, Method], report: Report, group: str | None
    ) -> "SelectionAnalysis":
        check_table(table)
        groups = find_groups(table, group)
        X, (classes, codes) = table.X, np.unique(table.y, return_inverse=True)
        models = {name: method.build() for name, method in check_batch_methods(methods).items()}
        models |= {OURS_SELECTED: HeadlongDA(predict_from="selected")} | table_methods(
            X, table.notes
        )
        models["Majority class"] = DummyClassifier()
        if X.isna().any(axis=None):
            table.notes.append("A missing cell gets its variable's median in the training rows.")
        report.note(*table.notes)
        say("The first use compiles HeadlongDA, which takes about 20 seconds.")
        splits = dealt_folds(codes, FOLDS, 0) if groups is None else grouped_folds(codes, groups, 0)
        predictions, folds = {}, np.empty_like(codes)
        with tqdm(desc="Fits", total=FOLDS * len(models), ncols=80) as progress:
            for name, model in models.items():
                try:
                    predicted, fitted = _held_out(model, X, codes, groups, splits, progress)
                except ValueError as error:
                    if name in [OURS, OURS_SELECTED, *methods]:
                        raise
                    cause = str(error).strip().splitlines()[-1]
                    report.note(f"{name} was left out, since it cannot fit these rows: {cause}")
                    continue
                predictions[name] = classes[predicted]
                if name == OURS:
                    frequency = np.mean(
                        [_last_step(m).selection_frequency_ for m in fitted], axis=0
                    )
        for fold, (_, test) in enumerate(splits):
            folds[test] = fold + 1
        whole = HeadlongDA().fit(X.fillna(X.median()).fillna(0), table.y, groups)
        return cls(table, whole, pd.DataFrame(predictions), folds, frequency)

    def stability(self, style: Style) -> Part:
        columns = {"variable": self.table.X.columns, "selected": self.model.get_support()}
        values = pd.DataFrame(columns | {"frequency": self.frequency})
        values = values.sort_values(["selected", "frequency"], ascending=False, kind="stable")
        bars = values[values["selected"] | (values["frequency"] > 0)]
        bars = bars.head(max(BARS, len(self.model.selected_))).reset_index()
        figure = style.page(0.12 + 0.02 * len(bars))
        ax = figure.subplots()
        for selected, own in bars.groupby("selected", sort=False):
            label, fill = (
                ("Selected from all rows", BLUE) if selected else ("Not selected", "white")
            )
            ax.barh(own.index, own["frequency"], 0.7, label=label, color=fill, edgecolor=BLUE)
        ax.set_yticks(bars.index, map(plain, bars["variable"]))
        ax.set(
            xlabel="Share of the resamples that select it",
            xlim=(0, 1),
            ylim=(len(bars) - 0.5, -0.5),
        )
        legend_above(figure)
        caption = (
            f"How often the search picks each variable, over {FOLDS**2} subsets of the rows. Where "
            "variables are correlated or rows are few, the selection is one good set among many."
        )
        return Part("stability", "Stability", caption, figure, values)

    def selected(self) -> Part:
        frequency = pd.Series(self.frequency, self.table.X.columns)[self.model.selected_]
        values = frequency.sort_values(ascending=False, kind="stable").rename_axis("variable")
        values = values.reset_index(name="frequency")
        shown = values.set_axis(["Variable", "Share of resamples"], axis=1)
        shown["Share of resamples"] = values["frequency"].map("{:.2f}".format)
        caption = f"HeadlongDA selects {len(values)} of the {len(self.frequency):,} variables."
        if self.model.path_["gain"].max() <= 0 or self.model.path_.empty:
            caption += " None earned its place: this is only the least bad."
        return Part("selected", "Selected variables", caption, None, values, shown)

    def path(self, style: Style) -> Part:
        values = self.model.path_[["action", "variable", "gain"]]
        figure = style.page(0.12 + 0.02 * len(values))
        ax = figure.subplots()
        ax.barh(range(len(values)), values["gain"], 0.7, color=BLUE)
        steps = values["action"] + " " + values["variable"].astype(str)
        ax.set_yticks(range(len(values)), map(plain, steps))
        ax.set(xlabel="Gain in BIC", ylim=(max(len(values), 1) - 0.5, -0.5))
        ax.grid(axis="x")
        caption = "The search on all rows, step by step. A longer bar is stronger evidence."
        shown = values.round(1).rename(columns=str.capitalize)
        return Part("path", "The search's path", caption, figure, values, shown)

    def accuracy(self) -> Part:
        labels = self.table.y.to_numpy()
        correct = self.predictions.eq(labels, axis=0)
        columns = {"accuracy": correct.mean(), "se": correct.sem()}
        values = pd.DataFrame(
            columns | {"balanced_accuracy": correct.groupby(labels).mean().mean()}
        )
        values = values.sort_values("accuracy", ascending=False, kind="stable")
        names = ["Accuracy", "Standard error", "Balanced accuracy"]
        shown = values.map("{:.3f}".format).set_axis(names, axis=1).reset_index(names="Method")
        caption = (
            f"Nested {FOLDS}-fold cross-validation: imputing, selection and tuning happen inside "
            "each training fold. HeadlongDA predicts from all variables; “selected only” is for "
            "someone who will measure just those. Replicates that the file does not mark as such "
            "make these figures too high."
        )
        return Part(
            "accuracy", "Accuracy", caption, None, values.reset_index(names="method"), shown
        )

    def confusion(self) -> Part:
        counts = pd.crosstab(self.table.y.to_numpy(), self.predictions[OURS].to_numpy())
        counts = counts.reindex(columns=counts.index, fill_value=0).rename(columns=str)
        values = counts.reset_index(names="True class", allow_duplicates=True)
        caption = "HeadlongDA's held-out predictions (columns) against the true classes (rows)."
        return Part("confusion", "Confusion table", caption, None, values, values)

    def _by_row(self) -> pd.DataFrame:
        columns = {"row": self.table.rows, "label": self.table.y.to_numpy(), "fold": self.folds}
        return pd.concat([pd.DataFrame(columns), self.predictions], axis=1)

    def suspects(self) -> Part:
        X, flagged = self.table.X, self.model.contaminated_
        offsets = (X - X.groupby(self.table.y).transform("median")).abs()
        spreads = 1.4826 * offsets.median()  # the standard deviation, if it is normal
        distances = (offsets[flagged] / spreads.where(spreads > 0, X.std())).fillna(0).to_numpy()
        values = self._by_row().loc[flagged, ["row", "label", OURS]]
        values = values.rename(columns={OURS: "predicted"})
        values["variable"] = X.columns[distances.argmax(axis=1)]
        values["distance"] = distances.max(axis=1)
        values = values.sort_values("distance", ascending=False, kind="stable")
        caption = (
            f"{len(values):,} rows lie much further from their class than its other rows do. Each "
            "has its furthest variable, and that one's distance from the class's median in robust "
            "standard deviations. A wrong label, or one bad cell, need not show here."
        )
        shown = values.round({"distance": 1}).rename(columns=str.capitalize)
        return Part("suspect_rows", "Suspect rows", caption, None, values, shown)

    def held_out(self) -> Part:
        caption = "Every method's prediction for every row, from the fold that left the row out."
        return Part("predictions", "Predictions", caption, values=self._by_row())

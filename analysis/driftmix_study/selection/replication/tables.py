"""The selection study's tables. Each function returns the values, and a layout of them to read."""

from typing import Any

import pandas as pd

from driftmix.selection.generators import CORRELATION, DISTANCES, PAIRS, UNBALANCED
from driftmix_study.selection.replication.results import CELL, PUBLISHED, SETS, Results, cell_name

Table = tuple[pd.DataFrame, pd.DataFrame]


def table_1(predictions: pd.DataFrame) -> Table:
    """The paper's table of symbols, filled in. The shifted class is the positive one."""
    names = {1: "positive", 0: "negative"}
    predicted, actual = (
        pd.Categorical(predictions[column].map(names), list(names.values()))
        for column in ["predicted", "actual"]
    )
    counts = pd.crosstab(predicted, actual, dropna=False).to_numpy()
    values = pd.DataFrame(counts, list(names.values()), ["actually_positive", "actually_negative"])
    values.loc["total"] = values.sum()
    values["total"] = values.sum(axis=1)
    symbols = [["TP", "FP", "TP + FP"], ["FN", "TN", "FN + TN"], ["TP + FN", "FP + TN", "n − m"]]
    shown = pd.DataFrame(symbols, values.index, values.columns) + " = " + values.astype(str)
    shown = shown.rename(str.capitalize).rename(columns=lambda c: c.replace("_", " ").capitalize())
    return values.reset_index(names="predicted"), shown.reset_index(names="Predicted")


def table_2(design: dict[str, Any], protocol: dict[str, Any]) -> pd.DataFrame:
    """The factors, then the values that the paper does not state, with where each comes from."""

    def listed(values: Any, separator: str = ", ") -> str:
        return separator.join(map(str, values))

    def structure(name: str) -> str:
        pair = PAIRS[name]
        return f"{name}: " + (
            f"ρ = {CORRELATION} for X{pair[0] + 1} and X{pair[1] + 1}" if pair else "none"
        )

    factors, scripts = design["factors"], "first author's scripts"
    distances = [f"{name} {DISTANCES[name]:g}σ" for name in factors["distance"]]
    pooling = ", pooled over the classes" if design["pooled_alpha"] else ""
    lines = [
        ("V", "Variable set", listed(SETS), "paper"),
        ("F1", "Distance between means", listed(distances), "paper"),
        ("F2", "Classes", listed(factors["n_classes"]), "paper"),
        ("F3", "Proportions, two classes", f"equal, or {listed(UNBALANCED[2], '/')}", "paper"),
        ("", "Proportions, three classes", f"equal, or {listed(UNBALANCED[3], '/')}", "our choice"),
        ("F4", "Variables", listed(factors["n_features"]), "paper"),
        *[
            ("F5", "Correlation", structure(name), "paper, scripts")
            for name in factors["structure"]
        ],
        ("", "Data sets per setting", protocol["replicates"], "paper"),
        ("", "Class means in X2 and X4", "0 and the distance", scripts),
        ("", "Third class's mean", "minus the distance", "scripts, for VD"),
        ("", "α by class", listed(design["alpha"]) + pooling, scripts),
        ("", "η by class", listed(design["eta"]), scripts),
        ("", "Rows", design["rows"], scripts),
        ("", "Rows, 100 variables, unbalanced", design["more_rows"], scripts),
        ("", "Rows, 100 variables, three classes", design["more_rows"], "our choice"),
        ("", "Training share", protocol["train_share"], scripts),
        ("", "Covariance model", protocol["covariance"], scripts),
        ("", "Fresh rows", protocol["fresh_rows"], "our addition"),
    ]
    return pd.DataFrame(lines, columns=["Factor", "Description", "Levels", "Source"])


def _coefficients(model: pd.DataFrame) -> pd.DataFrame:
    lines = []
    for term, line in model.iterrows():
        if pd.isna(line["se"]):
            lines.append([term, f"{line['estimate']:.5f}", "", ""])
        else:
            interval = f"{line['low']:z.4f} to {line['high']:z.4f}"
            p_value = "< 0.0001" if line["p_value"] < 1e-4 else f"{line['p_value']:.4f}"
            lines.append([term, f"{line['estimate']:z.4f}", interval, p_value])
    shown = pd.DataFrame(lines, columns=["Term", "Estimate", "95% interval", "p-value"])
    return shown.replace("-", "−", regex=True)


def table_3(results: Results) -> Table:
    model = results.model("as described")
    printed = pd.Series(PUBLISHED["table_3"]).reindex(model.index)
    values = model[["estimate", "se", "p_value"]].assign(published=printed).dropna(subset="se")
    shown = _coefficients(model)
    shown["Published"] = printed.map(lambda v: f"{v:.2f}".replace("-", "−"), "ignore").to_numpy()
    return values.reset_index(), shown


def proportion_coding(results: Results) -> Table:
    """The paper's model under three analyses. The values also hold intervals and variances."""
    values = results.estimates.query("model != 'fresh'")
    shown = values.dropna(subset="se").pivot_table("estimate", "term", "model", sort=False)
    shown = shown.map("{:z.3f}".format).rename(columns=str.capitalize)
    shown["Published"] = pd.Series(PUBLISHED["table_3"]).map("{:.2f}".format)
    return values, shown.replace("-", "−", regex=True).reset_index(names="Term")


def fresh_model(results: Results) -> Table:
    model = results.model("fresh")
    return model.drop(columns="model").reset_index(), _coefficients(model)


def gains(results: Results) -> Table:
    """Claims 1 to 4: the points by which selection wins, ± one standard error."""
    printed = pd.DataFrame(PUBLISHED["gains"]).melt(CELL, var_name="over", value_name="published")
    values = printed.merge(results.gains(CELL).reset_index())
    lines = []
    for (*cell, over), both in values.groupby([*CELL, "over"], sort=False):
        ours = {c.rows: f"{c.gain:+z.1f} ± {c.se:.1f}".replace("-", "−") for c in both.itertuples()}
        lines.append(
            [over, cell_name(*cell), f"{both['published'].iloc[0]:+g}", ours["test"], ours["fresh"]]
        )
    columns = ["Selected against", "Case", "Published", "Own test rows", "Fresh rows"]
    return values, pd.DataFrame(lines, columns=columns)


def accuracy(results: Results) -> Table:
    """Every setting's means and failures. The layout pools the settings of Figures 2 and 3."""

    def summarise(runs: pd.DataFrame, by: list[str]) -> pd.DataFrame:
        return runs.groupby([*by, "variables"], sort=False, as_index=False).agg(
            n_variables=("n_variables", "mean"),
            test_accuracy=("test_accuracy", "mean"),
            fresh_accuracy=("fresh_accuracy", "mean"),
            bayes_accuracy=("bayes_accuracy", "mean"),
            fits=("failed", "size"),
            failed=("failed", "sum"),
        )

    pooled = summarise(results.hardest, CELL)
    cases = pd.Series(list(map(cell_name, pooled["balanced"], pooled["n_features"])))
    shown = pd.DataFrame(
        {
            "Case": cases.mask(cases.duplicated()),
            "Variables": pooled["variables"],
            "How many": pooled["n_variables"].map("{:.1f}".format),
            "Own test rows": pooled["test_accuracy"].map("{:.3f}".format),
            "Fresh rows": pooled["fresh_accuracy"].map("{:.3f}".format),
            "Bayes rule": pooled["bayes_accuracy"].map("{:.3f}".format),
            "Failed fits": pooled["failed"].astype(str) + " of " + pooled["fits"].astype(str),
        }
    )
    return summarise(results.runs, [*CELL, "n_classes", "structure", "distance", "n_rows"]), shown

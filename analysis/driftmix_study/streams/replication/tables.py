"""The stream study's tables. Each function returns the values, and a layout of them to read."""

from typing import Any

import pandas as pd
from scipy import stats

from driftmix_study.streams.replication.results import (
    METHODS,
    PUBLISHED,
    SYNTHETIC,
    VARIANTS,
    Results,
    by_stream,
)

Table = tuple[pd.DataFrame, pd.DataFrame]

# Parts of Dynse that have no parameter, since only one choice is implemented.
FIXED_PARTS = {"pruning": "by age", "learner": "naive Bayes"}


def _headed(table: pd.DataFrame) -> pd.DataFrame:
    return table.rename(columns=lambda name: name[0].upper() + name[1:].replace("_", " "))


def _beside(ours: Any, printed: Any) -> str:
    if pd.isna(ours):
        return "–"
    return f"{ours}" if ours == printed else f"{ours} [{printed}]"


def table_1(results: Results) -> Table:
    """The streams as counted, with the printed value in brackets where it differs."""
    columns = ["classes", "attributes", "examples", "drifts", "concept_size"]
    printed = pd.DataFrame(PUBLISHED["table_1"], columns, dtype="Int64").T
    counted = results.streams.drop(columns="drift_rows")
    shown = counted.astype(object).fillna({"drift_type": "–"})
    for column in columns:
        shown[column] = [
            _beside(n, printed.loc[name, column]) for name, n in counted[column].items()
        ]
    values = counted.join(printed.add_prefix("published_"))
    return values.reset_index(), _headed(shown.reset_index())


def table_2(results: Results, methods: dict[str, Any]) -> Table:
    """The settings in use, and the best value of each grid that was searched again."""
    lines = []
    for method, parameters in PUBLISHED["table_2"].items():
        synthetic = FIXED_PARTS | methods[method]["synthetic"]
        both = [synthetic, synthetic | methods[method].get("real", {})]
        used = pd.json_normalize(both).replace("a_priori", "A Priori")
        for name, (symbol, *printed) in parameters.items():
            line = {"method": method, "symbol": symbol, "parameter": name}
            for kind, ours, theirs in zip(["synthetic", "real"], used[name], printed, strict=True):
                line[kind] = ours if isinstance(ours, str) else f"{ours:g}"
                line[f"published_{kind}"] = str(theirs)
            for variant in VARIANTS:
                means = results.grid(variant, method, name).mean()
                if len(means):
                    line["grid"] = ", ".join(f"{value:g}" for value in means.index)
                    line[f"best_{variant.replace(' ', '_')}"] = f"{means.idxmax():g}"
            lines.append(line)
    values = pd.DataFrame(lines)
    shown = values.drop(columns=["parameter", "published_synthetic", "published_real"])
    for kind in ["synthetic", "real"]:
        shown[kind] = list(map(_beside, values[kind], values[f"published_{kind}"]))
    shown["method"] = shown["method"].mask(shown["method"].duplicated())
    return values, _headed(shown)


def table_3(results: Results) -> Table:
    keys = ["stream", "method", "variant"]
    accuracy = results.comparison.groupby(keys, sort=False)["accuracy"]
    values = accuracy.agg(mean="mean", sd="std", runs="size").reset_index()
    values["published"] = [
        PUBLISHED["table_3"][stream].get(method, [None])[0]
        for stream, method in zip(values["stream"], values["method"], strict=True)
    ]
    lines = []
    for stream, cells in values.groupby("stream", sort=False):
        printed = {m: "{:.3f} ({:.3f})".format(*PUBLISHED["table_3"][stream][m]) for m in METHODS}
        baselines = cells[cells["variant"] == "baseline"].set_index("method")["mean"]
        lines.append({"Stream": stream, "Source": "published", **printed})
        for variant in VARIANTS:
            ours = cells[cells["variant"] == variant].itertuples()
            lines.append(
                {"Source": variant} | {c.method: f"{c.mean:.3f} ({c.sd:.3f})" for c in ours}
            )
        lines[-1] |= baselines.map("{:.3f}".format).to_dict()
    return values, pd.DataFrame(lines)


def other_measures(results: Results) -> Table:
    """What accuracy hides. The layout shows the methods as described, and the baselines."""
    runs = results.comparison.query("method != 'Ceiling'")
    measures = ["accuracy", "balanced_accuracy", "kappa", "kappa_temporal"]
    measures += list(runs.filter(like="recall_"))
    values = (
        runs.groupby(["stream", "method", "variant"], sort=False)[measures].mean().reset_index()
    )
    shown = values.query("variant != 'as run'").drop(columns="variant")
    shown[measures] = shown[measures].map("{:z.3f}".format, na_action="ignore")
    shown["stream"] = shown["stream"].mask(shown["stream"].duplicated())
    return values, _headed(shown)


def mean_effects(results: Results) -> pd.DataFrame:
    """Each change's effect over the synthetic streams, with a 95% interval from the runs."""
    effects = results.effects()
    by_run = effects[effects["stream"].isin(SYNTHETIC)].pivot_table(
        "effect", "run", ["method", "change"], sort=False
    )
    margin = by_run.sem() * stats.t.ppf(0.975, len(by_run) - 1)
    return pd.DataFrame({"effect": by_run.mean(), "margin": margin})


def ablation(results: Results) -> Table:
    """The layout gives each change's effect on accuracy, in points."""
    effects = results.effects()
    values = effects.groupby(["method", "change", "stream"], sort=False).agg(
        accuracy=("accuracy", "mean"),
        effect=("effect", "mean"),
        effect_se=("effect", "sem"),
        retrainings=("retrainings", "mean"),
        creations=("creations", "mean"),
        runs=("run", "size"),
    )
    shown = (100 * by_stream(effects, "change", "effect").T).map("{:+z.1f}".format)
    return values.reset_index(), _headed(shown.reset_index())


def sensitivity(results: Results) -> Table:
    """The numbers behind the grids. The layout has the means over the streams."""
    keys = ["method", "parameter", "value", "variant"]
    accuracy = results.grids.groupby([*keys, "stream"], sort=False)["accuracy"]
    values = accuracy.agg(mean="mean", sd="std", runs="size").reset_index()
    shown = values.pivot_table("mean", keys[:3], "variant", sort=False).map("{:.3f}".format)
    return values, _headed(shown.rename("{:g}".format, level="value").reset_index())


def published_files(checks: pd.DataFrame, runs: pd.DataFrame) -> Table:
    """The generators against the published files, and the methods as described on those files."""
    values = checks.join(by_stream(runs, "method"), on="stream")
    shown = values.map(lambda cell: f"{cell:.3f}" if isinstance(cell, float) else cell)
    names = {"largest_ks_distance": "Largest KS", "p_value": "Holm p"}
    names |= {"ceiling_file": "Ceiling, file", "ceiling_generated": "Ceiling, ours"}
    return values, _headed(shown.rename(columns=names))

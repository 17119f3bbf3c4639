"""The selection paper's claims, each with the rule that judges it."""

from collections.abc import Callable
from functools import partial
from typing import Any

import pandas as pd
from scipy import stats

from driftmix_study.pipeline.verdicts import NOT_APPLICABLE, Finding, judge, judge_all
from driftmix_study.selection.replication.results import CELL, GRADES, PUBLISHED, Results, cell_name

SHARE = 0.75  # of a claimed gain, which ours must reach


def _surely_positive(gains: pd.DataFrame | pd.Series) -> Any:
    return gains["gain"] > 1.96 * gains["se"]


def claimed_gains(claim: dict[str, Any], results: Results, rows: str) -> Finding:
    """Each of the two gains must be surely positive, and at least `SHARE` of the claimed one."""
    gains = results.gains(CELL)
    parts, evidence = [], []
    for over in ["all", "true"]:
        ours = gains.loc[rows, over, claim["balanced"], claim["n_features"]]
        parts += [_surely_positive(ours), ours["gain"] >= SHARE * claim[over]]
        evidence.append(f"{ours['gain']:+z.1f} ± {ours['se']:.1f} over {over} variables")
    return judge(f"The gain in points is {' and '.join(evidence)}.".replace("-", "−"), *parts)


def grows_with_dimension(results: Results, rows: str) -> Finding:
    by_p = results.gains(CELL).loc[rows, "gain"].unstack("n_features")
    grows = by_p[100] > by_p[4]
    wins = _surely_positive(results.gains([*CELL, "structure"]).loc[rows])
    evidence = (
        f"The gain is larger at p = 100 in {grows.sum()} of {len(grows)} comparisons, and surely "
        f"positive in {wins.sum()} of {len(wins)} combinations of case, structure and rival."
    )
    return judge(evidence, grows.loc["all"].all(), grows.loc["true"].all(), wins.all())


def main_effects(results: Results, rows: str) -> Finding:
    if rows == "fresh":
        return NOT_APPLICABLE
    model = results.model("as described").dropna(subset="se").drop("Intercept")
    factors = {
        "distance": ["VD", "VO"],
        "classes": ["3 classes"],
        "proportions": ["Unbalanced"],
        "structure": ["SCBNSV", "SCBSNSV", "SCBSV"],
        "variable set": ["Selected", "True"],
    }
    effects = {name: [0, *model.loc[terms, "estimate"]] for name, terms in factors.items()}
    ranges = pd.Series({name: max(e) - min(e) for name, e in effects.items()}).sort_values()[::-1]
    unsure = model.index[model["p_value"] >= 0.05]
    evidence = (
        f"Terms not significant at 5%: {', '.join(unsure) or 'none'}. Range of each factor's "
        f"effects: {', '.join(f'{name} {value:.3f}' for name, value in ranges.items())}."
    )
    return judge(evidence, unsure.empty, *(f in ranges.index[:2] for f in ["distance", "classes"]))


def what_lowers_accuracy(results: Results, rows: str) -> Finding:
    if rows == "fresh":
        return NOT_APPLICABLE
    model = results.model("as described")
    terms = model.loc[["3 classes", "SCBSV", "VO"]]
    evidence = ", ".join(f"{term} {value:+.3f}" for term, value in terms["estimate"].items())
    return judge(f"Effects: {evidence}.".replace("-", "−"), *(terms["high"] < 0))


def residuals_are_acceptable(results: Results, rows: str) -> Finding:
    """Normal enough if skewness and excess kurtosis are within ±1; even if spreads differ < 2×."""
    if rows == "fresh":
        return NOT_APPLICABLE
    lines = results.residuals
    skewness, kurtosis = stats.skew(lines["residual"]), stats.kurtosis(lines["residual"])
    spreads = lines.groupby(pd.qcut(lines["fitted"], 4, labels=False))["residual"].std()
    ratio = spreads.max() / spreads.min()
    evidence = (
        f"The residuals have skewness {skewness:.1f} and excess kurtosis {kurtosis:.1f}. Their "
        f"standard deviation varies {ratio:.1f}-fold between quarters of the fitted values."
    )
    normal = max(abs(skewness), abs(kurtosis)) < 1
    return judge(evidence.replace(" -", " −"), normal, ratio < 2)


CLAIMS: dict[str, Callable[[Results, str], Finding]] = {
    **{
        f"{cell_name(claim['balanced'], claim['n_features'])}: selected beats all variables by "
        f"{claim['all']} points and the true ones by {claim['true']}": partial(claimed_gains, claim)
        for claim in PUBLISHED["gains"]
    },
    "The advantage grows with dimension, and holds in every structure": grows_with_dimension,
    "At p = 4 all main effects are significant, and distance and classes are largest": main_effects,
    "Three classes, SCBSV and very overlapping means each lower accuracy": what_lowers_accuracy,
    "The mixed model's residuals are acceptable": residuals_are_acceptable,
}


def judge_claims(results: Results) -> dict[str, dict[str, Finding]]:
    """Each claim's finding on the search's own test rows and on fresh ones."""
    return judge_all(CLAIMS, results, list(GRADES))

"""The GMM-VRD paper's claims, each with the rule that judges it."""

from collections.abc import Callable
from functools import partial

import pandas as pd

from driftmix import rank_test
from driftmix_study.pipeline.verdicts import NOT_APPLICABLE, UNTESTED, Finding, judge, judge_all
from driftmix_study.streams.methods import PAPER_METHODS, VARIANTS
from driftmix_study.streams.replication.results import REAL, SYNTHETIC, Results

RIVALS = ["IGMM-CD", "Dynse"]
ABRUPT, VIRTUAL = ["Sine1", "Sine2"], ["V5", "V9"]
SMALL = 0.01  # accuracies this close count as level


def _listed(values: pd.Series, spec: str = ".3f") -> str:
    names = [name if isinstance(name, str) else f"at {name:g}" for name in values.index]
    return ", ".join(f"{name} {value:{spec}}" for name, value in zip(names, values, strict=True))


def wins(results: Results, variant: str) -> Finding:
    best = results.means(variant).idxmax(axis=1) == "GMM-VRD"
    synthetic, real = best[SYNTHETIC].sum(), best[REAL].sum()
    evidence = f"It is best on {synthetic} synthetic and {real} real streams."
    return judge(evidence, synthetic >= 5, real >= 2)


def best_mean(results: Results, variant: str) -> Finding:
    means = results.means(variant).mean()
    return judge(f"Mean accuracy: {_listed(means)}.", means.idxmax() == "GMM-VRD")


def significant(results: Results, variant: str) -> Finding:
    test = rank_test(results.means(variant))
    p_values = test.pairwise.loc["GMM-VRD", RIVALS]
    ahead = (test.ranks[RIVALS] > test.ranks["GMM-VRD"]) & (p_values < test.alpha)
    evidence = (
        f"Mean ranks: {_listed(test.ranks, '.2f')}. Friedman's p is {test.p_value:.2g}; "
        f"Nemenyi's against {_listed(p_values, '.2g')}."
    )
    return judge(evidence, *(ahead & (test.p_value < test.alpha)))


def degrades_least(streams: list[str], results: Results, variant: str) -> Finding:
    drops = results.means(variant, "drop_at_drift").loc[streams].mean()
    evidence = f"Accuracy lost from the block before a drift to the block after: {_listed(drops)}."
    return judge(evidence, *(drops[RIVALS] > drops["GMM-VRD"]))


def igmmcd_suits_virtual(results: Results, variant: str) -> Finding:
    means = results.means(variant)
    behind = means.max(axis=1) - means["IGMM-CD"]
    virtual, abrupt = behind[VIRTUAL].mean(), behind[ABRUPT].mean()
    evidence = f"It trails the best by {virtual:.3f} on V5 and V9, and {abrupt:.3f} on the Sines."
    return judge(evidence, virtual < abrupt)


def best_on(method: str, streams: list[str], results: Results, variant: str) -> Finding:
    means = results.means(variant).loc[streams]
    evidence = " ".join(f"{stream}: {_listed(row)}." for stream, row in means.iterrows())
    return judge(evidence, *(means.idxmax(axis=1) == method))


def good_on_pakdd(results: Results, variant: str) -> Finding:
    means = results.means(variant).loc["PAKDD"]
    majority = results.means("baseline").loc["PAKDD", "Majority class"]
    recalls = [results.means(variant, f"recall_{c}").loc["PAKDD", "GMM-VRD"] for c in (0, 1)]
    evidence = (
        f"{_listed(means)}; the majority class scores {majority:.3f}. "
        f"GMM-VRD's recall is {recalls[0]:.3f} in class 0 and {recalls[1]:.3f} in class 1."
    )
    return judge(evidence, means.idxmax() == "GMM-VRD", means["GMM-VRD"] > majority)


def robust_on_noaa(results: Results, variant: str) -> Finding:
    if "NOAA" in results.missing:
        return UNTESTED
    curves = {
        m: results.over_time(variant, "NOAA", m).groupby(level=0).mean() for m in PAPER_METHODS
    }
    worst = pd.DataFrame(curves).min()
    return judge(
        f"Accuracy in the worst block: {_listed(worst)}.", *(worst[RIVALS] < worst["GMM-VRD"])
    )


def most_stable(results: Results, variant: str) -> Finding:
    spread = results.means(variant).std()
    evidence = f"Standard deviation of accuracy across the streams: {_listed(spread)}."
    return judge(evidence, *(spread[RIVALS] > spread["GMM-VRD"]))


def window_converges(results: Results, variant: str) -> Finding:
    means = results.grid(variant, "GMM-VRD", "window_size").mean()
    rises = means[200] > means.iloc[0] + SMALL
    levels_off = (means.loc[200:] - means[200]).abs().max() < SMALL
    return judge(f"Mean accuracy {_listed(means)}.", rises, levels_off)


def components_overfit(results: Results, variant: str) -> Finding:
    grid = results.grid(variant, "GMM-VRD", "max_components")
    change = grid.iloc[:, -1] - grid.iloc[:, 0]
    evidence = f"From the smallest K_max to the largest: {_listed(change, '+.3f')}."
    return judge(evidence, (change.drop("Sine2") < 0).all(), change["Sine2"] >= 0)


def dynse_needs_small_batches(results: Results, variant: str) -> Finding:
    means = results.grid(variant, "Dynse", "batch_size").mean()
    own = [results.grid(variant, "GMM-VRD", p).mean() for p in ["window_size", "max_components"]]
    ranges = [grid.max() - grid.min() for grid in [means, *own]]
    evidence = (
        f"Mean accuracy {_listed(means)}: a range of {ranges[0]:.3f}, against GMM-VRD's "
        f"{ranges[1]:.3f} over m and {ranges[2]:.3f} over K_max."
    )
    return judge(evidence, means.iloc[-1] < means.iloc[0], ranges[0] > max(ranges[1:]))


def igmmcd_needs_components(results: Results, variant: str) -> Finding:
    means = results.grid(variant, "IGMM-CD", "max_components").mean()
    return judge(f"Mean accuracy {_listed(means)}.", means.idxmax() == means.index[-1])


def part_matters(change: str, results: Results, variant: str) -> Finding:
    """A part counts if accuracy surely falls without it, and in full if by a point or more."""
    if variant == "as run":
        return NOT_APPLICABLE
    effect, margin = results.mean_effects().loc[("GMM-VRD", change)]
    evidence = f"{change}: {effect:+.4f} ± {margin:.4f} in accuracy on the synthetic streams."
    surely = effect + margin < 0
    return judge(evidence, surely, surely and effect <= -SMALL)


CLAIMS: dict[str, Callable[[Results, str], Finding]] = {
    "GMM-VRD has the best accuracy overall": best_mean,
    "It is best on five of the seven synthetic streams and two of the three real ones": wins,
    "It is significantly better than both rivals": significant,
    "It degrades least at abrupt drifts": partial(degrades_least, ABRUPT),
    "It degrades least at virtual drifts": partial(degrades_least, VIRTUAL),
    "It is the most stable across streams": most_stable,
    "It performs well on PAKDD": good_on_pakdd,
    "On NOAA its rivals have deeper declines": robust_on_noaa,
    "IGMM-CD is more competitive under virtual than abrupt drift": igmmcd_suits_virtual,
    "IGMM-CD is best on ELEC": partial(best_on, "IGMM-CD", ["ELEC"]),
    "Dynse is best on SEA and SEARec": partial(best_on, "Dynse", ["SEA", "SEARec"]),
    "Larger windows help GMM-VRD, levelling off at 200 rows": window_converges,
    "More Gaussians hurt GMM-VRD, except on Sine2": components_overfit,
    "Larger batches hurt Dynse, which is more sensitive than GMM-VRD": dynse_needs_small_batches,
    "More Gaussians help IGMM-CD": igmmcd_needs_components,
    "Its accuracy owes to the virtual adaptation": partial(part_matters, "No virtual adaptation"),
    "Its accuracy owes to retraining": partial(part_matters, "No retraining"),
    "Its accuracy owes to detecting when to retrain": partial(part_matters, "Timer for detector"),
    "The kDN filter protects it from noise": partial(part_matters, "No noise filter"),
}


def judge_claims(results: Results) -> dict[str, dict[str, Finding]]:
    """Each claim's finding under each variant."""
    return judge_all(CLAIMS, results, VARIANTS)

"""The GMM-VRD paper's claims, each with the rule that judges it."""

from collections.abc import Callable
from functools import partial

import pandas as pd

from driftmix import rank_test
from driftmix.comparison.ranking import with_ties
from driftmix_study.pipeline.verdicts import NOT_APPLICABLE, Finding, judge, judge_all, untested
from driftmix_study.streams.methods import PAPER_METHODS, VARIANTS
from driftmix_study.streams.replication.results import REAL, STREAMS, SYNTHETIC, Results

RIVALS = ["IGMM-CD", "Dynse"]
ABRUPT, VIRTUAL = ["Sine1", "Sine2"], ["V5", "V9"]
SMALL = 0.01  # accuracies this close count as level
PLATEAU = 200  # the window from which the paper sees no further gain

Rule = Callable[[Results, str], Finding]


def needing(streams: list[str], rule: Rule) -> Rule:
    """The rule, which is not tested if one of these streams could not be fetched."""

    def guarded(results: Results, variant: str) -> Finding:
        lacking = [name for name in streams if name in results.missing]
        return untested(lacking) if lacking else rule(results, variant)

    return guarded


def _leads(accuracy: pd.Series, method: str) -> bool:
    """Whether the method is above each of the paper's other two. A tie is no lead."""
    tied = with_ties(accuracy[PAPER_METHODS].to_frame().T).iloc[0]
    return bool((tied.drop(method) < tied[method]).all())


def _listed(values: pd.Series, spec: str = ".3f") -> str:
    names = [name if isinstance(name, str) else f"at {name:g}" for name in values.index]
    cells = [f"{value:{spec}}".replace("-", "−") for value in values]
    return ", ".join(f"{name} {cell}" for name, cell in zip(names, cells, strict=True))


def wins(results: Results, variant: str) -> Finding:
    best = results.means(variant).apply(_leads, axis=1, method="GMM-VRD")
    synthetic, real = best[SYNTHETIC].sum(), best[REAL].sum()
    evidence = f"It is best on {synthetic} of the synthetic streams and {real} of the real ones."
    return judge(evidence, synthetic >= 5, real >= 2)


def best_mean(results: Results, variant: str) -> Finding:
    means = results.means(variant).mean()
    return judge(f"Mean accuracy: {_listed(means)}.", _leads(means, "GMM-VRD"))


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
    return judge(evidence, *means.apply(_leads, axis=1, method=method))


def good_on_pakdd(results: Results, variant: str) -> Finding:
    means = results.means(variant).loc["PAKDD"]
    majority = results.means("baseline").loc["PAKDD", "Majority class"]
    recalls = [results.means(variant, f"recall_{c}").loc["PAKDD", "GMM-VRD"] for c in (0, 1)]
    evidence = (
        f"{_listed(means)}; the majority class scores {majority:.3f}. "
        f"GMM-VRD's recall is {recalls[0]:.3f} in class 0 and {recalls[1]:.3f} in class 1."
    )
    return judge(evidence, _leads(means, "GMM-VRD"), means["GMM-VRD"] > majority)


def robust_on_noaa(results: Results, variant: str) -> Finding:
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
    if PLATEAU not in means.index:  # a user may search another grid
        return untested([f"a window of {PLATEAU} rows"])
    rises = means[PLATEAU] > means.iloc[0] + SMALL
    levels_off = (means.loc[PLATEAU:] - means[PLATEAU]).abs().max() < SMALL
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
    return judge(f"Mean accuracy {_listed(means)}.", (means.iloc[:-1] < means.iloc[-1]).all())


def part_matters(change: str, least: float, results: Results, variant: str) -> Finding:
    """Without the part, accuracy must surely fall, and by at least `least`."""
    if variant == "as run":
        return NOT_APPLICABLE
    effect, margin = results.mean_effects().loc[("GMM-VRD", change)]
    points = f"{100 * effect:+z.2f} ± {100 * margin:.2f}".replace("-", "−")
    evidence = f"{change}: {points} points of accuracy on the synthetic streams."
    return judge(evidence, effect + margin < 0, effect <= -least)


CLAIMS: dict[str, Rule] = {
    "GMM-VRD has the best accuracy overall": needing(STREAMS, best_mean),
    "It is best on five of the seven synthetic streams and two of the three real ones": needing(
        STREAMS, wins
    ),
    "It is significantly better than both rivals": needing(STREAMS, significant),
    "It degrades least at abrupt drifts": partial(degrades_least, ABRUPT),
    "It degrades least at virtual drifts": partial(degrades_least, VIRTUAL),
    "It is the most stable across streams": needing(STREAMS, most_stable),
    "It performs well on PAKDD": needing(["PAKDD"], good_on_pakdd),
    "On NOAA its rivals have deeper declines": needing(["NOAA"], robust_on_noaa),
    "IGMM-CD is more competitive under virtual than abrupt drift": igmmcd_suits_virtual,
    "IGMM-CD is best on ELEC": needing(["ELEC"], partial(best_on, "IGMM-CD", ["ELEC"])),
    "Dynse is best on SEA and SEARec": partial(best_on, "Dynse", ["SEA", "SEARec"]),
    "Larger windows help GMM-VRD, levelling off at 200 rows": window_converges,
    "More Gaussians hurt GMM-VRD, except on Sine2": components_overfit,
    "Larger batches hurt Dynse, which is more sensitive than GMM-VRD": dynse_needs_small_batches,
    "More Gaussians help IGMM-CD": igmmcd_needs_components,
    "Its accuracy owes to the virtual adaptation": partial(
        part_matters, "No virtual adaptation", SMALL
    ),
    "Its accuracy owes to retraining": partial(part_matters, "No retraining", SMALL),
    "Its accuracy owes to detecting when to retrain": partial(
        part_matters, "Timer for detector", SMALL
    ),
    "The kDN filter protects it from noise": partial(part_matters, "No noise filter", 0),
}


def judge_claims(results: Results) -> dict[str, dict[str, Finding]]:
    """Each claim's finding under each variant."""
    return judge_all(CLAIMS, results, VARIANTS)

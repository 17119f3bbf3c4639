import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from scipy import stats

from driftmix import paired_tests, plot_critical_difference, rank_test


def ranked_as_printed():
    """Ten streams with the mean ranks of the GMM-VRD paper's Table III."""
    rows = 7 * [[0.8, 0.6, 0.7]] + 2 * [[0.7, 0.6, 0.8]] + [[0.7, 0.8, 0.6]]
    return pd.DataFrame(rows, columns=["GMM-VRD", "IGMM-CD", "Dynse"])


def bars(test):
    lines = plot_critical_difference(test, Figure().subplots()).lines
    return [tuple(np.round(line.get_xdata(), 6)) for line in lines if line.get_gid() == "group"]


def test_the_printed_table():
    test = rank_test(ranked_as_printed())
    assert test.statistic == pytest.approx(11.4)
    assert test.p_value == pytest.approx(0.0033, abs=1e-4)
    assert test.critical_difference == pytest.approx(2.343 * np.sqrt(0.2), abs=1e-3)
    assert test.groups == [["GMM-VRD", "Dynse"], ["Dynse", "IGMM-CD"]]
    assert bars(test) == [(1.3, 1.9), (1.9, 2.8)]


def test_column_order_and_direction_change_nothing():
    scores = ranked_as_printed()
    errors = rank_test(1 - scores.iloc[:, ::-1], higher_is_better=False)
    assert errors.groups == rank_test(scores).groups
    assert bars(errors) == bars(rank_test(scores))


def test_the_level_decides_which_methods_are_joined():
    scores = pd.DataFrame([[3, 2, 1]] * 10, columns=list("abc"))  # neighbours have p = 0.065
    assert len(bars(rank_test(scores, alpha=0.05))) == 2
    assert bars(rank_test(scores, alpha=0.10)) == []


def test_nemenyis_p_values():
    pairwise = rank_test(pd.DataFrame([[3, 2, 1]] * 10, columns=list("abc"))).pairwise
    assert pairwise["a"].tolist() == pytest.approx([1.0, 0.065259803831, 2.3064402e-05], abs=1e-9)


@pytest.mark.parametrize("n_rows", [1, 8])
def test_methods_that_all_tie_have_a_p_value_of_one(n_rows):
    test = rank_test(pd.DataFrame(1.0, range(n_rows), list("ABC")))
    assert (test.statistic, test.p_value, test.groups) == (0, 1, [list("ABC")])


def test_no_pair_is_separated_when_friedman_finds_nothing():
    test = rank_test(pd.DataFrame(np.random.default_rng(145).random((10, 6))))
    assert test.pairwise.min(axis=None) < test.alpha < test.p_value
    assert test.groups == [test.ranks.index.tolist()]
    assert len(bars(test)) == 1


@pytest.mark.parametrize(
    ("n_rows", "names", "message"), [(0, "abc", "score"), (3, "ab", "three"), (3, "aab", "name")]
)
def test_tables_that_cannot_be_ranked(n_rows, names, message):
    with pytest.raises(ValueError, match=message):
        rank_test(pd.DataFrame(1.0, range(n_rows), list(names)))


@pytest.mark.parametrize("rows", [10, 20, 60])
@pytest.mark.parametrize("unit", [1e-2, 1e-17, 1e7 / 3, np.float32(0.01)])
def test_ties_depend_on_neither_units_nor_rounding(rows, unit):
    rng = np.random.default_rng(20)
    whole = rng.integers(70, 95, (rows, 1)) + rng.integers(-2, 4, (rows, 3))
    detour = rng.integers(1, 30, whole.shape)  # so that equal scores are rounded differently
    scaled = (whole - detour).astype(type(unit)) * unit + detour.astype(type(unit)) * unit
    exact, rounded = (pd.DataFrame(values, columns=list("ABC")) for values in (whole, scaled))
    tests = paired_tests(rounded)
    assert tests["p_value"][0] == pytest.approx(stats.wilcoxon(exact["A"] - exact["B"]).pvalue)
    assert tests["wins"][0] == (exact["A"] > exact["B"]).sum()
    assert rank_test(rounded).p_value == pytest.approx(stats.friedmanchisquare(*whole.T).pvalue)


def test_single_precision_ties_after_it_is_widened():
    rng = np.random.default_rng(0)
    per_cent = pd.DataFrame(rng.integers(70, 95, (20, 1)) + rng.integers(-2, 3, (20, 3)))
    widened = (per_cent / 100).astype("float32").astype(float)
    assert paired_tests(widened)["p_value"].tolist() == paired_tests(per_cent)["p_value"].tolist()

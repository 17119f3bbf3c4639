import numpy as np
import pandas as pd
import pytest
from scipy.stats import binomtest, norm
from sklearn.metrics import recall_score, roc_auc_score

from driftmix.app.reports.intervals import auc, by_class, calibration, share


def test_the_measures_are_scikit_learns_and_true_probabilities_are_calibrated():
    rng = np.random.default_rng(0)
    p = rng.random(2000).round(2)
    y, proba = pd.Series(rng.random(2000) < p), pd.DataFrame({False: 1 - p, True: p})
    expected = [recall_score(y, p > 0.5), recall_score(~y, p <= 0.5), roc_auc_score(y, p)]
    assert by_class(y, proba, np.arange(2000))["value"][3:].tolist() == pytest.approx(expected)
    curve = calibration(y, proba, np.arange(2000))
    assert curve["observed"].tolist() == pytest.approx(curve["probability"].tolist(), abs=0.08)


@pytest.mark.parametrize("n_hits", [0, 15, 20])
@pytest.mark.parametrize("copies", [1, 5])
def test_copies_do_not_narrow_wilsons_interval(n_hits, copies):
    groups = np.arange(20).repeat(copies)
    expected = binomtest(n_hits, 20).proportion_ci(method="wilson")
    assert share(groups < n_hits, groups)[1:] == pytest.approx(tuple(expected))


def test_the_interval_of_the_auc_covers_it_among_replicates():
    rng, groups = np.random.default_rng(0), np.arange(30).repeat(6)
    members, covered = groups % 2 == 0, []
    for _ in range(200):
        scores = members + 0.8 * rng.normal(size=30)[groups] + 0.6 * rng.normal(size=180)
        _, low, high = auc(members, scores, groups)
        covered.append(low < norm.cdf(0.5**0.5) < high)
    assert 0.92 < np.mean(covered) < 1

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.datasets import load_iris
from sklearn.metrics import adjusted_rand_score
from sklearn.mixture import GaussianMixture
from sklearn.preprocessing import scale
from sklearn.utils.estimator_checks import parametrize_with_checks

from driftmix import ContaminatedDA, ContaminatedMixture
from driftmix.selection.fitting import NAMES
from tests.selection import naive

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")

y = np.arange(300) % 3
CLEAN = np.random.default_rng(0).normal(size=(300, 3)) + 6 * np.eye(3)[y]


def with_outliers(n, reach):
    return np.vstack([CLEAN, np.random.default_rng(1).uniform(-reach, reach, (n, 3))])


def fitted(rows, *arguments, **options):
    return ContaminatedMixture(3, *arguments, random_state=0, **options).fit(rows)


def agreement(labels):
    return adjusted_rand_score(y, labels[: len(y)])


X = with_outliers(30, 20)


@parametrize_with_checks([ContaminatedMixture()])
def test_scikit_learn(estimator, check):
    check(estimator)


def test_every_iteration_equals_the_plain_version(monkeypatch):
    guess = np.r_[y, np.full(30, -1)]
    monkeypatch.setattr("driftmix.selection.clustering.guess_clusters", lambda *_: [guess])
    model = fitted(X, "VVV", contaminated=True, tol=0, max_iter=6)
    clusters, path = naive.cluster(X, guess, 6)
    assert_allclose(model.log_likelihood_path_, path, rtol=1e-11)
    for name in ["prior", "mean", "covariance", "alpha", "eta"]:
        found = getattr(model, f"{name}_" if name in ("alpha", "eta") else f"{name}s_")
        assert_allclose(found, [getattr(c, name) for c in clusters], rtol=1e-8)
    joint = naive.log_joint(X, clusters)
    density = np.logaddexp.reduce(joint, axis=1)
    assert_allclose(model.score_samples(X), density)
    assert_allclose(model.predict_proba(X), np.exp(joint - density[:, None]), atol=1e-9)
    assert model.bic_ == pytest.approx(2 * path[-1] - (2 + 9 + 18 + 6) * np.log(330))


def test_one_cluster_is_one_class():
    options = {"covariance": "VVV", "tol": 1e-10, "max_eta": 1000}
    rows = np.vstack([CLEAN[y == 0], X[300:]])
    model = ContaminatedMixture(1, **options).fit(rows)
    labelled = ContaminatedDA(**options).fit(rows, np.zeros(len(rows)))
    assert model.bic_ == pytest.approx(labelled.bic_)


@pytest.mark.parametrize("name", NAMES)
def test_every_model_finds_the_clusters_and_never_loses_likelihood(name):
    model = fitted(X, name)
    assert agreement(model.labels_) > 0.95
    assert np.diff(model.log_likelihood_path_).min() > -1e-8


@pytest.mark.parametrize(("n", "reach"), [(15, 60), (60, 300), (5, 1e4)])
def test_outliers_that_capture_a_gaussian_mixture_are_flagged(n, reach):
    rows = with_outliers(n, reach)
    model = fitted(rows)
    assert agreement(GaussianMixture(3, n_init=5, random_state=0).fit_predict(rows)) < 0.7
    assert agreement(model.labels_) > 0.97
    flagged = model.contamination_proba(rows) > 0.5
    assert flagged[300:].mean() > 0.9 and flagged[:300].mean() < 0.02


def test_scattered_outliers_take_no_cluster_from_two_that_are_near():
    rows, species = load_iris(return_X_y=True)
    rows = np.vstack([scale(rows), np.random.default_rng(0).uniform(-6, 6, (17, 4))])
    assert adjusted_rand_score(species, fitted(rows, ["VEV", "VVV"]).labels_[:150]) > 0.85


def test_clean_rows_are_not_flagged():
    assert np.mean(fitted(CLEAN).contamination_proba(CLEAN) > 0.5) < 0.03


@pytest.mark.parametrize("code", [9999, 1e90])
def test_codes_for_missing_values_are_set_aside(code):
    rows = np.vstack([CLEAN, np.full((10, 3), code)])
    model = fitted(rows)
    assert_array_equal(model.set_aside_, np.arange(310) >= 300)
    assert model.bic_ == pytest.approx(fitted(CLEAN).bic_, abs=0.5)
    assert (model.contamination_proba(rows[300:]) == 1).all()


WIDE = np.c_[CLEAN, np.random.default_rng(2).normal(size=(300, 7))]


@pytest.mark.parametrize(("code", "n"), [(-999, 9), (-999, 45), (99, 24)])
@pytest.mark.parametrize("clean", [CLEAN, WIDE], ids=["narrow", "wide"])
def test_rows_with_a_code_in_one_column_take_no_cluster(clean, code, n):
    rows, coded = clean.copy(), np.arange(300) < n
    rows[coded, 0] = code
    model = fitted(rows, ["EII", "EEE", "VEE"])
    assert_array_equal(model.set_aside_, coded)
    assert adjusted_rand_score(y[n:], model.labels_[n:]) > 0.97
    assert (model.contamination_proba(rows[coded]) > 0.99).all()


@pytest.mark.parametrize("n", [3, 8])
def test_a_tiny_distant_group_takes_no_cluster(n):
    rows = np.vstack([WIDE, WIDE[:n] + 1000])
    model = fitted(rows, ["EII", "EEE", "VEE"])
    assert agreement(model.labels_) > 0.97
    assert (model.contamination_proba(rows[300:]) > 0.99).all()


def test_rounded_values_and_rare_indicators_are_no_codes():
    rows = np.c_[np.vstack([CLEAN, CLEAN[y == 0][:30] + 500]).round(), np.arange(330) % 20 == 0]
    assert not ContaminatedMixture(4, "EII", random_state=0).fit(rows).set_aside_.any()


def test_a_small_distant_cluster_is_no_outlier():
    rows = np.vstack([CLEAN[y < 2], CLEAN[y == 2][:12] + 500])
    model = fitted(rows)
    assert not model.set_aside_.any()
    assert adjusted_rand_score(np.r_[y[y < 2], [2] * 12], model.labels_) > 0.97


@pytest.mark.parametrize(("k", "p", "n_bad"), [(1, 2, 15), (1, 20, 75), (3, 5, 45), (3, 20, 75)])
def test_a_tight_clump_is_flagged_unless_a_cluster_is_left_for_it(k, p, n_bad):
    rows, labels = np.random.default_rng(p).normal(size=(300, p)), y % k
    rows[:, 0] += 7 * labels
    rows[:n_bad] = 0.2 * np.random.default_rng(0).normal(size=(n_bad, p)) + 10 * np.eye(p)[1]
    labels[:n_bad] = k
    model, asked = (
        ContaminatedMixture(size, ["EII", "VII", "EEE"], random_state=0).fit(rows)
        for size in (k, k + 1)
    )
    flagged = model.contamination_proba(rows) > 0.5
    assert flagged[:n_bad].all() and flagged[n_bad:].mean() < 0.02
    assert adjusted_rand_score(labels[n_bad:], model.labels_[n_bad:]) > 0.95
    assert adjusted_rand_score(labels, asked.labels_) > 0.95 and not asked.set_aside_.any()
    assert asked.bic_ > model.bic_


def test_a_large_tight_cluster_is_no_collapse():
    assert agreement(fitted(np.where(y[:, None] == 0, 1e-4 * CLEAN - 5, CLEAN)).labels_) > 0.97


def test_bic_finds_the_number_of_clusters():
    scores = [ContaminatedMixture(k, random_state=0).fit(X).bic_ for k in range(1, 6)]
    assert np.argmax(scores) + 1 == 3


def test_long_parallel_clusters():
    rows = np.random.default_rng(0).normal(size=(300, 2)) * [10, 0.3] + np.outer(y, [0, 2])
    assert agreement(fitted(rows @ [[1, 1], [-1, 1]]).labels_) > 0.97


@pytest.mark.parametrize("name", ["EEI", "VEI", "EVI", "VVI", "EEE", "VEE", "EVV", "VVV"])
def test_units_change_nothing(name):
    other = X * [1e-6, -1, 1e5] + [0, 1000, 7]
    expected = fitted(X, name).predict_proba(X)
    assert_allclose(fitted(other, name).predict_proba(other), expected, atol=1e-6)


@pytest.mark.parametrize(("n", "jitter"), [(40, 0), (10, 1e-5)])
def test_a_spare_cluster_does_not_collapse_onto_repeats(n, jitter):
    repeats = [9, 3, 3] + jitter * np.random.default_rng(0).normal(size=(n, 3))
    model = ContaminatedMixture(4, random_state=0).fit(np.vstack([CLEAN, repeats]))
    assert np.linalg.eigvalsh(model.covariances_).min() > 0.05


def test_repeats_that_leave_no_fit_are_set_aside():
    with pytest.warns(UserWarning, match="150 repeats"):
        model = fitted(np.vstack([CLEAN, np.tile(CLEAN[0], (150, 1))]))
    assert agreement(model.labels_) > 0.97 and model.set_aside_.sum() == 150


def test_redundant_columns_are_ignored():
    model = fitted(np.c_[X, np.ones(330), X[:, 0]])
    assert model.used_features_.tolist() == [True] * 3 + [False] * 2
    assert_allclose(model.means_[:, 3], 1)
    assert agreement(model.labels_) > 0.97


def test_columns_are_checked_by_name():
    frame = pd.DataFrame(X, columns=[1100, 1102, "c"])
    model = fitted(frame, "EEI")
    for method in ["predict", "predict_proba", "score_samples", "contamination_proba"]:
        with pytest.raises(ValueError, match="feature names"):
            getattr(model, method)(frame.iloc[:, ::-1])


@pytest.mark.parametrize(
    ("rows", "options", "message"),
    [
        (X[:5], {}, "n_samples=5.*fewer clusters"),
        (np.ones((20, 2)), {}, "Too few rows of X differ"),
        (np.eye(2)[np.arange(40) % 2], {}, "fewer\\s+clusters"),
        (X[:12], {"covariance": "VVV"}, 'covariance="auto"'),
        (X, {"covariance": "XYZ"}, "covariance must be one of"),
        (X, {"n_init": 0}, "n_init"),
        (X, {"max_eta": 2}, "max_eta must be a number from 4"),
    ],
)
def test_bad_input_is_explained(rows, options, message):
    with pytest.raises(ValueError, match=message):
        fitted(rows, **options)

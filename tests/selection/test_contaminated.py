import joblib
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics import roc_auc_score
from sklearn.utils.estimator_checks import parametrize_with_checks

from driftmix import ContaminatedDA, ContaminatedDesign
from driftmix.selection.fitting import NAMES
from tests.selection import naive

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")

DESIGN = ContaminatedDesign("MD", "SCBSNSV", n_classes=3, n_features=4)
X, y, bad = DESIGN.draw(240, 0)
X_new, y_new, _ = DESIGN.draw(500, 1)


@parametrize_with_checks([ContaminatedDA(tol=1e-2)])
def test_scikit_learn(estimator, check):
    check(estimator)


@pytest.mark.parametrize("short", [26, 27, 37, 50, 51])
def test_a_class_with_few_more_rows_than_variables_equals_the_plain_version(short):
    X, y, _ = ContaminatedDesign(n_features=25).draw(400, short)
    rows = np.r_[np.flatnonzero(y == 0), np.flatnonzero(y == 1)[:short]]
    model = ContaminatedDA("VVV", contaminated=True, n_starts=1, tol=0, max_iter=8).fit(
        X[rows], y[rows]
    )
    classes, path = naive.ecm(X[rows], y[rows], tol=0, max_iter=8)
    assert_allclose(model.log_likelihood_path_, path, rtol=1e-11)
    assert_allclose(model.means_, [c.mean for c in classes], atol=1e-8)
    assert_allclose(model.covariances_, [c.covariance for c in classes], atol=1e-8)


@pytest.mark.parametrize("p", [4, 19, 37])
def test_every_iteration_equals_the_plain_version(p):
    X, y, _ = ContaminatedDesign(n_features=p).draw(2300, p)
    model = ContaminatedDA("VVV", contaminated=True, n_starts=1, tol=0, max_iter=5).fit(X, y)
    classes, path = naive.ecm(X, y, tol=0, max_iter=5)
    assert_allclose(model.log_likelihood_path_, path, rtol=1e-12)
    assert_allclose(model.covariances_, [c.covariance for c in classes], atol=1e-10)
    assert_allclose(model.eta_, [c.eta for c in classes])


@given(st.integers(0, 999), st.sampled_from(NAMES), st.booleans())
def test_the_likelihood_never_falls(seed, name, semi_supervised):
    rng = np.random.default_rng(seed)
    rows = rng.standard_t(3, (90, 3)) @ rng.normal(size=(3, 3))
    unlabelled = rows[60:] if semi_supervised else None
    model = ContaminatedDA(name, contaminated=True, tol=1e-9, max_iter=60).fit(
        rows[:60], np.arange(60) % 3, unlabelled
    )
    assert np.diff(model.log_likelihood_path_).min() > -1e-8


@pytest.mark.parametrize("name", NAMES)
def test_the_order_of_rows_and_classes_changes_nothing(name):
    order, names = np.random.default_rng(0).permutation(len(y)), np.array([7, -1, 3])
    first, second = (
        ContaminatedDA(name).fit(X, y),
        ContaminatedDA(name).fit(X[order], names[y[order]]),
    )
    assert second.log_likelihood_ == pytest.approx(first.log_likelihood_, abs=1e-8)
    assert_allclose(second.eta_[[2, 0, 1]], first.eta_)
    assert_array_equal(second.predict(X_new), names[first.predict(X_new)])


def test_the_plain_normal_model_is_a_special_case():
    model = ContaminatedDA("VVV", contaminated=False).fit(X, y)
    blocks = [X[y == g] for g in range(3)]
    normals = [stats.multivariate_normal(b.mean(axis=0), np.cov(b.T, bias=True)) for b in blocks]
    terms = [n.logpdf(b) + np.log(len(b) / len(X)) for n, b in zip(normals, blocks, strict=True)]
    assert model.log_likelihood_ == pytest.approx(np.concatenate(terms).sum())
    assert model.n_parameters_ == 2 + 12 + 30
    assert not model.contamination_proba(X).any()


def test_bic_finds_the_model_and_whether_it_is_contaminated():
    model = ContaminatedDA(contaminated="auto").fit(X_new, y_new)
    assert (model.covariance_model_, len(model.candidates_)) == ("EEE", 28)
    assert model.bic_ == model.candidates_["bic"].max()
    assert (model.alpha_ < 0.95).all()
    assert (ContaminatedDA(contaminated="auto").fit(X[~bad], y[~bad]).alpha_ == 1).all()
    chosen = ContaminatedDA(["VVV", "EEI"], criterion="aic").fit(X, y)
    assert chosen.covariance_model_ == "VVV"


def test_bounds_and_a_fixed_alpha():
    free, fixed = ContaminatedDA("VVV").fit(X, y), ContaminatedDA("VVV", alpha=0.7).fit(X, y)
    assert_array_equal(fixed.alpha_, 0.7)
    assert fixed.n_parameters_ == free.n_parameters_ - 3
    bounded = ContaminatedDA("VVV", min_alpha=0.95, max_eta=5).fit(X, y)
    assert_allclose([bounded.alpha_, bounded.eta_], [[0.95] * 3, [5] * 3])


def test_bad_rows_are_flagged():
    model = ContaminatedDA().fit(X, y)
    assert roc_auc_score(bad, model.contamination_proba(X, y)) > 0.95
    with pytest.raises(ValueError, match="label 9 is not among"):
        model.contamination_proba(X[:1], [9])


@pytest.mark.parametrize(("n", "p", "k"), [(60, 1, 2), (200, 4, 2), (180, 5, 6), (30, 100, 2)])
def test_clean_rows_are_clean_and_far_ones_are_bad(n, p, k):
    rng, labels = np.random.default_rng(0), np.arange(2 * n) % k
    rows = rng.normal(size=(2 * n, p)) + rng.normal(size=(2 * n, 1)) + 4 * labels[:, None]
    model = ContaminatedDA().fit(rows[:n], labels[:n])
    assert (model.contamination_proba(rows, labels) > 0.5).mean() <= 0.04
    assert (model.contamination_proba(rng.normal(-14, 4, (50, p))) > 0.5).mean() > 0.9


def test_bad_rows_are_found_among_more_variables_than_rows():
    rows, labels = np.random.default_rng(0).normal(size=(40, 100)), np.arange(40) % 2
    rows[:4] *= 4
    flagged = ContaminatedDA().fit(rows, labels).contamination_proba(rows, labels) > 0.5
    assert np.flatnonzero(flagged).tolist() == [0, 1, 2, 3]


def test_typicality_holds_replicates_out_together():
    rng, groups = np.random.default_rng(0), np.arange(360) // 3
    rows = rng.normal(size=(120, 4))[groups] + 0.02 * rng.normal(size=(360, 4))
    model = ContaminatedDA("EII").fit(rows, groups % 2, groups=groups)
    assert (model.typicality(rng.normal(size=(300, 4))) <= 0.05).mean() < 0.1


def test_a_very_distant_row_gets_an_answer_of_its_own():
    model = ContaminatedDA("VVV").fit(X, y)
    far = np.full((1, 4), 1e90)
    proba = model.predict_proba(np.vstack([X[y == 0][:1], far, X[y == 1][:1], far]))
    assert_allclose(proba.sum(axis=1), 1)
    assert_allclose(proba[1], proba[3])
    assert model.contamination_proba(far) == 1


@pytest.mark.parametrize(
    "spoil",
    [
        lambda X: np.c_[X, np.full(len(X), 0.1)],
        lambda X: np.c_[X, X[:, 1]],
        lambda X: np.c_[X, 100 - X.sum(axis=1)],
    ],
    ids=["constant", "duplicate", "sums to 100"],
)
def test_auto_ignores_a_redundant_column(spoil):
    model = ContaminatedDA().fit(spoil(X), y)
    assert model.used_features_.tolist() == [True] * 4 + [False]
    assert model.covariances_.shape == (3, 5, 5)
    assert_allclose(
        model.predict_proba(spoil(X_new)), ContaminatedDA().fit(X, y).predict_proba(X_new)
    )


def test_auto_with_more_variables_than_rows():
    rng, labels = np.random.default_rng(0), np.arange(110) % 2
    rows = rng.normal(size=(110, 2000)) + 0.7 * labels[:, None]
    assert ContaminatedDA().fit(rows[:10], labels[:10]).score(rows[10:], labels[10:]) > 0.9


@pytest.mark.parametrize("size", [1, 2, 3])
def test_auto_with_a_tiny_class(size):
    keep = np.r_[np.flatnonzero(y < 2), np.flatnonzero((y == 2) & ~bad)[:size]]
    model = ContaminatedDA().fit(X[keep], y[keep])
    assert model.score(X_new[y_new < 2], y_new[y_new < 2]) > 0.9
    assert 2 in model.predict(X_new)


@pytest.mark.parametrize(
    ("name", "rows", "cause"),
    [
        ("VVV", lambda: X[y == 1][:4], "only 4 rows for 4 variables"),
        ("EVE", lambda: X[y == 1][:4], "only 4 rows for 4 variables"),
        ("VVV", lambda: np.outer(np.arange(30), [1, 2, 3, 4]), "repeat or combine"),
        ("VVI", lambda: X[y == 1] * [1, 0, 1, 1], "column 1"),
        ("VII", lambda: X[:1], "do not differ"),
    ],
)
def test_a_named_model_that_cannot_be_fitted_names_the_class(name, rows, cause):
    model = ContaminatedDA(name).fit(X, y)
    before, labels = joblib.hash(model), ["a"] * sum(y == 0) + ["b"] * len(rows())
    with pytest.raises(ValueError, match=f"class 'b' is singular: .*{cause}.*covariance=\"auto\""):
        model.fit(np.vstack([X[y == 0], rows()]), labels)
    assert joblib.hash(model) == before


def test_unlabelled_rows_must_have_the_same_columns():
    frame = pd.DataFrame(X, columns=list("abcd"))
    with pytest.raises(ValueError, match="feature names"):
        ContaminatedDA().fit(frame, y, X_unlabelled=frame[list("dcba")])


def test_stopping_early_warns():
    with pytest.warns(ConvergenceWarning, match="raise max_iter"):
        assert not ContaminatedDA("VVV", max_iter=2).fit(X, y).converged_


def test_flags_that_are_mostly_zero_do_not_pass_for_contamination():
    rng, labels = np.random.default_rng(3), np.arange(400) % 2
    rows = np.c_[rng.normal(size=(400, 2)) + 1.5 * labels[:, None], rng.random((400, 4)) < 0.1]
    with pytest.warns(UserWarning, match="Column . .* equal values"):
        model = ContaminatedDA().fit(rows[:200], labels[:200])
    assert model.score(rows[200:], labels[200:]) > 0.83


def test_a_column_that_is_constant_within_classes_does_not_force_a_spherical_model():
    with pytest.warns(UserWarning, match=r"Columns \[4\]"):
        model = ContaminatedDA(["EII", "EEE"]).fit(np.c_[X, y == 0], y)
    assert model.covariance_model_ == "EEE"


def test_class_weights_find_a_class_of_3_percent():
    labels = (np.arange(2000) % 100 < 3).astype(int)
    rows = np.random.default_rng(0).normal(size=(2000, 4)) + 0.6 * labels[:, None]
    plain, balanced, tripled = (
        ContaminatedDA("EEI", class_weight=weight).fit(rows[:1000], labels[:1000])
        for weight in [None, "balanced", {1: 3}]
    )
    rows, rare = rows[1000:], labels[1000:] == 1
    assert plain.predict(rows[rare]).sum() <= 3
    assert balanced.predict(rows[rare]).sum() >= 18
    assert balanced.predict(rows[~rare]).mean() < 0.35
    weighted = plain.predict_proba(rows) * [1, 3]
    assert_allclose(tripled.predict_proba(rows), weighted / weighted.sum(axis=1, keepdims=True))
    assert_array_equal(balanced.contamination_proba(rows), plain.contamination_proba(rows))
    with pytest.raises(ValueError, match=r"class_weight names \['rare'\]"):
        ContaminatedDA(class_weight={"rare": 2}).fit(X, y)


@pytest.mark.parametrize("correlation", [0, 0.3])
def test_giving_up_on_hopeless_models_changes_no_answer(correlation, monkeypatch):
    rng, labels = np.random.default_rng(0), np.arange(600) % 6
    rows = rng.normal(size=(600, 8)) @ (np.eye(8) + correlation) + labels[:, None]
    full = ContaminatedDA(max_iter=200).fit(rows, labels)
    monkeypatch.setattr("driftmix.selection.contaminated_base.LARGE", 0)
    quick = ContaminatedDA(max_iter=200).fit(rows, labels)
    assert_array_equal(quick.predict_proba(rows), full.predict_proba(rows))
    assert (quick.candidates_["bic"] < full.candidates_["bic"]).any()

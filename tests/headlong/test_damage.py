"""HeadlongDA on tables with gaps, bad cells, bad rows, wrong labels and odd shapes."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import cdist
from sklearn.datasets import load_wine, make_circles

from driftmix import HeadlongDA, headlong_search, load, save
from driftmix.headlong.bic import SharedFlagBIC
from driftmix.headlong.cells import Mender
from driftmix.headlong.kernel_ridge import RIDGES, SLOPE, fit_kernel


def spectra(n, seed):
    """Smooth curves whose baseline varies far more than the peak that tells the classes apart."""
    rng, grid, y = np.random.default_rng(seed), np.linspace(0, 1, 80), np.arange(n) % 3
    peaks = np.exp(-(((grid - np.linspace(0.1, 0.9, 7)[:, None]) / 0.15) ** 2))
    heights = rng.normal(size=(n, 7)) * [1, 1, 1, 0.03, 1, 1, 1] + np.outer(0.2 * y, np.eye(7)[3])
    return heights @ peaks + rng.normal(size=(n, 1)) + 1e-3 * rng.normal(size=(n, 80)), y


def damaged(X, kind, seed):
    rng = np.random.default_rng(seed)
    hit = rng.random(X.shape) < {"gaps": 0.05, "spikes": 0.01}[kind]
    spikes = X + 10 * X.std(axis=0) * rng.choice([-1, 1], X.shape)
    return np.where(hit, np.nan if kind == "gaps" else spikes, X), hit


@pytest.mark.parametrize(("n", "p"), [(40, 6), (12, 30)])
@pytest.mark.parametrize("n_gaps", [1, 5, 20])
def test_a_mend_is_the_conditional_mean_with_and_without_the_row(n, p, n_gaps):
    X = np.random.default_rng(0).normal(size=(n, p)).cumsum(axis=1)
    mender = Mender.fit(X, np.arange(n) % 2)[0]
    Z, gaps = (X - mender.centres) / mender.scales, np.arange(p) < min(n_gaps, p - 1)
    holed = X.copy()
    holed[0, gaps] = np.nan

    def plain(scatter):
        S = scatter / n + mender.ridge * np.eye(p)
        z = S[gaps][:, ~gaps] @ np.linalg.solve(S[~gaps][:, ~gaps], Z[0, ~gaps])
        return mender.centres[gaps] + mender.scales[gaps] * z

    assert_allclose(mender.mend(holed[:1])[0][0, gaps], plain(Z.T @ Z), atol=1e-7)
    left_out = Z.T @ Z - n / (n - 1) * np.outer(Z[0], Z[0])
    assert_allclose(
        mender._mend(holed, Z, np.zeros(X.shape, bool))[0][0, gaps], plain(left_out), atol=1e-7
    )


@given(st.integers(0, 999))
def test_the_kernel_equals_plain_kernel_ridge(seed):
    Z, codes, rows = (
        np.random.default_rng(seed).normal(size=(30, 6)),
        np.arange(30) % 3,
        np.arange(30),
    )
    model, held_out = fit_kernel(Z, codes, rows, [(rows[:20], rows[20:])])
    distances = cdist(Z / Z.std(axis=0), Z / Z.std(axis=0), "sqeuclidean")
    K, Y = np.exp(-2 * distances / distances.mean()), SLOPE * np.eye(3)[codes]

    def plain(n, ridge):
        system = np.block([[K[:n, :n] + ridge * np.eye(n), np.ones((n, 1))], [np.ones(n), 0]])
        return np.c_[K[:, :n], np.ones(30)] @ np.linalg.solve(system, np.r_[Y[:n], [[0, 0, 0]]])

    ridge = min(RIDGES, key=lambda ridge: ((plain(20, ridge) - Y)[20:] ** 2).sum())
    assert_allclose(held_out, plain(20, ridge)[20:], atol=1e-3)
    assert_allclose(model.scores(Z), plain(30, ridge), atol=1e-3)


@pytest.mark.parametrize(("curved", "expected"), [(False, 300), (True, 325)])
def test_only_curved_boundaries_get_more_landmarks(curved, expected):
    X = np.random.default_rng(0).uniform(-1, 1, (1300, 8))
    y = np.arange(1300) % 2
    X[:, 0] = np.abs(X[:, 0]) * np.sign(X[:, 1]) * (2 * y - 1) if curved else X[:, 0] + y
    [kernel] = HeadlongDA().fit(X, y)._fitted.kernels
    assert len(kernel.landmarks) == expected


@pytest.mark.parametrize("kind", ["gaps", "spikes"])
def test_damaged_spectra_cost_little(kind):
    (X, y), (X_new, y_new) = spectra(150, 0), spectra(600, 1)
    (rows, hit), (new, new_hit) = damaged(X, kind, 0), damaged(X_new, kind, 1)
    clean, model = HeadlongDA().fit(X, y), HeadlongDA().fit(rows, y)
    assert clean.score(X_new, y_new) > 0.97
    assert model.score(new, y_new) > clean.score(X_new, y_new) - 0.03
    assert not clean.bad_cells_.any()
    assert_array_equal(model.bad_cells_, hit & (kind == "spikes"))
    mended, found = model.mend(new)
    assert np.mean((found == (new_hit & (kind == "spikes"))).all(axis=1)) > 0.99
    assert np.median(np.abs(mended - X_new)[new_hit]) < 0.01


def test_a_bad_cell_a_bad_row_and_a_wrong_label_are_told_apart():
    X, y = load_wine(return_X_y=True)
    cells, rows, labels = [5, 70, 140], [20, 90, 160], [30, 100, 170]
    X[cells, [0, 4, 9]] += 10 * X.std(axis=0)[[0, 4, 9]]
    X[rows] += 4 * X.std(axis=0) * np.random.default_rng(0).normal(size=(3, 13))
    y[labels] = (y[labels] + 1) % 3
    model = HeadlongDA().fit(X, y)
    found = np.c_[model.bad_cells_.any(axis=1), model.contaminated_, model.mislabelled_]
    assert found[cells].tolist() == [[True, False, False]] * 3
    assert found[rows, 1:].tolist() == [[True, False]] * 3
    assert found[labels].tolist() == [[False, False, True]] * 3
    assert np.delete(found, cells + rows + labels, axis=0).any(axis=1).mean() < 0.03


def test_classes_of_any_shape():
    X, y = make_circles(900, noise=0.08, factor=0.5, random_state=0)
    X = np.c_[X, np.random.default_rng(0).normal(size=(900, 2))]
    model = HeadlongDA().fit(X[:300], y[:300])
    assert model.score(X[300:], y[300:]) > 0.95
    assert model.contaminated_.mean() < 0.03


def test_an_empty_column_and_an_empty_row():
    X, y = load_wine(return_X_y=True)
    X[:, 1] = X[7] = np.nan
    model = HeadlongDA().fit(X, y)
    assert 1 not in model.selected_ and model.score(X, y) > 0.97
    assert np.isfinite(model.predict_proba(X)).all()
    assert model.selected_model_.score(model.transform(X), y) > 0.95
    assert HeadlongDA("validation").fit(X[::2], y[::2], X_val=X[1::2], y_val=y[1::2]).selected_


def test_class_weights_find_a_rare_class():
    rng, y = np.random.default_rng(0), np.where(np.arange(3000) % 33 == 0, "ill", "well")
    X = rng.normal(size=(3000, 10)) + np.outer(y == "ill", np.arange(10) < 2)
    recalls = [
        np.mean(HeadlongDA(class_weight=w).fit(X[:1000], y[:1000]).predict(X[1023::33]) == "ill")
        for w in [None, "balanced", {"ill": 32}]
    ]
    assert recalls[0] < 0.2 and min(recalls[1:]) > 0.6
    with pytest.raises(ValueError, match="the classes are"):
        HeadlongDA(class_weight={"sick": 2}).fit(X[:200], y[:200])


@pytest.mark.parametrize("allowed", [0.5, 3])
@pytest.mark.parametrize(("n", "p"), [(200, 100), (40, 500)])
def test_noise_enters_as_often_as_allowed(allowed, n, p):
    rng, codes = np.random.default_rng(0), np.arange(n) % 2
    tables = (rng.normal(size=(n, p)) for _ in range(150))
    paths = (headlong_search(SharedFlagBIC(Z, codes, None, allowed), range(p)).path for Z in tables)
    assert 0.6 * allowed < np.mean([(path["gain"] > 0).sum() for path in paths]) < 1.3 * allowed


def test_reaching_the_cap_is_reported():
    X, y = load_wine(return_X_y=True, as_frame=True)
    assert HeadlongDA(max_features=2).fit(X, y).reached_max_features_
    assert not HeadlongDA().fit(X, y).reached_max_features_


def test_groups_keep_variables_that_help_only_together():
    X, y = spectra(45, 0)
    groups = np.arange(45).repeat(3)
    rows = X[groups] + 1e-3 * np.random.default_rng(1).normal(size=(135, 80))
    model = HeadlongDA(predict_from="selected").fit(pd.DataFrame(rows), y[groups], groups)
    assert model.score(pd.DataFrame(spectra(300, 2)[0]), np.arange(300) % 3) > 0.8


def with_marker(n, seed):
    """A quarter of the rows are positive, and only the first variable shows it."""
    y = (np.arange(n) % 4 == 0).astype(int)
    return np.random.default_rng(seed).normal(size=(n, 8)) + np.outer(20 * y, np.eye(8)[0]), y


@pytest.mark.parametrize("source", ["all", "selected"])
def test_a_marker_beyond_all_experience_counts_and_a_missing_one_gives_doubt(source):
    model, (X, _) = HeadlongDA(predict_from=source).fit(*with_marker(200, 0)), with_marker(20, 1)
    X[:, 0] = 150
    assert model.predict(X).all() and model.mend(X)[1][:, 0].all()
    X[:, 0] = np.nan
    assert model.predict_proba(X).max() < 0.9


def test_far_values_that_keep_to_one_class_are_not_mended():
    X, y = with_marker(400, 0)
    X[:32:4, :2] += [-20, 20]
    model = HeadlongDA().fit(X, y)
    assert not model.bad_cells_.any()
    assert model.predict(X[1:4] + 20 * np.eye(8)[1]).all()


def test_a_spike_within_the_range_of_the_spectra_is_found():
    X, y = spectra(150, 0)
    hit = np.random.default_rng(0).random(X.shape) < 0.01
    model = HeadlongDA().fit(X + hit * X.std(axis=0), y)
    assert np.mean(model.bad_cells_[hit]) > 0.9 and np.mean(model.bad_cells_[~hit]) < 0.002
    assert model.score(*spectra(300, 1)) > 0.95


def test_rows_of_any_class_that_are_shifted_together_are_a_batch():
    X, y = with_marker(300, 0)
    X[:, 0], X[:15] = X[:, 0] - 17 * y, X[:15] - np.outer(17 * y[:15], np.eye(8)[0]) + 3.5
    model = HeadlongDA().fit(X, y)
    assert model.batches_[:15].mean() > 0.7 and not model.batches_[15:].any()
    assert model.contaminated_[:15].mean() < 0.3


def test_a_new_sample_is_not_bad_for_lacking_replicates():
    rng, groups = np.random.default_rng(0), np.arange(200) // 5
    X = rng.normal(size=(40, 50))[groups] + 0.2 * rng.normal(size=(200, 50))
    model = HeadlongDA().fit(X, groups % 2, groups)
    assert np.mean(model.contamination_proba(rng.normal(size=(200, 50))) > 0.5) < 0.03


def wide(n, freedom, seed):
    y = np.arange(n) % 2
    X = np.random.default_rng(seed).standard_t(freedom, size=(n, 1000))
    X[:, :20] += 2 * y[:, None]
    return X, y


def test_long_tails_are_no_bad_cells_but_one_beyond_them_is(tmp_path):
    model, (new, _) = HeadlongDA().fit(*wide(100, 4, 0)), wide(200, 4, 1)
    assert model.bad_cells_.any(axis=1).mean() <= 0.05
    new[0, 500] = 60
    save(model, tmp_path / "model.driftmix")
    mended, found = load(tmp_path / "model.driftmix").mend(new)
    assert found[0, 500] and found.any(axis=1).mean() < 0.1
    assert_array_equal(mended != new, found)


@pytest.mark.parametrize(("freedom", "step"), [(4, 101), (100, 101), (100, 10**6)])
def test_spikes_in_a_wide_table_are_reported_if_its_tails_do_not_explain_them(freedom, step):
    X, y = wide(100, freedom, 0)
    hit = (np.arange(X.size) % step == 50).reshape(X.shape)
    assert HeadlongDA().fit(X + 12 * hit * X.std(axis=0), y).bad_cells_[hit].mean() > 0.95

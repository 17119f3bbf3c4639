"""The p-value for "it comes from a known class", and batches."""

from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import cdist
from sklearn.datasets import load_iris

from driftmix import ContaminatedDA, ContaminatedMixture, HeadlongDA, load, save
from driftmix.selection.typicality import Typicality, _Neighbourhood, p_values

MODELS = [
    HeadlongDA(),
    HeadlongDA(predict_from="selected"),
    ContaminatedDA("EEE"),
    ContaminatedMixture(2, "EEE", random_state=0),
]


def classes(n, d=4, seed=0):
    y = np.arange(n) % 2
    return np.random.default_rng(seed).normal(size=(n, d)) + 5 * np.outer(y, np.arange(d) < 2), y


def test_the_measures_are_whitened_distances_to_the_nearest_rows():
    (X, y), new = classes(60), classes(5, seed=1)[0]
    residuals = X - np.array([X[y == g].mean(axis=0) for g in (0, 1)])[y]
    covariance, expected = np.cov(residuals.T, bias=True), []
    for shrinkage in 0.01, 0.9:
        shrunk = (1 - shrinkage) * covariance + shrinkage * np.diag(np.diag(covariance))
        own, theirs = (cdist(A, X, "mahalanobis", VI=np.linalg.inv(shrunk)) ** 2 for A in (X, new))
        reaches = np.sort(own)[:, 1:6].mean(axis=1)
        floor = 0.05 * np.median(reaches) + 1e-6 * own.max()
        neighbours = np.log(reaches + floor)[np.argsort(theirs)[:, :5]].mean(axis=1)
        expected.append(np.log(theirs.min(axis=1) + floor))
        expected.append(np.log(np.sort(theirs)[:, :5].mean(axis=1) + floor) - neighbours)
    assert_allclose(_Neighbourhood(X, y, np.arange(60)).measure(new), np.transpose(expected))


@pytest.mark.parametrize("model", MODELS, ids=repr)
def test_known_rows_get_even_p_values_and_far_ones_the_smallest(model, tmp_path):
    model.fit(*classes(600))
    new = classes(2000, seed=1)[0]
    found = model.typicality(new)
    assert_allclose([np.mean(found <= q) for q in (0.05, 0.2, 0.5)], [0.05, 0.2, 0.5], atol=0.05)
    assert np.mean(found <= 0.05) < 0.07
    assert_allclose(model.typicality(new[:9] - 30), 1 / 601, rtol=0.02)
    save(model, tmp_path / "model")
    assert_array_equal(load(tmp_path / "model").typicality(new), found)


@pytest.mark.parametrize("left_out", range(3))
def test_a_kind_of_iris_that_was_left_out_is_found(left_out):
    X, y = load_iris(return_X_y=True)
    model = HeadlongDA().fit(X[y != left_out], y[y != left_out])
    assert np.mean(model.typicality(X[y == left_out]) <= 0.05) > 0.6


@pytest.mark.parametrize("groups", [None, np.arange(200)])
def test_rows_eight_deviations_from_every_class_are_bad(groups):
    model = HeadlongDA().fit(*classes(200), groups=groups)
    assert np.mean(model.contamination_proba(classes(200, seed=1)[0][::2] - 4) > 0.5) >= 0.9
    assert (
        np.mean(model.selected_model_.contamination_proba(model.transform(classes(200)[0]))) < 0.05
    )


def test_new_samples_are_not_refused_for_lacking_replicates():
    (X, y), groups = classes(60, 30), np.arange(240) // 4
    copies = X[groups] + 0.1 * np.random.default_rng(1).normal(size=(240, 30))
    new = classes(500, 30, seed=2)[0]
    assert np.mean(p_values(Typicality.of(copies, y[groups], groups), new) <= 0.05) < 0.07
    assert np.mean(p_values(Typicality.of(copies, y[groups]), new) <= 0.05) > 0.9


@pytest.mark.parametrize("model", MODELS, ids=repr)
def test_new_samples_are_not_refused_because_training_rows_repeat(model):
    X, y = classes(100)
    model.fit(X.repeat(3, axis=0), y.repeat(3))
    assert np.mean(model.typicality(classes(500, seed=1)[0]) <= 0.05) < 0.2


@pytest.mark.parametrize(
    "model",
    [HeadlongDA(), ContaminatedDA(), ContaminatedMixture(2, ["EEE"], random_state=0)],
    ids=repr,
)
def test_a_row_that_departs_from_a_constant_column_is_atypical(model):
    (X, y), new = classes(100), classes(100, seed=1)[0]
    model.fit(np.c_[X, np.full(100, 0.1)], y)
    assert np.mean(model.typicality(np.c_[new, np.full(100, np.float32(0.1))]) <= 0.05) < 0.12
    assert model.typicality(np.c_[new, np.full(100, 0.2)]).max() < 0.02


def test_departing_from_a_constant_column_is_usual_in_a_sparse_table():
    X, y = classes(100)
    sparse = np.c_[X, np.eye(100, 50), np.zeros(100)]
    assert Typicality.of(sparse, y).p_of_constants(sparse + 1) == pytest.approx(51 / 101)


@pytest.mark.parametrize("model", MODELS[:2], ids=repr)
def test_a_gap_in_the_only_telling_variable_does_not_make_a_row_atypical(model):
    (X, y), new = classes(200), classes(200, seed=1)[0][:, 1:]
    model.fit(X[:, 1:] + np.outer(y, [10, 0, 0]), y)
    new[:, 0] = np.nan
    assert np.mean(model.typicality(new) <= 0.05) < 0.07


def test_bad_training_rows_and_gaps_neither_hide_a_new_class_nor_refuse_known_ones():
    (X, y), new, rng = classes(400, 8), classes(1000, 8, seed=1)[0], np.random.default_rng(2)
    X[:40] += 6 * rng.normal(size=(40, 8))
    X[rng.random(X.shape) < 0.05] = new[rng.random(new.shape) < 0.05] = np.nan
    model = HeadlongDA().fit(X, y)
    assert np.mean(model.typicality(new) <= 0.05) <= 0.06
    assert np.mean(model.typicality(new + 3 * (np.arange(8) > 4)) <= 0.05) > 0.8


def test_a_second_batch_is_one_finding_and_a_clump_without_classes_is_bad_rows():
    rng, y = np.random.default_rng(0), np.arange(120) % 3
    X = rng.normal(size=(120, 200)) + 1.5 * (np.arange(200) // 10 == y[:, None])
    offset, clump = 4 * rng.normal(size=200), X.copy()
    X[:21] += offset
    model = HeadlongDA().fit(X, y)
    assert_array_equal(model.batches_, np.arange(120) < 21)
    assert not (model.contaminated_ | model.mislabelled_ | model.bad_cells_.any(axis=1))[:21].any()
    clump[:21] = offset + rng.normal(size=(21, 200))
    model = HeadlongDA().fit(clump, y)
    assert not model.batches_.any() and model.contaminated_[:21].all()


def test_an_older_file_says_what_it_needs():
    model = load(Path(__file__).parents[1] / "saving/version_2/ContaminatedDA.driftmix")
    with pytest.raises(ValueError, match="Fit it again"), pytest.warns(UserWarning):
        model.typicality(np.zeros((1, 5)))

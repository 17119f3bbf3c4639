"""What every stream classifier promises."""

import pickle

import joblib
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.utils import get_tags
from sklearn.utils.estimator_checks import parametrize_with_checks

import driftmix.streams.base
from driftmix import (
    GMMVRD,
    IGMMCD,
    OGMMFVRD,
    Dynse,
    Timer,
    make_stream,
    prequential,
)
from driftmix.app.reports.stream import stream_classifiers
from driftmix.core.parameters import seeded

MODELS = [seeded(kind(), 0) for kind in stream_classifiers().values()]
LEARNERS = [model for model in MODELS if not get_tags(model).classifier_tags.poor_score]
PAPERS = [model for model in LEARNERS if type(model) in (GMMVRD, IGMMCD, OGMMFVRD, Dynse)]
X, y = (part[:400] for part in make_stream("V9", 0)[:2])


@pytest.fixture(params=MODELS, ids=lambda model: type(model).__name__)
def model(request):
    return clone(request.param)


@pytest.fixture(params=LEARNERS, ids=lambda model: type(model).__name__)
def learner(request):
    return clone(request.param)


@parametrize_with_checks(MODELS)
def test_scikit_learn(estimator, check):
    check(estimator)


@pytest.mark.parametrize("model", MODELS, ids=repr)
@given(cuts=st.sets(st.integers(1, 399), max_size=6))
def test_chunking_changes_nothing(model, cuts):
    order = np.r_[np.flatnonzero(y[:150] > 0), 150:400]  # the first class arrives late
    whole, chunked = clone(model).fit(X[order], y[order]), clone(model)
    for rows in filter(len, np.split(order, sorted(cuts))):
        chunked.partial_fit(X[rows], y[rows])
    assert_array_equal(chunked.predict_proba(X), whole.predict_proba(X))
    assert chunked.events_.equals(whole.events_)


def test_predicting_changes_nothing(model):
    before = joblib.hash(model.fit(X, y))
    assert_array_equal(model.predict(X), model.classes_[model.predict_proba(X).argmax(axis=1)])
    assert joblib.hash(model) == before


def test_a_pickled_model_continues_alike(model):
    copy = pickle.loads(pickle.dumps(model.fit(X[:170], y[:170])))
    probabilities = [m.partial_fit(X[170:], y[170:]).predict_proba(X) for m in (model, copy)]
    assert_array_equal(*probabilities)


@pytest.mark.parametrize(
    "names",
    [[-1, 0, 1], [7, 3, 5], ["b", "a", "longer"], [2.0, 1.0, 0.0], np.array([5, 4, 3], object)],
)
def test_any_labels(learner, names):
    names = np.asarray(names)
    expected = names[clone(learner).fit(X, y).predict(X)]
    for rows in np.split(np.arange(400), [1, 2, 3]):
        learner.partial_fit(X[rows], names[y[rows]].tolist())
    assert_array_equal(learner.predict(X), expected)
    assert learner.score(X, expected) == 1


def test_a_column_of_numbers_as_text_is_named(learner):
    with pytest.raises(ValueError, match="'dose' holds"):
        learner.fit(pd.DataFrame({"x": [0, 1], "dose": ["0.5", "n.d."]}), [0, 1])


def test_categorical_and_boolean_labels(learner):
    assert prequential(learner, X, y == 1).predictions.dtype == bool
    result = prequential(learner, pd.DataFrame(X), pd.Series(y).map(str).astype("category"))
    assert result.accuracy == prequential(learner, X, y).accuracy


def test_a_declared_class_has_a_column_before_it_appears(model):
    model.partial_fit(X[y > 0], y[y > 0], classes=[0, 1, 2])
    proba = model.predict_proba(X)
    assert_allclose(proba.sum(axis=1), 1)
    assert proba.shape == (400, 3)
    assert not proba[:, 0].any()


@pytest.mark.parametrize(
    ("rows", "labels", "classes", "message"),
    [
        ([[0, 0], [np.inf, 0]], [0, 1], None, "inf at row 1, column 0"),
        ([[1e200, 0]], [0], None, "rescale"),
        ([[0, 0, 0]], [0], None, "3 features"),
        ([[0, 0]], [0, 1], None, "one label per row"),
        ([[0, 0], [1, 1]], [0, None], None, "missing"),
        ([[0, 0], [1, 1]], [0, "a"], None, "mix int and str"),
        ([[0, 0]], [0.5], None, "continuous"),
        ([[0, 0]], [3], None, r"\[3\] are not among the declared"),
        ([[0, 0]], [0], [0, 1], "differs from the declared"),
    ],
)
def test_bad_input_leaves_the_model_as_it_was(learner, rows, labels, classes, message):
    before = joblib.hash(learner.partial_fit(X, y, classes=[0, 1, 2]))
    with pytest.raises(ValueError, match=message):
        learner.partial_fit(rows, labels, classes)
    assert joblib.hash(learner) == before


@pytest.mark.parametrize("model", PAPERS, ids=repr)
def test_the_papers_methods_refuse_missing_values(model):
    model = clone(model)
    before = joblib.hash(model.fit(X, y))
    with pytest.raises(ValueError, match="nan at row 0, column 1"):
        model.partial_fit([[0, np.nan]], [0])
    assert joblib.hash(model) == before


def test_a_failed_refit_keeps_the_old_model(model):
    before = joblib.hash(model.fit(pd.DataFrame(X, columns=["a", "b"]), y))
    with pytest.raises(ValueError, match="infinity"):
        model.fit(pd.DataFrame({"c": [np.inf]}), [0])
    with pytest.raises(ValueError, match="mix int and str"):
        model.partial_fit(pd.DataFrame({"a": [0], "b": [0]}), ["0"])
    assert joblib.hash(model) == before


@pytest.mark.parametrize(
    "model",
    [GMMVRD(0), GMMVRD(ridge=0), GMMVRD(warning_buffer="old"), IGMMCD(-1), Dynse(pool_size=2.5)],
    ids=repr,
)
def test_bad_parameters_are_named(model):
    with pytest.raises(ValueError, match=r"\w+ must be"):
        model.fit(X, y)


AWKWARD = {
    "constant columns": np.c_[X, np.zeros(400), np.full(400, 3.9e7)],
    "a repeated large column": np.c_[X, 1e8 * X[:, :1], 1e8 * X[:, :1]],
    "duplicate rows": X.round(),
    "identical rows": np.ones((400, 2)),
    "huge values": 1e90 * X,
    "tiny values": 1e-200 * X,
    "more columns than rows in a window": np.random.default_rng(0).normal(size=(400, 80)),
}


@pytest.mark.parametrize("kind", AWKWARD)
def test_awkward_data_give_probabilities(learner, kind):
    proba = prequential(learner, np.tile(AWKWARD[kind], (8, 1)), np.tile(y, 8)).probabilities
    assert (proba >= 0).all()
    assert_allclose(proba.sum(axis=1), 1)


def clouds(n, d, n_classes, distance):
    rng = np.random.default_rng(0)
    labels, axes = rng.integers(n_classes, size=n), np.linalg.qr(rng.normal(size=(d, d)))[0]
    return rng.normal(size=(n, d)) + distance / 2**0.5 * axes[labels], labels


@pytest.mark.parametrize("model", PAPERS, ids=repr)
class TestThePapersMethodsByDefault:
    @pytest.mark.parametrize("d", [10, 20, 50])
    @pytest.mark.parametrize(("n_classes", "distance", "bayes"), [(2, 4, 0.977), (5, 6, 0.995)])
    def test_far_apart_clouds_are_learned(self, model, d, n_classes, distance, bayes):
        assert prequential(model, *clouds(3000, d, n_classes, distance)).accuracy > bayes - 0.04

    def test_a_swap_is_followed_in_many_variables(self, model):
        rows, labels = clouds(3000, 20, 2, 4)
        labels[1500:] = 1 - labels[1500:]
        assert prequential(model, rows, labels, warmup=2500).accuracy > 0.93

    @given(seed=st.integers(0, 999), ties=st.booleans())
    def test_units_and_offsets_change_nothing(self, model, seed, ties):
        rng = np.random.default_rng(seed)
        rows, labels = clouds(600, 6, 3, 3)
        rows = rows.round() if ties else rows
        rows[:, 0], rows[:250, 1] = 3, 1
        scales = 10 ** rng.uniform(-12, 12, 6)
        offsets = scales * rng.normal(0, 100, 6)
        plain, moved = (prequential(model, Z, labels) for Z in [rows, rows * scales + offsets])
        assert_allclose(moved.probabilities, plain.probabilities, atol=1e-5)
        if hasattr(plain.model, "means_"):
            assert_allclose((moved.model.means_ - offsets) / scales, plain.model.means_, atol=1e-5)
            covariances = moved.model.covariances_ / np.outer(scales, scales)
            assert_allclose(covariances, plain.model.covariances_, atol=1e-5)

    def test_smooth_variables_do_not_drown_the_others(self, model):
        rows, labels = clouds(3000, 4, 2, 4)
        waves = np.sin(np.arange(3000)[:, None] / [100, 170, 230, 310])
        assert prequential(model, np.c_[rows, waves], labels).accuracy > 0.9

    def test_a_column_that_starts_to_vary_is_used(self, model):
        rows, labels = clouds(2500, 3, 2, 0)
        rows[:, 0] = 1e-9 * (rows[:, 0] + 6 * labels) * (np.arange(2500) > 1000)
        assert prequential(model, rows, labels, warmup=1700).accuracy > 0.97

    @pytest.mark.parametrize(("row", "value"), [(500, 1e9), (0, 1e9), (0, 9.97e36)])
    def test_a_wild_value_does_not_spoil_the_units(self, model, row, value):
        rows, labels = clouds(3000, 4, 2, 4)
        rows[row] = value
        assert prequential(model, rows, labels, warmup=2000).accuracy > 0.95

    def test_a_row_is_predicted_before_it_moves_the_units(self, model):
        rows, expected = X[:120] * np.geomspace(1, 1e4, 120)[:, None], []
        stepwise = clone(model).partial_fit(rows[:1], y[:1], classes=[0, 1, 2])
        for row in range(1, 120):
            expected.append(stepwise.predict_proba(rows[[row]])[0])
            stepwise.partial_fit(rows[[row]], y[[row]])
        assert_array_equal(prequential(model, rows, y[:120], warmup=0).probabilities[1:], expected)


def test_constant_columns_cost_little(learner):
    plain = prequential(learner, X, y).accuracy
    assert prequential(learner, AWKWARD["constant columns"], y).accuracy > plain - 0.05


@pytest.mark.parametrize("model", [GMMVRD(random_state=0), Dynse(random_state=0)], ids=repr)
def test_class_counts_answer_until_the_first_window_fills(model):
    assert_allclose(model.fit(X[:49], y[:49]).predict_proba(X[:1])[0], np.bincount(y[:49]) / 49)
    assert len(set(model.partial_fit(X[49:50], y[49:50]).predict(X))) == 3


@pytest.mark.parametrize(
    "model", [GMMVRD(random_state=0), IGMMCD(1, 3), OGMMFVRD(random_state=0)], ids=repr
)
@given(seed=st.integers(0, 999))
def test_covariances_stay_positive_definite(model, seed):
    rng = np.random.default_rng(seed)
    model.fit(rng.standard_t(3, size=(300, 3)), rng.integers(2, size=300))
    assert (np.linalg.eigvalsh(model.covariances_) > 0).all()
    assert model.weights_.sum() == pytest.approx(1)


def test_gmmvrd_creates_a_gaussian_for_a_far_row_and_removes_a_light_one():
    model = GMMVRD(detector=Timer(np.inf), new_variance=0.5, min_weight=0.03, random_state=0)
    model.fit(X[:50], y[:50])
    for step in range(1, 40):
        model.partial_fit([[1000.0 * step, 0]], [3 + step % 2])
        if step == 1:
            assert_allclose(model.means_[-1], [1000, 0])
            assert_allclose(model.covariances_[-1], 0.5 * np.eye(2))
            assert model.events_.query("kind == 'created'")["row"].tolist() == [50]
    assert "removed" in set(model.events_["kind"])
    assert model.weights_.min() >= 0.03


def test_a_model_keeps_recent_events_and_prequential_returns_all(monkeypatch):
    monkeypatch.setattr(driftmix.streams.base, "MAX_EVENTS", 10)
    result = prequential(IGMMCD(0.05), X, y)
    assert len(result.model.events_) == 10
    assert result.events["row"].nunique() > 200
    assert result.model.events_["row"].max() == result.events["row"].max()

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from river import checks, evaluate, metrics, preprocessing
from sklearn.base import clone

import driftmix as dm
from driftmix.river import EARLY_ROWS, RiverAdapter

X, y, _ = dm.make_changing_stream("rotation", 0, n_concepts=3, concept_size=400)
y = np.array(["up", "down", "new"])[np.where((np.arange(len(y)) > 700) & (X[:, 3] > 1), 2, y)]
ROWS = [
    (dict(zip("abcde", x, strict=True)), label)
    for x, label in zip(X.tolist(), y.tolist(), strict=True)
]
MODELS = [dm.DriftMixture, dm.GMMVRD, dm.OGMMFVRD, dm.Dynse]
MODELS = [kind(random_state=0) for kind in MODELS] + [dm.IGMMCD(1), dm.MajorityClass()]


@pytest.mark.parametrize("model", MODELS, ids=repr)
def test_rivers_evaluation_equals_ours(model):
    adapter, ours = RiverAdapter(model), dm.prequential(model, X, y, warmup=1)
    assert evaluate.progressive_val_score(ROWS, adapter, metrics.Accuracy()).get() == ours.accuracy
    assert adapter.model_.events_[["row", "kind"]].equals(ours.events[["row", "kind"]])
    assert adapter.model_.n_rows_seen_ == len(y)
    assert adapter.clone().predict_one(ROWS[0][0]) is None


def test_it_works_in_a_pipeline_with_late_labels_and_probabilities():
    pipeline = preprocessing.StandardScaler() | RiverAdapter(MODELS[0])
    metric = metrics.Accuracy() + metrics.ClassificationReport()
    assert evaluate.progressive_val_score(ROWS, pipeline, metric, delay=5)[0].get() > 0.7
    assert sum(pipeline.predict_proba_one(ROWS[0][0]).values()) == pytest.approx(1)


def test_it_goes_on_from_a_fitted_model_whatever_the_order_of_the_keys():
    adapter = RiverAdapter(clone(MODELS[0]).fit(X[:300], y[:300]), features=list("abcde"))
    for x, label in ROWS[300:]:
        adapter.learn_one(dict(reversed(x.items())), label)
    expected = clone(MODELS[0]).fit(X, y).predict_proba(X[:9])
    assert_array_equal(adapter.model_.predict_proba(X[:9]), expected)


@pytest.mark.parametrize("model", MODELS, ids=repr)
def test_rivers_own_checks(model):
    checks.check_estimator(RiverAdapter(type(model)()))


def test_an_early_key_is_taken_up_as_if_listed_and_a_late_one_is_refused():
    found, listed = RiverAdapter(MODELS[0]), RiverAdapter(MODELS[0], features=list("abcde"))
    for row, (x, label) in enumerate(ROWS[:EARLY_ROWS]):
        for adapter in [found, listed]:
            adapter.learn_one({key: x[key] for key in ("ebd" if row < 300 else x)}, label)
    assert found.predict_proba_one(ROWS[-1][0]) == listed.predict_proba_one(ROWS[-1][0])
    with pytest.raises(ValueError, match="'f' is new"):
        found.learn_one({"f": 1}, "up")


def test_missing_new_and_unusable_variables():
    tolerant, strict = RiverAdapter(MODELS[0]), RiverAdapter(MODELS[1])
    for adapter in [tolerant, strict]:
        adapter.learn_one({"a": 1, "b": 2}, True)
        with pytest.raises(ValueError, match="'b' holds"):
            adapter.learn_one({"a": 1, "b": "0.5"}, True)
    with pytest.raises(ValueError, match="'c' is new"):
        strict.learn_one({"a": 1, "c": 2}, True)
    tolerant.learn_one({"a": None, "flag": True}, True)
    with pytest.raises(ValueError, match="NaN"):
        strict.learn_one({"a": 1}, True)
    assert (tolerant.model_.n_rows_seen_, strict.model_.n_rows_seen_) == (2, 1)


def test_driftmixture_takes_categories_as_text():
    adapter = RiverAdapter(MODELS[0])
    for town in "abcabcacb" * 20:
        adapter.learn_one({"town": town}, town == "b")
    assert [adapter.predict_one({"town": town}) for town in "abc"] == [False, True, False]

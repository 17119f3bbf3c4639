import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn import metrics
from sklearn.base import BaseEstimator, clone
from sklearn.linear_model import LogisticRegression, Perceptron

from driftmix import GMMVRD, MajorityClass, PreviousLabel, make_stream, prequential
from tests.streams.test_models import MODELS

X, y = (part[:260] for part in make_stream("V5", 0)[:2])
y = np.array(["c", "a", "b"])[y]


class Foreign(BaseEstimator):
    """Hides one of our models, so that `prequential` has to loop over its public methods."""

    def __init__(self, model):
        self.model = model

    def partial_fit(self, X, y, classes):
        self.model.partial_fit(X, y, classes)

    def predict(self, X):
        return self.model.predict(X)

    def predict_proba(self, X):
        return self.model.predict_proba(X)


@pytest.mark.parametrize("options", [{}, {"delay": 7}, {"delay": 3, "label_share": 0.6}], ids=str)
@pytest.mark.parametrize("model", MODELS, ids=repr)
def test_compiled_equals_a_loop(model, options):
    fast, slow = (prequential(m, X, y, **options) for m in (model, Foreign(model)))
    assert_array_equal(fast.predictions, slow.predictions)
    assert_array_equal(fast.probabilities, slow.probabilities)


@pytest.mark.parametrize("model", MODELS, ids=repr)
def test_a_prediction_sees_neither_its_label_nor_later_rows(model):
    changed_X, changed_y = X.copy(), y.copy()
    changed_X[151:], changed_y[150:] = -X[151:], "new"
    first, second = prequential(model, X, y), prequential(model, changed_X, changed_y)
    assert_array_equal(first.probabilities[1:151], second.probabilities[1:151, :3])


def test_late_and_sparse_labels():
    assert_array_equal(prequential(PreviousLabel(), X, y, delay=4).predictions[5:], y[:-5])
    assert 100 < prequential(PreviousLabel(), X, y, label_share=0.5).model.n_rows_seen_ < 160


def test_scores_follow_from_the_predictions():
    result = prequential(GMMVRD(random_state=0), X, y, warmup=60)
    truth, predicted = y[60:], result.predictions[60:]
    repeats = np.mean(y[59:-1] == truth)
    assert result.accuracy == metrics.accuracy_score(truth, predicted)
    assert_allclose(result.balanced_accuracy, metrics.balanced_accuracy_score(truth, predicted))
    assert_allclose(result.kappa, metrics.cohen_kappa_score(truth, predicted))
    assert_allclose(result.kappa_temporal, (result.accuracy - repeats) / (1 - repeats))
    hits = truth == predicted
    assert result.accuracy_over_time(150).to_dict() == {
        135: hits[:150].mean(),
        235: hits[150:].mean(),
    }


def test_baselines():
    labels = ["b", "a", "a", "b", "b", "a"]
    majority = prequential(MajorityClass(), X[:6], labels, warmup=1)
    assert majority.predictions[1:].tolist() == ["b", "a", "a", "a", "b"]
    assert prequential(PreviousLabel(), X, y).kappa_temporal == 0


def test_the_model_is_cloned():
    model = GMMVRD(random_state=0)
    used = clone(model).fit(-X, y)
    assert prequential(used, X, y).accuracy == prequential(model, X, y).accuracy
    assert not hasattr(model, "classes_")


def test_other_models():
    result = prequential(Perceptron(), X, y)
    assert result.probabilities is None
    assert result.accuracy > 0.4
    with pytest.raises(TypeError, match="no partial_fit"):
        prequential(LogisticRegression(), X, y)


def test_a_warmup_that_leaves_no_row_is_an_error():
    with pytest.raises(ValueError, match="none of the 100 rows"):
        prequential(GMMVRD(), X[:100], y[:100])


def test_a_result_outlives_a_change_to_the_labels():
    labels = y.copy()
    result = prequential(PreviousLabel(), X, labels)
    labels[:] = "a"
    assert result.accuracy == np.mean(y[199:-1] == y[200:])

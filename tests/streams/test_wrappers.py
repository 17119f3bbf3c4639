import numpy as np
import pytest
from numpy.testing import assert_array_equal
from river import linear_model, tree
from sklearn.naive_bayes import GaussianNB
from sklearn.svm import LinearSVC
from sklearn.tree import ExtraTreeClassifier

from driftmix import as_stream_classifier, make_stream, prequential

X, y = (part[:1500] for part in make_stream("Sine1", 0)[:2])


@pytest.mark.parametrize("kind", [tree.HoeffdingTreeClassifier, linear_model.LogisticRegression])
def test_a_river_model_gets_its_own_loops_predictions(kind):
    model, labels, expected = kind(), y != y[0], []
    for x, label in zip(X.tolist(), labels.tolist(), strict=True):
        expected.append(model.predict_one(dict(enumerate(x))))
        model.learn_one(dict(enumerate(x)), label)
    result = prequential(as_stream_classifier(kind()), X, labels)
    assert_array_equal(result.predictions[50:], expected[50:])


def test_a_binary_river_model_refuses_more_classes():
    with pytest.raises(ValueError, match="takes two classes"):
        prequential(as_stream_classifier(linear_model.LogisticRegression()), X, np.arange(1500) % 3)


def test_a_batch_model_sees_only_its_window_of_earlier_rows():
    result = prequential(as_stream_classifier(LinearSVC()), X, y)
    for start in [200, 1400]:
        window = slice(max(start - 1000, 0), start)
        expected = LinearSVC().fit(X[window], y[window]).predict(X[start : start + 200])
        assert_array_equal(result.predictions[start : start + 200], expected)


def test_a_batch_model_is_seeded_and_ignores_the_chunking():
    whole, parts = (as_stream_classifier(ExtraTreeClassifier()) for _ in range(2))
    whole.set_params(random_state=0).fit(X, y)
    for rows in np.array_split(np.arange(len(y)), 11):
        parts.set_params(random_state=0).partial_fit(X[rows], y[rows])
    assert_array_equal(whole.predict(X), parts.predict(X))


def test_an_incremental_model_stays_as_it_is():
    assert as_stream_classifier(model := GaussianNB()) is model

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from river import (
    ensemble,
    feature_extraction,
    forest,
    imblearn,
    linear_model,
    optim,
    preprocessing,
    stats,
    tree,
)
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis, QuadraticDiscriminantAnalysis
from sklearn.ensemble import VotingClassifier
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LinearRegression, LogisticRegression, SGDRegressor
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import LinearSVC
from sklearn.tree import ExtraTreeClassifier

from driftmix import as_stream_classifier, make_stream, prequential
from driftmix.core.parameters import seeded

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


def wrapped(model, X, y):
    return prequential(as_stream_classifier(model).set_params(random_state=0), X, y)


@pytest.mark.parametrize("labels", [(0, 1), (False, True), (-1, 1), ("a", "b")], ids=str)
@pytest.mark.parametrize("first", [0, 1])
def test_weights_follow_the_label_and_not_the_first_row(labels, first):
    rng = np.random.default_rng(1)
    rare = np.append(first, rng.random(1499) < 0.05)
    X = rng.normal(size=(1500, 2)) + np.outer(rare, [1.5, 0])
    for model in [
        LogisticRegression(class_weight={labels[0]: 1, labels[1]: 20}),
        LinearSVC(class_weight={labels[0]: 1, labels[1]: 20}),
        LinearDiscriminantAnalysis(priors=[0.3, 0.7]),
        linear_model.LogisticRegression(loss=optim.losses.Log(weight_pos=20)),
    ]:
        assert wrapped(model, X, np.array(labels)[rare]).recall[labels[1]] > 0.7


def test_a_river_model_gets_the_streams_own_labels():
    shares = {"up": 0.5, "down": 0.5}
    model = imblearn.RandomUnderSampler(tree.HoeffdingTreeClassifier(), shares)
    assert wrapped(model, X, np.where(y, "up", "down")).accuracy > 0.7


def small_forest():
    return forest.ARFClassifier(n_models=2, grace_period=10)


@pytest.mark.parametrize(
    "model",
    [
        preprocessing.StandardScaler() | small_forest(),
        (preprocessing.StandardScaler() + feature_extraction.RBFSampler(n_components=2))
        | linear_model.LogisticRegression(initializer=optim.initializers.Normal()),
        ensemble.VotingClassifier([small_forest(), small_forest()]),
        ensemble.BaggingClassifier(small_forest(), n_models=2),
    ],
    ids=["pipeline", "union", "vote", "bagging"],
)
def test_the_seed_reaches_every_part_of_a_river_model(model):
    first, second = (wrapped(model, X[:300], y[:300]) for _ in range(2))
    assert_array_equal(first.probabilities, second.probabilities)
    if members := getattr(first.model._state["model"], "models", None):
        assert len({member.seed for member in members}) == 2


def test_members_of_a_scikit_learn_model_get_distinct_seeds():
    vote = VotingClassifier([("a", ExtraTreeClassifier()), ("b", ExtraTreeClassifier())])
    assert [member.random_state for _, member in seeded(vote, 5).estimators] == [5, 6]


@pytest.mark.parametrize(
    "model",
    [
        ExtraTreeClassifier(),
        make_pipeline(SimpleImputer(), LogisticRegression()),
        make_pipeline(StandardScaler(), ExtraTreeClassifier()),
        preprocessing.StandardScaler() | linear_model.LogisticRegression(),
        preprocessing.StatImputer((0, stats.Mean())) | tree.HoeffdingTreeClassifier(),
    ],
    ids=str,
)
def test_a_model_that_takes_gaps_gets_them(model):
    gappy = np.random.default_rng(0).normal(size=(1500, 3)) + 3 * y[:, None]
    gappy[::7, 0] = np.nan
    assert wrapped(model, gappy, y).accuracy > 0.9
    with pytest.raises(ValueError, match="NaN"):
        wrapped(make_pipeline(StandardScaler(), LogisticRegression()), gappy, y)


CLOUDS = np.random.default_rng(0).normal(size=(1500, 3)) + 4 * y[:, None]


@pytest.mark.parametrize("model", [LogisticRegression(), KNeighborsClassifier(30)], ids=str)
def test_a_batch_model_learns_from_a_short_stream(model):
    assert as_stream_classifier(model).fit(CLOUDS[:190], y[:190]).score(CLOUDS, y) > 0.99


def test_a_window_that_cannot_be_fitted_does_not_end_the_stream():
    rows = np.arange(1500)
    lone, late = np.where(rows == 5, 2, y), np.where((rows > 450) & (rows % 50 == 0), 2, y)
    assert wrapped(QuadraticDiscriminantAnalysis(), CLOUDS, lone).accuracy > 0.95
    with pytest.warns(UserWarning, match="not refitted"):
        result = wrapped(LinearDiscriminantAnalysis(priors=[0.4, 0.4, 0.2]), CLOUDS, late)
    assert np.mean(result.predictions[600:] == late[600:]) > 0.8


@pytest.mark.parametrize("model", [LinearSVC(C=-1), LinearSVC(penalty="l1", loss="hinge")])
def test_a_model_that_can_never_fit_raises_its_error(model):
    with pytest.raises(ValueError, match=r"'C'|penalty"):
        wrapped(model, X[:300], y[:300])


@pytest.mark.parametrize("labels", [(1, 2), (2, 1), ("b", "a")], ids=str)
def test_a_binary_river_model_ignores_the_chunking(labels):
    model = linear_model.LogisticRegression(loss=optim.losses.Log(weight_pos=20))
    named, parts = np.array(labels)[y[:50]], as_stream_classifier(model)
    for row in range(50):
        parts.partial_fit(X[[row]], named[[row]])
    whole = as_stream_classifier(model).fit(X[:50], named)
    assert_array_equal(whole.predict_proba(X), parts.predict_proba(X))


def test_a_regressor_is_refused():
    piped = preprocessing.StandardScaler() | linear_model.LinearRegression()
    for model in [LinearRegression(), SGDRegressor(), linear_model.LinearRegression(), piped]:
        with pytest.raises(TypeError, match="no classes"):
            as_stream_classifier(model)

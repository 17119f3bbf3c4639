import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal
from sklearn import metrics
from sklearn.datasets import make_classification
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import (
    StratifiedGroupKFold,
    StratifiedKFold,
    cross_val_predict,
    cross_val_score,
)
from sklearn.naive_bayes import MultinomialNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.tree import ExtraTreeClassifier, ExtraTreeRegressor

from driftmix import Split, compare_tables

X, y = make_classification(103, 5, n_informative=3, n_classes=3, flip_y=0.2, random_state=0)


def folds(seed, kind=StratifiedKFold):
    return kind(5, shuffle=True, random_state=seed)


def test_accuracies_equal_scikit_learns_for_each_seed():
    result = compare_tables({"tree": ExtraTreeClassifier()}, {"t": (X, y)}, runs=3)
    expected = np.array(
        [cross_val_score(ExtraTreeClassifier(random_state=r), X, y, cv=folds(r)) for r in range(3)]
    )
    assert result.parts["accuracy"].tolist() == pytest.approx(expected.ravel())
    assert result.scores["accuracy"].tolist() == pytest.approx(expected.mean(axis=1))
    assert result.summary()["accuracy_sd"].item() == pytest.approx(expected.mean(1).std(ddof=1))


def test_the_other_measures_pool_the_folds_of_a_frame_with_any_index():
    index = np.random.default_rng(0).permutation(len(y))
    table = (pd.DataFrame(X, index), pd.Series(np.array(["c", "b", "a"])[y], index))
    result = compare_tables({"logistic": LogisticRegression()}, {"t": table}, keep_predictions=True)
    proba = cross_val_predict(LogisticRegression(), *table, cv=folds(0), method="predict_proba")
    said = np.array(["a", "b", "c"])[proba.argmax(axis=1)]
    expected = {
        "balanced_accuracy": metrics.balanced_accuracy_score(table[1], said),
        "kappa": metrics.cohen_kappa_score(table[1], said),
        "log_loss": -np.log(proba[range(len(y)), 2 - y].clip(0.001)).mean(),
    }
    assert result.scores.loc[0, list(expected)].to_dict() == pytest.approx(expected)
    assert result.predictions["prediction"].tolist() == said.tolist()
    assert result.predictions["row"].tolist() == list(range(len(y)))


def test_no_row_is_predicted_from_its_replicates():
    groups, model = np.repeat(range(len(y)), 3), KNeighborsClassifier(1)
    table = (X[groups], y[groups])
    means = compare_tables({"1-NN": model}, {"leaky": table, "whole": (*table, groups)}).means()
    expected = cross_val_score(model, *table, groups=groups, cv=folds(0, StratifiedGroupKFold))
    assert means.loc["whole", "1-NN"] == pytest.approx(expected.mean())
    assert means.loc["whole", "1-NN"] < means.loc["leaky", "1-NN"] - 0.2


def test_a_gap_gets_the_median_of_the_training_rows():
    holed = np.where(np.random.default_rng(0).random(X.shape) < 0.3, np.nan, X)
    result = compare_tables({"logistic": LogisticRegression()}, {"t": (holed, y)})
    imputing = make_pipeline(SimpleImputer(strategy="median"), LogisticRegression())
    proba = cross_val_predict(imputing, holed, y, cv=folds(0), method="predict_proba")
    assert result.scores["log_loss"].item() == pytest.approx(metrics.log_loss(y, proba))


def test_own_splits_and_measures():
    def splits(run):
        return [Split(X[: 50 + run], y[: 50 + run], X[60:], y[60:])]

    def rows(model, split):
        return {"rows": model.n_samples_fit_}

    scores = compare_tables({"k": KNeighborsClassifier()}, {"t": splits}, runs=2, extra=rows).scores
    assert scores["rows"].tolist() == [50, 51]
    assert scores["accuracy"][0] == KNeighborsClassifier().fit(X[:50], y[:50]).score(X[60:], y[60:])


def test_a_failure_leaves_the_other_results_whole():
    methods = {"counts": MultinomialNB(), "logistic": LogisticRegression()}
    tables = {"signed": (X, y), "positive": (abs(X), y)}
    with pytest.raises(ValueError, match="MultinomialNB on signed: Negative"):
        compare_tables(methods, tables)
    result = compare_tables(methods, tables, skip_failures=True)
    assert result.failures[["data", "method"]].to_numpy().tolist() == [["signed", "counts"]]
    assert len(result.scores) == 3 and result.paired_tests()["data_sets"].item() == 1


FRAME = pd.DataFrame(X).add_prefix("x")
REVERSED_GROUPS = pd.Series(np.arange(103) // 3)[::-1]
TREE = {"tree": ExtraTreeClassifier()}


@pytest.mark.parametrize(
    ("methods", "table", "message"),
    [
        ([ExtraTreeClassifier()], (X, y), "as a dict by name"),
        ({"tree": ExtraTreeRegressor()}, (X, y), "tree is no scikit-learn classifier"),
        ({"mine": object()}, (X, y), "ClassifierMixin and BaseEstimator"),
        (TREE, (FRAME, y, REVERSED_GROUPS), "X and groups have the same index in different orders"),
        (TREE, lambda run: (X, y), "list of Split"),
        ({"k": KNeighborsClassifier()}, (FRAME.mask(X > 2).assign(site="north"), y), "an imputer"),
    ],
)
def test_bad_input_is_refused_with_its_remedy(methods, table, message):
    with pytest.raises(ValueError, match=message):
        compare_tables(methods, {"t": table})


def test_workers_change_no_result():
    methods = {"tree": ExtraTreeClassifier(), "logistic": LogisticRegression()}
    one, two = (compare_tables(methods, {"t": (X, y)}, runs=2, seed=3, n_jobs=n) for n in [1, 2])
    assert_frame_equal(
        *(r.scores.drop(columns="cpu_seconds") for r in [one, two]), check_exact=True
    )

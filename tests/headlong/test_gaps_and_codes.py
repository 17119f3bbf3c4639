import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from driftmix import HeadlongDA, load, save


def table(n_classes, n_rows=800):
    rng = np.random.default_rng(0)
    y, X = rng.integers(n_classes, size=n_rows), rng.normal(size=(n_rows, 8))
    X[:, 0] += 2 * y
    return X, y


def with_gaps(X, y, rates, columns=(5,)):
    lacking = np.random.default_rng(1).random(len(y)) < np.array(rates)[y]
    X[np.ix_(lacking, columns)] = np.nan
    return X


def accuracies(X, y):
    """Of the whole model and of the selected one, fitted to 200 rows."""
    model = HeadlongDA().fit(X[:200], y[:200])
    alone = model.selected_model_.score(model.transform(X[200:]), y[200:])
    return np.array([model.score(X[200:], y[200:]), alone])


@pytest.mark.parametrize(
    ("rates", "gain"),
    [
        ([0, 1], 0.1),
        ([0.1, 0.7], 0.01),
        ([0, 1, 0, 0], 0.08),
        ([1, 1, 0, 1], 0.08),
        ([0.5, 0.5], -0.015),
        ([0.97, 0.97], -0.015),
        ([1, 1], -0.015),
    ],
)
def test_a_column_with_gaps_is_no_worse_than_none(rates, gain):
    X, y = table(len(rates))
    dropped = accuracies(np.delete(X, 5, axis=1), y)
    assert (accuracies(with_gaps(X, y, rates), y) - dropped).min() > gain


def test_a_column_that_the_new_rows_lack_is_no_worse_than_none():
    X, y = table(2)
    X[:, 1] += y
    X[200:, 0] = np.nan
    assert (accuracies(X, y) - accuracies(X[:, 1:], y)).min() > -0.03


@pytest.mark.parametrize("n_values", [2, 6, 12])
def test_a_column_that_the_training_rows_nearly_lack_is_no_worse_than_none(n_values):
    X, y = table(2)
    X[n_values:200, 5] = np.nan
    assert (accuracies(X, y) - accuracies(np.delete(X, 5, axis=1), y)).min() > -0.015


def test_gaps_that_are_a_little_uneven_in_many_columns_do_no_harm():
    (X, y), rng = table(2), np.random.default_rng(2)
    more = rng.normal(size=(len(y), 25))
    more[rng.random(more.shape) < np.where(y, 0.3, 0.15)[:, None]] = np.nan
    assert (accuracies(np.hstack([X, more]), y) - accuracies(X, y)).min() > -0.02


def test_one_variable_stands_for_all_that_go_missing_together():
    X, y = table(2, 200)
    model = HeadlongDA().fit(with_gaps(X[:, 1:], y, [0, 1], [3, 4, 5]), y)
    assert model.selected_ == model.telling_gaps_ == model.path_["variable"].tolist() == [3]


def test_gaps_take_no_place_from_a_variable_that_is_selected_for_its_values():
    X, y = table(2, 200)
    assert HeadlongDA(max_features=1).fit(with_gaps(X, y, [0.1, 0.6]), y).selected_ == [0]


@pytest.mark.parametrize("code", [-9999, 65535, 9.9e37])
def test_a_code_is_a_gap_in_every_method_and_after_loading(code, tmp_path):
    X, y = table(2, 200)
    gaps = pd.DataFrame(with_gaps(X, y, [0.05, 0.5], [0, 5])).add_prefix("v")
    coded, expected = gaps.fillna(code), HeadlongDA().fit(gaps, y)
    with pytest.warns(UserWarning, match="no value.*'v0'"):
        fitted = HeadlongDA().fit(coded, y)
    save(fitted, tmp_path / "whole")
    save(fitted.selected_model_, tmp_path / "selected")
    whole, selected = load(tmp_path / "whole"), load(tmp_path / "selected")
    assert whole.no_value_codes_ == {"v0": [code], "v5": [code]}
    assert selected.no_value_codes_["v0"] == [code]
    assert_array_equal(
        np.isnan(whole.transform(coded.astype("float32"))), gaps[whole.selected_].isna()
    )
    assert_array_equal(whole.transform(coded), expected.transform(gaps))
    for model, twin in [(whole, expected), (selected, expected.selected_model_)]:
        assert_allclose(model.predict_proba(coded), twin.predict_proba(gaps))
        assert_allclose(model.contamination_proba(coded), twin.contamination_proba(gaps))
        assert_allclose(model.mend(coded)[0], twin.mend(gaps)[0])


@pytest.mark.parametrize(("rate", "later"), [(0.5, np.nan), (1, np.nan), (1, 0.3)])
def test_gaps_that_change_their_meaning_do_not_overrule_clear_values(rate, later):
    X, y = table(2)
    X[:, 0] += y
    dropped = accuracies(np.delete(X, 5, axis=1), y)
    with_gaps(X, y, [0, rate])[200:, 5] = later
    assert (accuracies(X, y) - dropped).min() > -0.03

import numpy as np
import pytest
from sklearn.feature_selection import f_classif

from driftmix import (
    ContaminatedDA,
    ContaminatedDesign,
    HoldoutAccuracy,
    headlong_search,
    rank_variables,
)
from tests.selection import naive


class Scripted:
    def __init__(self, gains):
        self.script, self.asked = gains, []

    def gain(self, selected, candidate):
        self.asked.append((*selected, candidate))
        return self.script.get(self.asked[-1], 0)


def test_best_single_then_first_improvement_from_the_top():
    criterion = Scripted({(0,): 5, (1,): 5, (2,): 4, (1, 0): 1, (1, 3): 9, (1, 0, 2): 2})
    selected, path = headlong_search(criterion, ranking=[2, 1, 0, 3])
    assert selected == [1, 0, 2]
    assert criterion.asked[4:] == [(1, 2), (1, 0), (1, 0, 2), (1, 0, 2, 3)]
    assert path.drop(columns="action").to_numpy().tolist() == [[1, 5, 4], [0, 1, 2], [2, 2, 1]]


@pytest.mark.parametrize("n_classes", [2, 3])
def test_the_search_equals_the_plain_version(n_classes):
    design = ContaminatedDesign("VO", "SCBSNSV", n_classes, n_features=12)
    (X, y, _), (X_test, y_test, _) = design.draw(240, 0), design.draw(80, 1)
    criterion = HoldoutAccuracy(X, y, X_test, y_test)
    selected, path = headlong_search(criterion, rank_variables(X, y))
    assert (selected, criterion.score(selected)) == naive.search(X, y, X_test, y_test)
    model = ContaminatedDA("VVV", contaminated=True, n_starts=1, tol=1e-3).fit(X[:, selected], y)
    assert path["gain"].sum() == pytest.approx(model.score(X_test[:, selected], y_test))


def test_ranking_is_by_anova_and_a_constant_column_is_never_selected():
    X, y, _ = ContaminatedDesign(n_classes=3, n_features=20).draw(200, 0)
    expected = np.argsort(-f_classif(X, y)[0]).tolist()
    X = np.c_[X, np.full(200, 0.1)]
    assert rank_variables(X, y).tolist() == [*expected, 20]
    criterion = HoldoutAccuracy(X[:150], y[:150], X[150:], y[150:])
    assert 20 not in headlong_search(criterion, range(21)).selected
    assert criterion.score([20]) == -np.inf


def test_capped_and_forced():
    gains = {(2, 0): 1, (2, 1): 5, (2, 0, 1): 1, (2, 0, 1, 3): 1}
    assert headlong_search(Scripted(gains), range(4), forced=[2], max_size=3).selected == [2, 0, 1]


def test_removal_drops_a_variable_that_later_ones_make_useless():
    gains = {(0,): 3, (0, 1): 2, (1, 0): 1, (0, 1, 2): 4, (0, 2, 1): 4, (1, 2): 5, (2, 1): 5}
    selected, path = headlong_search(Scripted(gains), range(3), removal=True)
    assert selected == [1, 2]
    assert path["action"].tolist() == ["add", "add", "add", "remove"]

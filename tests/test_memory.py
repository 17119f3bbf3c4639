import tracemalloc

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import driftmix as dm

y = np.arange(1000) % 100
X = np.random.default_rng(0).normal(size=(1000, 100))
X[:, 0] += y


def peak_megabytes(work):
    tracemalloc.start()
    try:
        work()
        return tracemalloc.get_traced_memory()[1] / 2**20
    finally:
        tracemalloc.stop()


def test_fitting_makes_no_array_of_rows_by_classes_by_variables():
    dm.HeadlongDA().fit(X[:, :2], y % 2)  # compiles
    assert peak_megabytes(lambda: dm.HeadlongDA().fit(X, y)) < 50  # such an array takes 76


@pytest.mark.parametrize("model", [dm.ContaminatedDA("EII"), dm.MajorityClass()], ids=repr)
def test_predicting_makes_no_array_of_rows_by_classes(model):
    few, many = model.fit(X[:, :1], y).predict(X[:, :1]), np.tile(X[:, :1], (200, 1))
    assert peak_megabytes(lambda: assert_array_equal(model.predict(many), np.tile(few, 200))) < 80


def test_unlabelled_rows_are_not_copied_for_each_class():
    model = dm.ContaminatedDA("EII", contaminated=False).fit(X[:, :2], y)  # compiles
    assert peak_megabytes(lambda: model.fit(X, y, X_unlabelled=X)) < 20  # the copies take 76

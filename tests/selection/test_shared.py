"""What holds for each of the selection's models."""

import pickle
import warnings
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.base import clone
from sklearn.datasets import load_iris
from threadpoolctl import threadpool_info, threadpool_limits

from driftmix import ContaminatedDA, ContaminatedMixture, HeadlongDA, load, save
from driftmix.selection.blas import one_blas_thread

X, Y = load_iris(return_X_y=True)
MODELS = [HeadlongDA(), ContaminatedDA("EEE"), ContaminatedMixture(3, covariance="EEE")]


def process_state():
    return list(warnings.filters), np.geterr(), threadpool_info()


@pytest.mark.parametrize("kind", [HeadlongDA, ContaminatedDA])
def test_a_class_of_weight_zero_is_never_predicted(kind, tmp_path):
    save(kind(class_weight={1: 0}).fit(X, Y), tmp_path / "model")
    expected = kind().fit(X, Y).predict_proba(X) * [1, 0, 1]
    proba = load(tmp_path / "model").predict_proba(X)
    assert_allclose(proba, expected / expected.sum(axis=1, keepdims=True))
    with pytest.raises(ValueError, match="0 for every class"):
        kind(class_weight=dict.fromkeys(range(3), 0)).fit(X, Y)


@pytest.mark.parametrize("model", MODELS, ids=lambda model: type(model).__name__)
def test_threads_may_share_a_model_and_a_fit_leaves_the_process_alone(model):
    clone(model).fit(X, Y)  # its first use loads libraries
    with threadpool_limits(2):
        before = process_state()
        model = clone(model).fit(X, Y)
        assert process_state() == before
    state = pickle.dumps(model)
    for method in [model.predict_proba, model.contamination_proba]:
        with ThreadPoolExecutor(4) as pool:
            assert_allclose(np.concatenate(list(pool.map(method, np.split(X, 30)))), method(X))
    assert pickle.dumps(model) == state


def test_fits_that_overlap_leave_no_limit_behind():
    with threadpool_limits(2):
        before, first, second = threadpool_info(), one_blas_thread(), one_blas_thread()
        first.__enter__()
        second.__enter__()
        first.__exit__(None, None, None)
        assert threadpool_info() != before
        second.__exit__(None, None, None)
        assert threadpool_info() == before

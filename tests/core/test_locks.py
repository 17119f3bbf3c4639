import pickle
import sys
from concurrent.futures import ThreadPoolExecutor, wait
from copy import deepcopy
from functools import partial

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from sklearn.base import clone
from sklearn.naive_bayes import GaussianNB

import driftmix as dm
from driftmix.core.locks import lock_of
from driftmix.streams.wrappers import Refitted

rng = np.random.default_rng(0)
y = -np.sort(rng.integers(12, size=600))  # each new class moves the others' columns
X = rng.normal(size=(len(y), 3)) + 3 * y[:, None]
SEEDED = [kind(random_state=0) for kind in [dm.DriftMixture, dm.GMMVRD, dm.OGMMFVRD, dm.Dynse]]
MODELS = [*SEEDED, dm.IGMMCD(), dm.PreviousLabel(), Refitted(GaussianNB()), dm.DriftMonitor()]


@pytest.mark.parametrize("model", MODELS, ids=repr)
def test_whatever_reads_a_model_waits_for_its_lock(model, tmp_path):
    model = clone(model).fit(X, y)
    kind = type(model)
    properties = [n for n in dir(kind) if n[0] != "_" and isinstance(getattr(kind, n), property)]
    methods = [n for n in ["predict", "predict_proba", "contamination_proba"] if hasattr(kind, n)]
    calls = [partial(getattr, model, name) for name in properties]
    calls += [partial(getattr(model, name), X[:1]) for name in methods]
    calls += [partial(method, X, y) for method in [model.fit, model.partial_fit]]
    calls += [partial(pickle.dumps, model), partial(deepcopy, model)]
    if kind is not Refitted:
        calls += [partial(dm.save, model, tmp_path / "model")]
    with ThreadPoolExecutor(len(calls)) as pool, lock_of(model):
        futures = {pool.submit(call): call for call in calls}
        assert [futures[early] for early in wait(futures, timeout=0.1).done] == []
    for future in futures:
        future.result()


@pytest.mark.parametrize("model", [SEEDED[0], SEEDED[1], MODELS[-2]], ids=repr)
def test_a_reader_sees_only_the_models_between_another_threads_calls(model):
    cuts = [cut for first in range(50, len(y), 25) for cut in (first, first + 1)]
    chunks = list(zip(np.split(X, cuts), np.split(y, cuts), strict=True))
    alone = clone(model)
    answers = [alone.partial_fit(*chunk).predict(X[::40]).tolist() for chunk in chunks]
    shared = clone(model).fit(*chunks[0])

    def read():
        while True:
            copy = pickle.loads(pickle.dumps(shared))
            assert shared.predict(X[::40]).tolist() in answers
            assert copy.predict(X[::40]).tolist() == answers[[*cuts, 600].index(copy.n_rows_seen_)]
            if copy.n_rows_seen_ == len(y):
                return

    interval = sys.getswitchinterval()
    sys.setswitchinterval(1e-5)
    try:
        with ThreadPoolExecutor() as pool:
            reader = pool.submit(read)
            for chunk in chunks[1:]:
                shared.partial_fit(*chunk)
            reader.result()
    finally:
        sys.setswitchinterval(interval)
    assert_array_equal(shared.predict_proba(X), alone.predict_proba(X))

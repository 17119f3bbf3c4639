import multiprocessing
import signal
import threading
import time
import warnings
from concurrent.futures import ThreadPoolExecutor

import numba
import numpy as np
import pytest
from numba.extending import overload
from numpy.testing import assert_array_equal
from sklearn.base import clone
from sklearn.naive_bayes import GaussianNB

import driftmix as dm
from driftmix.core.interrupts import interrupts, sheltered
from driftmix.selection.fitting import SEARCH, STRUCTURES, arrange
from driftmix.selection.kernels.ecm import ecm
from driftmix.streams.wrappers import Refitted

y = np.where(np.arange(20_000) < 19_000, np.arange(20_000) % 2, 2)
X = np.random.default_rng(0).normal(size=(len(y), 3)) + y[:, None]
MODELS = [kind(random_state=0) for kind in [dm.DriftMixture, dm.GMMVRD, dm.OGMMFVRD, dm.Dynse]]
needs_timer = pytest.mark.skipif(not hasattr(signal, "setitimer"), reason="needs a timer")


def press_ctrl_c():
    """From sheltered work. Returns once the main thread has taken notice."""
    before = interrupts()[0]
    signal.raise_signal(signal.SIGINT)
    while interrupts()[0] == before:
        time.sleep(0.001)


@pytest.fixture
def interrupt_in():
    previous = signal.signal(signal.SIGALRM, signal.default_int_handler)
    yield lambda seconds: signal.setitimer(signal.ITIMER_REAL, seconds)
    signal.setitimer(signal.ITIMER_REAL, 0)
    signal.signal(signal.SIGALRM, previous)


@pytest.mark.parametrize("model", [*MODELS, dm.IGMMCD(), dm.PreviousLabel()], ids=repr)
@pytest.mark.parametrize(
    ("method", "end"), [("fit", None), ("partial_fit", None), ("partial_fit", 501)]
)
def test_an_interrupted_model_is_that_of_the_rows_it_has_seen(model, method, end, monkeypatch):
    step = "_advance" if isinstance(model, dm.DriftMixture) else "_run"
    stopped, run = clone(model).fit(X[:500], y[:500]), getattr(type(model), step)

    def interrupted(*arguments):
        events = run(*arguments)
        press_ctrl_c()
        return events

    rows = slice(0 if method == "fit" else 500, end)
    with monkeypatch.context() as patch:
        patch.setattr(type(model), step, interrupted)
        with pytest.raises(KeyboardInterrupt):
            getattr(stopped, method)(X[rows], y[rows])
    seen = stopped.n_rows_seen_
    assert 500 < seen < 19_000
    same = clone(model).fit(X[:seen], y[:seen])
    assert_array_equal(stopped.predict_proba(X[:200]), same.predict_proba(X[:200]))
    assert stopped.events_.equals(same.events_)
    assert signal.getsignal(signal.SIGINT) is signal.default_int_handler


@needs_timer
@pytest.mark.parametrize("model", [*MODELS, dm.IGMMCD(), dm.DriftMonitor()], ids=repr)
def test_a_loop_of_single_rows_goes_on_exactly_after_each_interrupt(model, interrupt_in):
    stopped, same = (clone(model).fit(X[:n], y[:n]) for n in (50, 5000))
    ask = getattr(stopped, "predict", len)
    rng = np.random.default_rng(0)

    def go_on():
        for row in range(stopped.n_rows_seen_, 5000):
            ask(X[row : row + 1])
            stopped.partial_fit(X[row : row + 1], y[row : row + 1])

    n_interrupts = 0
    while stopped.n_rows_seen_ < 5000:
        try:
            interrupt_in(rng.uniform(0.001, 0.012))
            go_on()
            interrupt_in(0)
        except KeyboardInterrupt:
            n_interrupts += 1
    assert n_interrupts
    assert stopped.events_.equals(same.events_)
    if hasattr(model, "predict"):
        assert_array_equal(stopped.predict_proba(X[:200]), same.predict_proba(X[:200]))


@needs_timer
def test_an_interrupt_in_compiled_code_arrives_as_an_exception(interrupt_in):
    def fit_for_long():
        interrupt_in(0.02)
        for _ in range(100):
            dm.ContaminatedDA().fit(X, y).predict(X)

    dm.ContaminatedDA("EII", contaminated=False).fit(X, y).predict(X)  # compiles
    for _ in range(5):
        with pytest.raises(KeyboardInterrupt):
            fit_for_long()


@pytest.mark.parametrize("learning", [False, True])
def test_compiling_stops_at_once_unless_a_model_is_learning(learning):
    def interrupt():
        pass

    @overload(interrupt)
    def while_compiling():
        press_ctrl_c()
        return lambda: None

    compiled = numba.njit(lambda: interrupt())
    with pytest.raises(KeyboardInterrupt):
        sheltered(compiled, learning=learning)
    assert bool(compiled.signatures) == learning


def test_no_handler_is_ever_replaced():
    handlers = []

    class Spy(dm.MajorityClass):
        def _run(self, *arguments):
            handlers.append(signal.getsignal(signal.SIGINT))
            return super()._run(*arguments)

    Spy().fit(X, y).partial_fit(X[:1], y[:1]).predict(X)
    assert set(handlers) == {signal.default_int_handler}


def test_sheltered_work_raises_and_warns_as_its_caller_would():
    with np.errstate(divide="raise"), pytest.raises(FloatingPointError):
        sheltered(np.log, 0)
    with pytest.warns(UserWarning, match="mind"):
        sheltered(warnings.warn, "mind")


@pytest.mark.skipif("fork" not in multiprocessing.get_all_start_methods(), reason="needs fork")
def test_both_sides_of_a_fork_go_on_learning():
    model = dm.MajorityClass().fit(X, y)
    child = multiprocessing.get_context("fork").Process(target=model.fit, args=(X, y), daemon=True)
    child.start()
    assert "driftmix" not in [thread.name for thread in threading.enumerate()]
    child.join(30)
    assert child.exitcode == 0
    assert model.partial_fit(X, y).n_rows_seen_ == 2 * len(y)


def test_ecm_gives_up_when_told_to():
    arguments = arrange(X, y), np.arange(3), STRUCTURES["VVV"], SEARCH
    assert len(ecm(*arguments, np.array([1]))[1]) == 1
    assert len(ecm(*arguments, np.array([0]))[1]) > 1


def test_a_model_learns_in_another_thread():
    with ThreadPoolExecutor() as pool:
        assert pool.submit(dm.MajorityClass().fit, X, y).result().n_rows_seen_ == len(y)


def test_an_interrupt_stops_a_refit_at_once_and_undoes_its_block():
    class Stopped(GaussianNB):
        def fit(self, X, y):
            if len(X) == 600:
                signal.raise_signal(signal.SIGINT)
            return super().fit(X, y)

    model = Refitted(Stopped())
    with pytest.raises(KeyboardInterrupt):
        model.fit(X, y)
    assert model.n_rows_seen_ == len(model._state["window"]) == 400
    same = Refitted(GaussianNB()).fit(X[:400], y[:400])
    assert_array_equal(model.predict_proba(X[:50]), same.predict_proba(X[:50]))


@pytest.mark.parametrize(("presses", "n_learned"), [(1, 100), (2, 1)])
def test_only_a_second_interrupt_cuts_a_river_models_block_short(presses, n_learned):
    learned = []

    class Slow(pytest.importorskip("river.naive_bayes").GaussianNB):
        def learn_one(self, x, y):
            for _ in range(0 if learned else presses):
                press_ctrl_c()
            learned.append(y)

    with pytest.raises(KeyboardInterrupt):
        dm.as_stream_classifier(Slow()).fit(X, y)
    assert len(learned) == n_learned

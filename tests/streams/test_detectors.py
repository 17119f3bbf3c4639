import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from driftmix import ADWIN, DDM, ECDD, EDDM, GMMVRD, Detector, Timer, make_stream
from tests.streams import naive


@given(st.integers(0, 999), st.sampled_from([1, 2, "ross"]))
def test_ecdd_equals_its_equations(seed, limit):
    errors = np.random.default_rng(seed).random(150) < np.linspace(0.1, 0.6, 150)
    start = 0
    for t, signal in enumerate(ECDD(limit).signals(errors)):
        assert signal == naive.ecdd(errors[start : t + 1].tolist(), limit)
        start = t + 1 if signal == "drift" else start


@pytest.mark.parametrize("limit", [1, "ross"])
def test_one_means_an_error(limit):
    alarms = np.flatnonzero(ECDD(limit).signals([0] * 500 + [1] * 500) == "drift")
    assert 500 <= alarms[0] < 505


def test_ross_limit_gives_a_run_length_near_400():
    rng, lengths = np.random.default_rng(0), []
    for _ in range(150):
        state, t = ECDD("ross").start(), 0
        while ECDD.step(state, rng.random() < 0.2) != 2 or t < 50:
            t += 1
        lengths.append(t - 50)
    assert 270 < np.mean(lengths) < 480


def rising(seed):
    return np.random.default_rng(seed).random(1500) < np.repeat([0.1, 0.5], [1000, 500])


@pytest.mark.parametrize(("detector", "plain"), [(DDM(), naive.ddm), (EDDM(), naive.eddm)])
@given(seed=st.integers(0, 999))
def test_ddm_and_eddm_equal_their_equations(detector, plain, seed):
    assert detector.signals(rising(seed)).tolist().index("drift") == plain(rising(seed))


@given(st.integers(0, 999))
def test_adwin_fires_soon_after_an_exhaustive_search_would(seed):
    first = ADWIN().signals(rising(seed)).tolist().index("drift")
    assert 0 <= first - naive.adwin(rising(seed)) <= 64


def retrainings(detector):
    X, y, _ = make_stream("Sine1", 0)
    events = GMMVRD(detector=detector, random_state=0).fit(X[:1000], y[:1000]).events_
    return events.query("kind == 'retrained'")["row"].to_numpy()


def test_the_timer_retrains_every_m_plus_2_rows():
    assert set(np.diff(retrainings(Timer()))) == {52}
    assert len(retrainings(Timer(np.inf))) == 0


def test_a_user_can_bring_a_detector():
    class EveryHundred(Detector):
        def start(self):
            return np.zeros(1)

        @staticmethod
        def step(state, error):
            state[0] += 1
            return 2 if state[0] > 100 else 0

    assert set(np.diff(retrainings(EveryHundred()))) == {102}


def test_a_failing_detector_is_an_error():
    class Broken(Timer):
        @staticmethod
        def step(state, error):
            return int(state[5])

    with pytest.raises(ValueError, match="step raised"):
        retrainings(Broken())


@pytest.mark.parametrize("errors", [[0.1, 0.9], [0, 2], [-1, 1], [0, np.nan], ["0"], [[0, 1]]])
def test_outcomes_other_than_0_and_1_are_refused(errors):
    with pytest.raises(ValueError, match=r"0 \(right\) or 1"):
        DDM().signals(errors)

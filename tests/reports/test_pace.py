import numpy as np
import pandas as pd
import pytest

from driftmix.app.reports.pace import DAY, HOUR, Ticks, lapses

MONDAY = pd.Timestamp("2024-01-01").timestamp()


def found(seconds, earlier=None):
    return [lapse.what for lapse in lapses(earlier or Ticks(), seconds, seconds[-1])]


def office(step, days=28):
    seconds = np.arange(0, days * DAY, step)
    open_ = (seconds // DAY % 7 < 5) & (abs(seconds % DAY - 13 * HOUR) <= 4 * HOUR)
    return MONDAY + seconds[open_]


def arrivals(rng, night=1.0, n=30_000):
    seconds = rng.exponential(60, n).cumsum()
    by_day = abs(seconds % DAY - 14 * HOUR) < 7 * HOUR
    return MONDAY + seconds[by_day | (rng.random(n) < night)]


STEADY = {
    "jitter": lambda rng: MONDAY + 60 * np.arange(9000) + rng.uniform(-25, 25, 9000),
    "dropped rows": lambda rng: MONDAY + 60.0 * np.flatnonzero(rng.random(9000) > 0.1),
    "random": arrivals,
    "slow nights": lambda rng: arrivals(rng, 0.1),
    "closed nights": lambda rng: arrivals(rng, 0),
    "bursts": lambda rng: MONDAY + rng.lognormal(3, 1, 9000).cumsum(),
    "office minutes": lambda rng: office(60),
    "office hours": lambda rng: office(HOUR, 200),
    "one weekend": lambda rng: office(600, 9),
    "dates only": lambda rng: MONDAY + DAY * np.arange(400.0).repeat(rng.poisson(30, 400)),
}


@pytest.mark.parametrize("name", STEADY)
def test_a_steady_pace_is_no_finding_but_a_lost_fortnight_is(name):
    seconds = STEADY[name](np.random.default_rng(0))
    assert found(seconds) == []
    seconds[len(seconds) // 2 + 3 :] += 14 * DAY
    assert found(seconds) == ["hole"]


def test_each_of_three_short_outages_is_a_hole():
    rows = np.delete(np.arange(6000), np.r_[1000:1030, 2700:2730, 4100:4130])
    assert found(MONDAY + 60.0 * rows) == ["hole"] * 3


@pytest.mark.parametrize(("random", "ratio"), [(False, 2), (False, 0.2), (False, 60), (True, 3)])
def test_a_new_rate_is_one_finding(random, ratio):
    steps = np.random.default_rng(0).exponential(60, 6000) if random else np.full(6000, 60.0)
    steps[3000:] *= ratio
    seconds = MONDAY + steps.cumsum()
    (lapse,) = lapses(Ticks(), seconds, seconds[-1])
    assert lapse.what == "rate" and 1 + lapse.size == pytest.approx(1 / ratio, rel=0.4)


def test_an_offices_daily_files_show_only_the_day_that_was_lost():
    seconds, ticks, holes = office(20), Ticks(), []
    for day in np.delete(np.arange(28), 16):
        if len(own := seconds[(seconds - MONDAY) // DAY == day]):
            holes += [(day, what) for what in found(own, ticks)]
            ticks = ticks.then(own).thinned()
    assert holes == [(17, "hole")]

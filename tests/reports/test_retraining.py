import numpy as np
import pandas as pd
import pytest

from driftmix import make_stream
from driftmix.app.reports.retraining import retraining_verdict
from driftmix.app.reports.stream import example

ROWS = np.arange(1800)
NOISE = np.random.default_rng(0).normal(size=(len(ROWS), 3))
RUNS = np.cumsum(np.random.default_rng(1).random(len(ROWS)) < 0.02) % 2
SEASONS = NOISE + 3 * np.sin(ROWS / 40)[:, None]
STEADY = {
    "labels in runs": (NOISE + RUNS[:, None], RUNS),
    "sorted batches of noise": (NOISE, ROWS // 60 % 3),
    "labels in a cycle": (NOISE, ROWS % 3),
    "variables in a cycle": (SEASONS, SEASONS[:, 0] > 0),
    "a rule that takes many rows to learn": (NOISE, NOISE.prod(axis=1) > 0),
}


def verdict(X, y, delay=0):
    return retraining_verdict(pd.DataFrame(X), pd.Series(y), np.full(len(y), delay))


@pytest.mark.parametrize("name", STEADY)
def test_retraining_does_not_pay_where_nothing_drifts(name):
    assert verdict(*STEADY[name]).startswith("Retraining shows no clear gain")


@pytest.mark.parametrize("name", ["Sine1", "SEA", "example"])
def test_retraining_pays_under_real_drift(name):
    X, y = (example().X, example().y) if name == "example" else make_stream(name, 0)[:2]
    assert verdict(X, y).startswith("Retraining pays.")


def test_retraining_learns_only_labels_that_have_arrived():
    y = (NOISE[:, 0] > 0) ^ (ROWS >= 1200)
    assert verdict(NOISE, y).startswith("Retraining pays.")
    assert verdict(NOISE, y, delay=600).startswith("Retraining shows no clear gain")
    assert verdict(NOISE, y, delay=1790).startswith("Too few labels")


def test_a_class_that_comes_later_is_named():
    y = np.where(ROWS < 1500, np.where(NOISE[:, 0] > 0, "a", "b"), "c")
    assert "Only a retrained model can name 'c'" in verdict(NOISE, y)

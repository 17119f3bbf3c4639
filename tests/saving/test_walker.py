from types import SimpleNamespace

import numpy as np
import pytest
from numpy.testing import assert_equal

from driftmix.core.storing import Walker, described


def leaf(walk):
    walk.ints("columns", "m", below=3)
    walk.floats("weights", "m", 2, low=0)


def declare(walk):
    used = walk.ints("used=_used", below=5)
    walk.arrays("ring", np.s_[:used], high=1)
    walk.arrays("last=ring", 3)
    walk.part("leaf", SimpleNamespace, leaf)
    walk.part("spare", SimpleNamespace, leaf, optional=True)


def stored():
    part = SimpleNamespace(columns=np.array([2, 0]), weights=np.eye(2))
    holder = SimpleNamespace(_used=2, ring=np.ones(4, np.float32), leaf=part, spare=None)
    return described(holder, declare)


def restored(content):
    declare(Walker(holder := SimpleNamespace(ring=np.zeros(4, np.float32)), content))
    return holder


def test_one_declaration_saves_and_restores_what_is_in_use():
    part = {"columns": [2, 0], "weights": np.eye(2)}
    assert_equal(stored(), {"used": 2, "ring": [1, 1], "last": 1, "leaf": part, "spare": None})
    holder = restored(stored())
    assert_equal([holder._used, holder.ring, vars(holder.leaf)], [2, [1, 1, 0, 1], part])


@pytest.mark.parametrize(
    "change",
    [
        {"used": 5},
        {"used": 2.0},
        {"used": [2]},
        {"ring": [1]},
        {"ring": [1, 2]},
        {"ring": [1, np.nan]},
        {"ring": [1, -1e300]},  # too large for single precision
        {"leaf": None},
        {"leaf": {"columns": [3, 0], "weights": np.eye(2)}},
        {"leaf": {"columns": [2], "weights": np.eye(2)}},
        {"leaf": {"columns": [2, 0], "weights": np.ones(2)}},
        {"leaf": {"columns": [2, 0], "weights": np.ones((2, 2, 1))}},
    ],
)
def test_a_wrong_shape_type_or_range_is_refused(change):
    with pytest.raises((ValueError, TypeError)):
        restored(stored() | change)

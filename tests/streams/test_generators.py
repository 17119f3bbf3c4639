from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from driftmix import make_stream
from driftmix.streams.generators import GENERATORS
from driftmix_study.streams.replication.descriptions import check_generator
from driftmix_study.streams.replication.oracle import oracle


@pytest.mark.parametrize(
    ("name", "shape", "drifts", "ceiling"),
    [
        ("Circles", (8000, 2), 3, 0.884),
        ("Sine1", (10000, 2), 4, 0.895),
        ("Sine2", (10000, 2), 4, 0.895),
        ("V5", (9996, 2), 4, 0.883),
        ("V9", (8992, 2), 8, 0.914),
        ("SEA", (8000, 3), 3, 0.898),
        ("SEARec", (16000, 3), 7, 0.898),
    ],
)
def test_shape_and_ceiling(name, shape, drifts, ceiling):
    stream = make_stream(name, 0)
    assert (stream.X.shape, len(stream.drifts)) == (shape, drifts)
    assert np.mean(oracle(name, stream.X) == stream.y) == pytest.approx(ceiling, abs=0.01)
    assert_array_equal(stream.X, make_stream(name, 0).X)
    assert not np.array_equal(stream.X, make_stream(name, 1).X)


def test_virtual_clusters_are_gumbel():
    X, y, _ = make_stream("V5", 0)
    wide = X[y == 2]
    assert_allclose(wide.mean(axis=0), 3.92, atol=0.06)
    assert_allclose(wide.var(axis=0), 1.332, rtol=0.1)
    assert (np.median(wide, axis=0) < wide.mean(axis=0) - 0.1).all()


@pytest.mark.parametrize("change", [{"concepts": [8, 9, 7, 9.5]}, {"side": 9.0}])
def test_the_check_notices_a_different_generator(change):
    other = replace(GENERATORS["SEA"], **change).draw(np.random.default_rng(0))
    assert check_generator("SEA", other)["p_value"] < 1e-6

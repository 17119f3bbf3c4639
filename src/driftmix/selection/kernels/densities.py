"""Log densities of the contaminated normal: α N(μ, Σ) + (1 − α) N(μ, ηΣ)."""

import math
from typing import NamedTuple

import numpy as np

from driftmix.core.arrays import Floats, Ints
from driftmix.core.compiling import kernel, vector_kernel
from driftmix.selection.kernels.linalg import log_determinant, whiten

LOG_2PI = math.log(2 * math.pi)
NEGLIGIBLE = 40.0  # exp(−40) vanishes beside 1
FARTHEST = 1e300
_TAYLOR = tuple(tuple(1 / math.factorial(k + i) for i in range(4)) for k in (4, 0))


class Parameters(NamedTuple):
    """One entry for each class. Factors are lower triangular, or (p, 1) for diagonal ones."""

    priors: Floats
    means: Floats
    factors: Floats
    alpha: Floats
    eta: Floats


@vector_kernel
def distances(
    model: Parameters,
    g: int,
    columns: Floats,
    subset: Ints,
    first: int | np.int64,
    work: Floats,
    out: Floats,
) -> None:
    """Squared Mahalanobis distances to class `g`, of as many rows from `first` as fill `out`."""
    p, n = len(subset), len(out)
    centred = work[: p * n].reshape(p, n)
    for a in range(p):
        column, mean = columns[subset[a], first : first + n], model.means[g, a]
        for i in range(n):
            centred[a, i] = column[i] - mean
    whiten(model.factors[g], centred)
    out.fill(0.0)
    for a in range(p):
        for i in range(n):
            out[i] += centred[a, i] * centred[a, i]


@vector_kernel
def _decay(x: float) -> float:
    """exp(−x) for x ≥ 0, within 1e-13. Unlike `math.exp`, it vectorises."""
    s = -min(x, NEGLIGIBLE) / 64
    s2, value = s * s, 0.0
    for a, b, c, d in _TAYLOR:  # four terms at a time, so that few steps wait for each other
        value = value * (s2 * s2) + ((a + b * s) + s2 * (c + d * s))
    for _ in range(6):
        value *= value
    return value if x < NEGLIGIBLE else 0.0


@kernel
def _log_weights(model: Parameters, g: int) -> tuple[float, float]:
    """log(π_g × weight × density) at the centre, for the good part and for the bad."""
    p = model.means.shape[1]
    peak = np.log(model.priors[g]) - 0.5 * (p * LOG_2PI + log_determinant(model.factors[g]))
    bad = np.log(1 - model.alpha[g]) - 0.5 * p * math.log(model.eta[g])
    return peak + math.log(model.alpha[g]), peak + bad


@vector_kernel
def contamination(model: Parameters, g: int, distance: Floats, bad: Floats) -> float:
    """Write each row's P(bad | x, g), and return the sum of log π_g f_g(x)."""
    good_weight, bad_weight = _log_weights(model, g)
    bad_rate, total = 0.5 / model.eta[g], 0.0
    for first in range(0, len(distance), 1000):  # 1000 factors of at most 2 cannot overflow
        product, chunk, out = 1.0, distance[first : first + 1000], bad[first : first + 1000]
        for i in range(len(chunk)):
            a, b = good_weight - 0.5 * chunk[i], bad_weight - bad_rate * chunk[i]
            ratio = _decay(abs(a - b))
            out[i] = (1.0 if b > a else ratio) / (1 + ratio)
            total += b if b > a else a
            product *= 1 + ratio
        total += math.log(product)
    return total


@vector_kernel
def log_joint(model: Parameters, g: int, distance: Floats, out: Floats) -> None:
    """Write each row's log π_g f_g(x)."""
    good_weight, bad_weight = _log_weights(model, g)
    bad_rate = 0.5 / model.eta[g]
    for i in range(len(distance)):
        out[i] = 1 + _decay(abs(good_weight - bad_weight - (0.5 - bad_rate) * distance[i]))
    for i in range(len(distance)):
        a, b = good_weight - 0.5 * distance[i], bad_weight - bad_rate * distance[i]
        out[i] = max(a, b) + math.log(out[i])


@kernel
def evaluate(model: Parameters, columns: Floats, subset: Ints) -> tuple[Floats, Floats]:
    """log π_g f_g(x) and P(bad | x, g), each class × row."""
    shape = (len(model.priors), columns.shape[1])
    joint, bad = np.empty(shape), np.empty(shape)
    distance, work = np.empty(shape[1]), np.empty(len(subset) * shape[1])
    for g in range(shape[0]):
        distances(model, g, columns, subset, np.int64(0), work, distance)
        for i in range(len(distance)):
            distance[i] = distance[i] if distance[i] < FARTHEST else FARTHEST
        log_joint(model, g, distance, joint[g])
        contamination(model, g, distance, bad[g])
    return joint, bad

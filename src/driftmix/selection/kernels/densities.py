"""Log densities of f_g(x) = α_g φ(x; μ_g, Σ_g) + (1 − α_g) φ(x; μ_g, η_g Σ_g).

π_g f_g(x) is the numerator of Eq. 6 in Sánchez, Dean and Neocleous (2023), without its powers v.
With the distance d = (x − μ_g)ᵀ Σ_g⁻¹ (x − μ_g) and c = log π_g − ½ (p log 2π + log|Σ_g|),
it equals exp(a) + exp(b), where

    a = c + log α_g − d / 2                                the good part,
    b = c + log(1 − α_g) − (p / 2) log η_g − d / (2 η_g)   the bad part.
"""

import math
from typing import NamedTuple

import numpy as np

from driftmix.core.arrays import Floats, Ints
from driftmix.core.compiling import kernel, row_kernel
from driftmix.selection.kernels.linalg import Rows, distances, log_determinant

LOG_2PI = math.log(2 * math.pi)
NEGLIGIBLE = 40.0  # exp(−40) vanishes beside 1
HUGE = 1e300


class Parameters(NamedTuple):
    """One entry for each class. Factors are lower triangular, or (p, 1) for diagonal ones."""

    priors: Floats
    means: Floats
    factors: Floats
    alpha: Floats
    eta: Floats


@row_kernel
def _peaks(model: Parameters, g: int) -> tuple[float, float]:
    """a and b at the centre, where d = 0."""
    p = model.means.shape[1]
    c = np.log(model.priors[g]) - 0.5 * (p * LOG_2PI + log_determinant(model.factors[g]))
    good_peak = c + math.log(model.alpha[g])
    bad_peak = c + np.log(1 - model.alpha[g]) - 0.5 * p * math.log(model.eta[g])
    return good_peak, bad_peak


@row_kernel
def _mix(a: float, b: float) -> tuple[float, float]:
    """u = P(bad | x, g) = exp(b) / (exp(a) + exp(b)), and that sum over its larger term."""
    gap = abs(a - b)
    ratio = math.exp(-gap) if gap < NEGLIGIBLE else 0.0
    return (1.0 if b > a else ratio) / (1 + ratio), 1 + ratio


@row_kernel
def log_joint(model: Parameters, g: int, distance: Floats, bad: Floats, joint: Floats) -> None:
    """Write each row's P(bad | x, g) and its log π_g f_g(x)."""
    good_peak, bad_peak = _peaks(model, g)
    for i in range(len(distance)):
        a = good_peak - distance[i] / 2
        b = bad_peak - distance[i] / (2 * model.eta[g])
        bad[i], excess = _mix(a, b)
        joint[i] = max(a, b) + math.log(excess)


@row_kernel
def summed_log_joint(model: Parameters, g: int, distance: Floats, bad: Floats) -> float:
    """`log_joint` where only the sum is needed. The logarithm of a product serves many rows."""
    good_peak, bad_peak = _peaks(model, g)
    bad_rate = 0.5 / model.eta[g]
    total = 0.0
    product = 1.0
    for i in range(len(distance)):
        a = good_peak - distance[i] / 2
        b = bad_peak - distance[i] * bad_rate
        bad[i], excess = _mix(a, b)
        total += max(a, b)
        product *= excess
        if product > HUGE:
            total += math.log(product)
            product = 1.0
    return total + math.log(product)


@kernel
def evaluate(model: Parameters, columns: Floats, subset: Ints) -> tuple[Floats, Floats, Ints]:
    """log π_g f_g(x) and P(bad | x, g), each class × row, and each row's most probable class."""
    n = columns.shape[1]
    joint = np.empty((len(model.priors), n))
    bad = np.empty(joint.shape)
    best = np.zeros(n, np.int64)
    distance = np.empty(n)
    rows = Rows(columns, subset, 0, n, 0)
    for g in range(len(joint)):
        distances(rows, model.means[g], model.factors[g], distance)
        for i in range(n):
            if not distance[i] < HUGE:  # it overflowed
                distance[i] = HUGE
        log_joint(model, g, distance, bad[g], joint[g])
        for i in range(n):
            best[i] = g if joint[g, i] > joint[best[i], i] else best[i]
    return joint, bad, best

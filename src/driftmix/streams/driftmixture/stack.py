"""Combining the experts: P(class) ∝ Π P_e(class)^w_e, with weights that a Kalman filter tracks."""

import math
from typing import NamedTuple

import numpy as np

from driftmix.core.arrays import Bools, Floats
from driftmix.core.compiling import row_kernel

FLOOR = 0.05  # no expert can veto a class
PRIOR_VARIANCE, DRIFT = 0.05, 1e-4
HEDGE_RATE = 0.01


class Stack(NamedTuple):
    weights: Floats
    covariance: Floats
    drift: Floats  # 0 for an expert that is left out
    hedge: Floats  # one value: the share of the probability that is spread evenly


def new_stack(present: Bools) -> Stack:
    ones = present.astype(np.float64)
    return Stack(ones / ones.sum(), np.diag(PRIOR_VARIANCE * ones), DRIFT * ones, np.full(1, 0.05))


@row_kernel
def stack_step(
    stack: Stack,
    opinions: Floats,
    label: int,
    work: Floats,
    out: Floats,
) -> None:
    """Write the class probabilities, then learn `label` unless it is negative.

    `opinions` is expert × class, and is overwritten by its logarithm.
    """
    weights, covariance, drift, hedge = stack
    noise = hedge[0]
    n_experts, n_classes, top, total = len(weights), len(out), -np.inf, 0.0
    for c in range(n_classes):
        out[c] = 0.0
        for e in range(n_experts):
            opinions[e, c] = math.log(opinions[e, c] + FLOOR / n_classes) if drift[e] else 0.0
            out[c] += weights[e] * opinions[e, c]
        top = max(top, out[c])
    for c in range(n_classes):
        out[c] = math.exp(out[c] - top)
        total += out[c]

    if label >= 0:  # a Kalman step whose curvature is the gradient's outer product
        clean = (1 - noise) * out[label] / total
        credit, spread = clean / (clean + noise / n_classes), 1.0
        unexplained = noise / n_classes / (clean + noise / n_classes)  # online EM for the hedge
        hedge[0] = min(max(noise + HEDGE_RATE * (unexplained - noise), 0.002), 0.3)
        for e in range(n_experts):
            expected = 0.0
            for c in range(n_classes):
                expected += out[c] * opinions[e, c]
            work[0, e] = credit * (opinions[e, label] - expected / total)
        for e in range(n_experts):
            work[1, e] = 0.0
            for other in range(n_experts):
                work[1, e] += covariance[e, other] * work[0, other]
            spread += work[0, e] * work[1, e]
        for e in range(n_experts):
            gain = work[1, e] / spread
            weights[e] += gain
            for other in range(n_experts):
                covariance[e, other] -= gain * work[1, other]
            covariance[e, e] += drift[e]
    for c in range(n_classes):
        out[c] = (1 - noise) * out[c] / total + noise / n_classes

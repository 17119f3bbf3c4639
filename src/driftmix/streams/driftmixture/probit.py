"""What the label is there: Bayesian probit regression on the components, class against rest.

P(class | x) = ε + (1 − 2ε) Φ(wᵀφ(x)), with a Gaussian belief about w that is updated by matching
moments. The noise rate ε lets a boundary grow sharp although some labels are wrong.
"""

import math
from typing import NamedTuple

import numpy as np

from driftmix.core.arrays import Floats
from driftmix.core.compiling import row_kernel

NEGLIGIBLE = 0.01  # a row that would move the score by less, in standard deviations, is skipped


class Probit(NamedTuple):
    """With two classes, only the first has a model."""

    means: Floats  # class × input
    covariances: Floats
    prior: Floats  # each weight's variance at the start


def empty_probit(n_classes: int, n_inputs: int) -> Probit:
    shape = (n_classes, n_inputs)
    return Probit(np.zeros(shape), np.zeros((*shape, n_inputs)), np.zeros(n_inputs))


@row_kernel
def reset(model: Probit, weights: Floats, linear_variance: float, local_variance: float) -> None:
    """Return to the prior. The linear terms share theirs, so that many variables add no spread."""
    means, covariances, prior = model
    total = 0.0
    for weight in weights:
        total += weight**2
    for a in range(len(prior)):
        prior[a] = 2 * linear_variance / max(total, 2.0) if a <= len(weights) else local_variance
    prior[0] = linear_variance
    for c in range(len(means)):
        for a in range(len(prior)):
            for b in range(len(prior)):
                covariances[c, a, b] = 0.0
            means[c, a], covariances[c, a, a] = 0.0, prior[a]


@row_kernel
def _product(matrices: Floats, c: int, inputs: Floats, out: Floats) -> float:
    """Write Pφ and return φᵀPφ. Four rows at a time, since these loops are short."""
    n, total = len(inputs), 0.0
    for a in range(0, n - 3, 4):
        s0 = s1 = s2 = s3 = 0.0
        for b in range(n):
            s0 += matrices[c, a, b] * inputs[b]
            s1 += matrices[c, a + 1, b] * inputs[b]
            s2 += matrices[c, a + 2, b] * inputs[b]
            s3 += matrices[c, a + 3, b] * inputs[b]
        out[a], out[a + 1], out[a + 2], out[a + 3] = s0, s1, s2, s3
    for a in range(n - n % 4, n):
        s0 = 0.0
        for b in range(n):
            s0 += matrices[c, a, b] * inputs[b]
        out[a] = s0
    for a in range(n):
        total += out[a] * inputs[a]
    return total


@row_kernel
def probit_step(
    model: Probit,
    inputs: Floats,
    n_classes: int,
    label: int,
    noise: float,
    drift: float,
    work: Floats,
    out: Floats,
) -> None:
    """Write the noise-free class probabilities to `out`, then learn `label` unless it is negative.

    After learning, each weight's variance grows by `drift` times its prior.
    """
    means, covariances, prior = model
    n, n_models = len(inputs), 1 if n_classes <= 2 else n_classes
    third = second = first = -np.inf  # only the three leading classes are weighed up and corrected
    for c in range(n_models):
        score = 0.0
        for a in range(n):
            score += means[c, a] * inputs[a]
        out[c] = score
        third, second, first = (
            max(third, min(second, score)),
            max(second, min(first, score)),
            max(first, score),
        )
    total = 0.0
    for c in range(n_models):
        score, out[c] = out[c], 1e-9
        if score < third and c != label:
            continue
        # One reciprocal: the compiler would move a plain division into the innermost loop.
        per_sd = 1 / math.sqrt(1 + max(_product(covariances, c, inputs, work), 0.0))
        chance = 0.5 * math.erfc(-score * per_sd * math.sqrt(0.5))
        if score >= third:
            out[c] += chance
            total += out[c]
        if label < 0:
            continue
        sign, hit = (1.0, chance) if c == label else (-1.0, 1 - chance)
        z = sign * score * per_sd
        density = math.exp(-0.5 * min(z * z, 1000.0)) * math.sqrt(0.5 / math.pi)
        pull = (1 - 2 * noise) * density / (noise + (1 - 2 * noise) * hit)
        if pull > NEGLIGIBLE:
            shift, shrink = sign * pull * per_sd, pull * (pull + z) * per_sd**2
            for a in range(n):
                means[c, a] += shift * work[a]
                factor = shrink * work[a]
                for b in range(n):
                    covariances[c, a, b] -= factor * work[b]
        for a in range(n if drift else 0):
            covariances[c, a, a] += drift * prior[a]
    if n_classes == 2:
        out[1] = max(1 - out[0], 0.0)
    else:
        for c in range(n_classes):
            out[c] /= total

"""One list of labelled Gaussians: scoring, and the online updates of Eqs. 8 to 11.

Covariances are held as Cholesky factors, so no update can make them indefinite.
"""

import math
from typing import NamedTuple

import numpy as np

from driftmix.core.arrays import Bools, Floats, Ints
from driftmix.core.compiling import inlined, kernel, row_kernel
from driftmix.streams.kernels.units import Units, n_varying

LOG_2PI = math.log(2 * math.pi)
LOG_UNDERFLOW = -745.0  # below this, a density is 0 in double precision
LARGEST_MASS = 100.0  # that a step in learned units is divided by
STEADYING_ROWS = 0.5  # times the squared number of variables
MIN_SCALE = 1e-50  # repeated rows shrink a factor for ever; this keeps distances finite


class Mixture(NamedTuple):
    """The first `size[0]` entries of each array are in use, oldest first."""

    size: Ints
    labels: Ints
    masses: Floats
    means: Floats
    factors: Floats  # lower triangular
    log_peaks: Floats  # each Gaussian's log density at its mean
    diagonal: Bools  # if set, the factor is zero below its diagonal, which saves most of the work


def empty_mixture(capacity: int, n_features: int) -> Mixture:
    return Mixture(
        size=np.zeros(1, np.int64),
        labels=np.zeros(capacity, np.int64),
        masses=np.zeros(capacity),
        means=np.zeros((capacity, n_features)),
        factors=np.zeros((capacity, n_features, n_features)),
        log_peaks=np.zeros(capacity),
        diagonal=np.zeros(capacity, np.bool_),
    )


def with_capacity(mixture: Mixture, capacity: int) -> Mixture:
    """The same Gaussians, with room for at least `capacity` of them."""
    if capacity <= len(mixture.labels):
        return mixture
    grown = empty_mixture(capacity, mixture.means.shape[1])
    for old, new in zip(mixture, grown, strict=True):
        new[: len(old)] = old
    return grown


@kernel
def relative_density(gap: float) -> float:
    """exp(gap) for a gap to the largest log density, skipping what a sum would round away."""
    return 1.0 if gap == 0 else math.exp(gap) if gap > -40 else 0.0


@kernel
def log_peak(factors: Floats, j: int) -> float:
    """The log of Eq. 2's constant."""
    total = 0.0
    for a in range(factors.shape[1]):
        total -= math.log(factors[j, a, a]) + 0.5 * LOG_2PI
    return total


@kernel
def score(mixture: Mixture, x: Floats, log_joint: Floats, scratch: Floats) -> None:
    """Write log π_j N_j(x) for every Gaussian."""
    size, _, masses, means, factors, log_peaks, diagonal = mixture
    total = 0.0
    for j in range(size[0]):
        total += masses[j]
    log_total = math.log(total) if size[0] else 0.0
    for j in range(size[0]):
        distance = 0.0
        if diagonal[j]:
            for a in range(len(x)):
                distance += ((x[a] - means[j, a]) / factors[j, a, a]) ** 2
        else:
            for a in range(len(x)):
                residual = x[a] - means[j, a]
                for b in range(a):
                    residual -= factors[j, a, b] * scratch[b]
                scratch[a] = residual / factors[j, a, a]
                distance += scratch[a] ** 2
        if math.isnan(distance):  # an overflow times a zero
            distance = np.inf
        log_joint[j] = math.log(masses[j]) - log_total + log_peaks[j] - 0.5 * distance


@kernel
def class_probabilities(mixture: Mixture, log_joint: Floats, floor: float, out: Floats) -> int:
    """Eq. 4: each class counts with its best Gaussian alone. Return the best class.

    If no Gaussian lies above `floor`, `out` stays zero and the answer is -1.
    """
    best, top = -1, floor
    for j in range(mixture.size[0]):
        if log_joint[j] > top:
            best, top = mixture.labels[j], log_joint[j]
    if best < 0:
        return best
    for label in range(len(out)):
        out[label] = -np.inf
    for j in range(mixture.size[0]):
        out[mixture.labels[j]] = max(out[mixture.labels[j]], log_joint[j])
    total = 0.0
    for label in range(len(out)):
        out[label] = math.exp(out[label] - top)
        total += out[label]
    for label in range(len(out)):
        out[label] /= total
    return best


@kernel
def closest_of_class(mixture: Mixture, log_joint: Floats, label: int, floor: float) -> int:
    """Algorithm 1: the class's Gaussian with the largest π_j N_j(x) above `floor`, or -1."""
    best, top = -1, floor
    for j in range(mixture.size[0]):
        if mixture.labels[j] == label and log_joint[j] > top:
            best, top = j, log_joint[j]
    return best


@kernel
def _add_posteriors(mixture: Mixture, log_joint: Floats) -> None:
    """Eq. 8 for every Gaussian. `log_joint` is overwritten by the posteriors of Eq. 3."""
    top, total = -np.inf, 0.0
    for j in range(mixture.size[0]):
        top = max(top, log_joint[j])
    for j in range(mixture.size[0]):
        log_joint[j] = relative_density(log_joint[j] - top)
        total += log_joint[j]
    for j in range(mixture.size[0]):
        log_joint[j] /= total
        mixture.masses[j] += log_joint[j]


@kernel
def update(mixture: Mixture, units: Units, j: int, x: Floats, log_joint: Floats, e: Floats) -> None:
    """Move Gaussian `j` towards `x` by Eqs. 10 and 11, corrected. Overwrites the last two.

    With e = x − μ and η = posterior / mass: μ ← μ + ηe and Σ ← (1 − η)(Σ + ηeeᵀ).

    In learned units, three rules keep this sound in many variables. The posterior is taken within
    the class, or a Gaussian that fits badly would never move. The mass is capped, or an old one
    would never follow a drift. And Σ changes as if it rested on more rows, or it would be singular.
    """
    if units.learned:
        for other in range(mixture.size[0]):
            if mixture.labels[other] != mixture.labels[j]:
                log_joint[other] = -np.inf
    _add_posteriors(mixture, log_joint)
    means, factors = mixture.means, mixture.factors
    mass = min(mixture.masses[j], LARGEST_MASS if units.learned else np.inf)
    step = log_joint[j] / mass
    for a in range(len(x)):
        e[a] = x[a] - means[j, a]
        means[j, a] += step * e[a]
    if units.learned:
        step = log_joint[j] / (mass + STEADYING_ROWS * n_varying(units) ** 2)
    for a in range(len(x)):
        e[a] *= math.sqrt(step)
    shrink = math.sqrt(1 - step)
    for a in range(len(x)):  # one plane rotation per column folds e into the factor
        if units.sizes[a] == 0:
            continue
        length = math.sqrt(factors[j, a, a] ** 2 + e[a] ** 2)
        cosine, sine = factors[j, a, a] / length, e[a] / length
        factors[j, a, a] = max(shrink * length, MIN_SCALE)
        for b in range(a + 1, len(x)):
            entry = factors[j, b, a]
            factors[j, b, a] = shrink * (cosine * entry + sine * e[b])
            e[b] = cosine * e[b] - sine * entry
    mixture.log_peaks[j], mixture.diagonal[j] = log_peak(factors, j), False


@kernel
def create(
    mixture: Mixture, units: Units, x: Floats, label: int, variance: float, log_joint: Floats
) -> None:
    """Add a spherical Gaussian at `x` with mass and weight 1, then apply Eq. 8.

    A variable that has been constant has variance 1 in every Gaussian, and so favours none.
    """
    j = mixture.size[0]
    mixture.size[0] += 1
    mixture.labels[j] = label
    mixture.masses[j] = 1.0
    for a in range(len(x)):
        mixture.means[j, a] = x[a]
        for b in range(0 if mixture.diagonal[j] else len(x)):
            mixture.factors[j, a, b] = 0.0
        mixture.factors[j, a, a] = math.sqrt(variance) if units.sizes[a] else 1.0
    mixture.diagonal[j] = True
    mixture.log_peaks[j] = log_joint[j] = log_peak(mixture.factors, j)
    _add_posteriors(mixture, log_joint)


@inlined
def copy_gaussian(source: Mixture, j: int, target: Mixture, slot: int) -> None:
    target.labels[slot] = source.labels[j]
    target.masses[slot] = source.masses[j]
    target.log_peaks[slot] = source.log_peaks[j]
    both_diagonal = source.diagonal[j] and target.diagonal[slot]
    target.diagonal[slot] = source.diagonal[j]
    for a in range(source.means.shape[1]):
        target.means[slot, a] = source.means[j, a]
        target.factors[slot, a, a] = source.factors[j, a, a]
    for a in range(0 if both_diagonal else source.means.shape[1]):
        for b in range(a):
            target.factors[slot, a, b] = source.factors[j, a, b]


@row_kernel
def remove(mixture: Mixture, j: int) -> None:
    mixture.size[0] -= 1
    for slot in range(j, mixture.size[0]):
        copy_gaussian(mixture, slot + 1, mixture, slot)


@kernel
def remove_light(mixture: Mixture, min_weight: float) -> bool:
    """Remove the Gaussians whose weight is below `min_weight`, but never the heaviest."""
    size, total, heaviest = mixture.size[0], 0.0, 0.0
    for j in range(size):
        total += mixture.masses[j]
        heaviest = max(heaviest, mixture.masses[j])
    for j in range(size - 1, -1, -1):
        if mixture.masses[j] < min(min_weight * total, heaviest):
            remove(mixture, j)
    return mixture.size[0] < size

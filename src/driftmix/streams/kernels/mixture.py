"""One list of labelled Gaussians: scoring, and the online updates of Eqs. 8 to 11.

Covariances are held as Cholesky factors, so no update can make them indefinite.
"""

import math
from typing import Any, NamedTuple

import numpy as np
from numba.extending import register_jitable

from driftmix.core.arrays import Bools, Floats, Ints
from driftmix.core.compiling import row_kernel
from driftmix.core.lanes import (
    WIDTH,
    exp,
    greater,
    if_less,
    least,
    load,
    padded,
    positions,
    spread,
    store,
    total,
)
from driftmix.streams.kernels.units import Units, n_varying

LOG_2PI = math.log(2 * math.pi)
LOG_UNDERFLOW = -745.0  # below this, a density is 0 in double precision
LOG_NEGLIGIBLE = -40.0  # a sum rounds away a density this far below its largest
LARGEST_MASS = 100.0  # that a step in learned units is divided by
STEADYING_ROWS = 0.5  # times the squared number of variables
MIN_SCALE = 1e-50  # repeated rows shrink a factor for ever; this keeps distances finite


class Mixture(NamedTuple):
    """The first `size[0]` Gaussians are in use, oldest first.

    Means and factors lie in blocks of `WIDTH` Gaussians, which are scored at once: see `gaussian`.
    """

    size: Ints
    labels: Ints
    masses: Floats
    means: Floats  # block × variable × lane
    factors: Floats  # block × variable × variable × lane; lower triangular
    log_peaks: Floats  # each Gaussian's log density at its mean
    diagonal: Bools  # if set, the factor is zero below its diagonal, which saves most of the work


class Scores(NamedTuple):
    """What `score` writes for one row, and the room that it needs."""

    log_joint: Floats
    masses: Floats  # and last their sum. Few change from row to row, so their logs are kept.
    log_masses: Floats
    whitened: Floats  # variable × lane


def empty_mixture(capacity: int, n_features: int) -> Mixture:
    capacity = padded(capacity)
    return Mixture(
        size=np.zeros(1, np.int64),
        labels=np.zeros(capacity, np.int64),
        masses=np.zeros(capacity),
        means=np.zeros((capacity // WIDTH, n_features, WIDTH)),
        factors=np.zeros((capacity // WIDTH, n_features, n_features, WIDTH)),
        log_peaks=np.zeros(capacity),
        diagonal=np.ones(capacity, np.bool_),
    )


def in_use(mixture: Mixture) -> Mixture:
    """A copy of the Gaussians in use, out of their blocks."""
    j = np.arange(mixture.size[0])
    arrays: Any = (a[j] if a.ndim == 1 else a[j // WIDTH, ..., j % WIDTH] for a in mixture[1:])
    return Mixture(mixture.size, *arrays)


def moved(arrays: Any, larger: Any) -> Any:
    """`larger`, with each of `arrays` copied to the start of its counterpart."""
    for old, new in zip(arrays, larger, strict=True):
        new[tuple(map(slice, old.shape))] = old
    return larger


def with_capacity(mixture: Mixture, capacity: int) -> Mixture:
    """The same Gaussians, with room for at least `capacity` of them."""
    enough = capacity <= len(mixture.labels)
    return mixture if enough else moved(mixture, empty_mixture(capacity, mixture.means.shape[1]))


@register_jitable
def new_scores(mixture: Mixture) -> Scores:
    rows = np.zeros((3, len(mixture.labels) + 1))
    return Scores(rows[0], rows[1], rows[2], np.zeros((mixture.means.shape[1], WIDTH)))


@row_kernel
def gaussian(mixture: Mixture, j: int) -> tuple[Floats, Floats]:
    """Views of one Gaussian's mean and factor. Python cannot take them: it has `in_use`."""
    return mixture.means[j // WIDTH, :, j % WIDTH], mixture.factors[j // WIDTH, :, :, j % WIDTH]


@row_kernel
def log_peak(factor: Floats) -> float:
    """The log of Eq. 2's constant."""
    peak, scale, log_scale = 0.0, 1.0, 0.0
    for a in range(len(factor)):
        if factor[a, a] != scale:  # a spherical Gaussian needs one log
            scale = factor[a, a]
            log_scale = math.log(scale)
        peak -= log_scale + 0.5 * LOG_2PI
    return peak


@row_kernel
def score(mixture: Mixture, x: Floats, scores: Scores, floor: float) -> int:
    """Write log π_j N_j(x) for every Gaussian. Return the best one's class; -1 below `floor`."""
    size, labels, masses, means, factors, log_peaks, diagonal = mixture
    log_joint, known_masses, log_masses, whitened = scores
    mass = 0.0
    for j in range(size[0]):
        mass += masses[j]
        if masses[j] != known_masses[j]:
            known_masses[j], log_masses[j] = masses[j], math.log(masses[j])
    if mass != known_masses[-1]:
        known_masses[-1], log_masses[-1] = mass, math.log(mass)
    log_total = log_masses[-1]
    for j in range(0, size[0], WIDTH):
        block, distance, all_diagonal = j // WIDTH, spread(0.0), True
        for lane in range(WIDTH):
            all_diagonal &= diagonal[j + lane]
        for a in range(len(x)):
            residual = x[a] - load(means, (block, a, 0))
            for b in range(0 if all_diagonal else a):
                residual -= load(factors, (block, a, b, 0)) * load(whitened, (b, 0))
            residual /= load(factors, (block, a, a, 0))
            store(whitened, (a, 0), residual)
            distance += residual * residual
        distance = if_less(distance, np.inf, distance, np.inf)  # NaN is an overflow times a zero
        store(log_joint, j, load(log_masses, j) - log_total + load(log_peaks, j) - 0.5 * distance)
    best, top = -1, floor
    for j in range(size[0]):
        if log_joint[j] > top:
            best, top = labels[j], log_joint[j]
    return best


@row_kernel
def predict(mixture: Mixture, x: Floats, scores: Scores, floor: float, out: Floats) -> int:
    """`score`, and Eq. 4: each class counts with its best Gaussian alone.

    If no Gaussian lies above `floor`, `out` stays zero.
    """
    best = score(mixture, x, scores, floor)
    if best < 0:
        return best
    for label in range(len(out)):
        out[label] = -np.inf
    for j in range(mixture.size[0]):
        out[mixture.labels[j]] = max(out[mixture.labels[j]], scores.log_joint[j])
    top, density = out[best], 0.0
    for label in range(len(out)):
        out[label] = math.exp(out[label] - top)
        density += out[label]
    for label in range(len(out)):
        out[label] /= density
    return best


@row_kernel
def closest_of_class(mixture: Mixture, log_joint: Floats, label: int, floor: float) -> int:
    """Algorithm 1: the class's Gaussian with the largest π_j N_j(x) above `floor`, or -1."""
    best, top = -1, floor
    for j in range(mixture.size[0]):
        if mixture.labels[j] == label and log_joint[j] > top:
            best, top = j, log_joint[j]
    return best


@row_kernel
def _add_posteriors(mixture: Mixture, log_joint: Floats) -> None:
    """Eq. 8 for every Gaussian. `log_joint` is overwritten by the posteriors of Eq. 3."""
    size, tops, sums = mixture.size[0], spread(-np.inf), spread(0.0)
    for j in range(0, size, WIDTH):
        store(log_joint, j, if_less(positions(j), size, load(log_joint, j), -np.inf))
        tops = greater(load(log_joint, j), tops)
    top = -least(0 - tops)
    for j in range(0, size, WIDTH):
        store(log_joint, j, exp(load(log_joint, j) - top, LOG_NEGLIGIBLE))
        sums += load(log_joint, j)
    for j in range(0, size, WIDTH):
        store(log_joint, j, load(log_joint, j) / total(sums))
        store(mixture.masses, j, load(mixture.masses, j) + load(log_joint, j))


@row_kernel
def update(mixture: Mixture, units: Units, j: int, x: Floats, scores: Scores) -> None:
    """Move Gaussian `j` towards `x` by Eqs. 10 and 11, corrected. Overwrites `scores`.

    With e = x − μ and η = posterior / mass: μ ← μ + ηe and Σ ← (1 − η)(Σ + ηeeᵀ).

    In learned units, three rules keep this sound in many variables. The posterior is taken within
    the class, or a Gaussian that fits badly would never move. The mass is capped, or an old one
    would never follow a drift. And Σ changes as if it rested on more rows, or it would be singular.
    """
    log_joint, e = scores.log_joint, scores.whitened[:, 0]
    if units.learned:
        for other in range(mixture.size[0]):
            if mixture.labels[other] != mixture.labels[j]:
                log_joint[other] = -np.inf
    _add_posteriors(mixture, log_joint)
    mean, factor = gaussian(mixture, j)
    mass = min(mixture.masses[j], LARGEST_MASS if units.learned else np.inf)
    step = log_joint[j] / mass
    for a in range(len(x)):
        e[a] = x[a] - mean[a]
        mean[a] += step * e[a]
    if units.learned:
        d = n_varying(units)
        step = log_joint[j] / (mass + STEADYING_ROWS * d * d)
    for a in range(len(x)):
        e[a] *= math.sqrt(step)
    shrink = math.sqrt(1 - step)
    for a in range(len(x)):  # one plane rotation per column folds e into the factor
        if units.sizes[a] == 0:
            continue
        length = math.sqrt(factor[a, a] * factor[a, a] + e[a] * e[a])
        cosine, sine = factor[a, a] / length, e[a] / length
        factor[a, a] = max(shrink * length, MIN_SCALE)
        for b in range(a + 1, len(x)):
            entry = factor[b, a]
            factor[b, a] = shrink * (cosine * entry + sine * e[b])
            e[b] = cosine * e[b] - sine * entry
    mixture.log_peaks[j], mixture.diagonal[j] = log_peak(factor), False


@row_kernel
def create(
    mixture: Mixture, units: Units, x: Floats, label: int, variance: float, log_joint: Floats
) -> None:
    """Add a spherical Gaussian at `x` with mass and weight 1, then apply Eq. 8.

    A variable that has been constant has variance 1 in every Gaussian, and so favours none.
    """
    j = mixture.size[0]
    mean, factor = gaussian(mixture, j)
    mixture.size[0] += 1
    mixture.labels[j] = label
    mixture.masses[j] = 1.0
    for a in range(len(x)):
        mean[a] = x[a]
        for b in range(0 if mixture.diagonal[j] else a):
            factor[a, b] = 0.0
        factor[a, a] = math.sqrt(variance) if units.sizes[a] else 1.0
    mixture.diagonal[j] = True
    mixture.log_peaks[j] = log_joint[j] = log_peak(factor)
    _add_posteriors(mixture, log_joint)


@row_kernel
def copy_gaussian(source: Mixture, j: int, target: Mixture, slot: int) -> None:
    (mean, factor), (new_mean, new_factor) = gaussian(source, j), gaussian(target, slot)
    target.labels[slot] = source.labels[j]
    target.masses[slot] = source.masses[j]
    target.log_peaks[slot] = source.log_peaks[j]
    both_diagonal = source.diagonal[j] and target.diagonal[slot]
    target.diagonal[slot] = source.diagonal[j]
    for a in range(len(mean)):
        new_mean[a], new_factor[a, a] = mean[a], factor[a, a]
    for a in range(0 if both_diagonal else len(mean)):
        for b in range(a):
            new_factor[a, b] = factor[a, b]


@row_kernel
def remove(mixture: Mixture, j: int) -> None:
    mixture.size[0] -= 1
    for slot in range(j, mixture.size[0]):
        copy_gaussian(mixture, slot + 1, mixture, slot)


@row_kernel
def remove_light(mixture: Mixture, min_weight: float) -> bool:
    """Remove the Gaussians whose weight is below `min_weight`, but never the heaviest."""
    size, mass, heaviest = mixture.size[0], 0.0, 0.0
    for j in range(size):
        mass += mixture.masses[j]
        heaviest = max(heaviest, mixture.masses[j])
    for j in range(size - 1, -1, -1):
        if mixture.masses[j] < min(min_weight * mass, heaviest):
            remove(mixture, j)
    return mixture.size[0] < size

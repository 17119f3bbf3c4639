"""Training on a window (the paper's Figure 2), after the filter: EM and AIC for each class.

A class's rows are stored by column, so that the inner loops run along the rows and vectorise.
"""

import math
from typing import NamedTuple

import numpy as np

from driftmix.core.arrays import Bools, Floats, Ints
from driftmix.core.compiling import kernel, row_kernel
from driftmix.streams.kernels.hashing import draw, mix
from driftmix.streams.kernels.mixture import Mixture, copy_gaussian, log_peak, relative_density
from driftmix.streams.kernels.shrinkage import pooled_share, pooled_variances

START_SHARE = 0.3  # each Gaussian starts from a resample of this share of the class
RIDGE = 1e-6
MIN_MASS = 1e-10
RELATIVE_RIDGE = 1e-12  # outweighs rounding in columns so large that the ridge is lost


class Training(NamedTuple):
    max_components: int
    em_rounds: int
    start_rows: int  # the size of each Gaussian's first resample; 0 for `START_SHARE`
    n_neighbors: int
    max_disagreement: float
    ridge: float
    shrink: bool  # towards the pooled variances
    small_class: int  # a class of up to this many rows gets a single Gaussian


@row_kernel
def m_step(
    fit: Mixture,
    columns: Floats,
    weights: Floats,
    ddof: float,
    own_share: float,
    ridges: Floats,
    varies: Bools,
    centred: Floats,
) -> None:
    """Set each Gaussian of `fit` to the rows' weighted moments: `own_share` of Σ, plus ridges."""
    d, n = columns.shape
    factors = fit.factors
    for j in range(fit.size[0]):
        mass = 0.0
        for i in range(n):
            mass += weights[j, i]
        fit.masses[j] = mass = max(mass, MIN_MASS)
        for a in range(d):
            # Summing offsets from the first row keeps a constant column exactly constant.
            offset, origin = 0.0, columns[a, 0]
            for i in range(n):
                offset += weights[j, i] * (columns[a, i] - origin)
            fit.means[j, a] = mean = origin + offset / mass
            for i in range(n):
                centred[a, i] = columns[a, i] - mean
            for b in range(a + 1):  # one entry of the covariance, then of its Cholesky factor
                entry = 0.0
                for i in range(n if varies[a] and varies[b] else 0):
                    entry += weights[j, i] * centred[a, i] * centred[b, i]
                entry /= mass - ddof
                if own_share < 1:
                    entry *= own_share
                explained = 0.0
                for c in range(b):
                    explained += factors[j, a, c] * factors[j, b, c]
                if b < a:
                    factors[j, a, b] = (entry - explained) / factors[j, b, b]
                else:
                    floor = ridges[a] + RELATIVE_RIDGE * entry
                    factors[j, a, a] = math.sqrt(max(entry - explained, 0.0) + floor)
        fit.log_peaks[j] = log_peak(factors, j)


@row_kernel
def e_step(fit: Mixture, columns: Floats, weights: Floats, whitened: Floats, last: bool) -> float:
    """Write the responsibilities to `weights`. If `last`, return Eq. 7's log-likelihood."""
    d, n = columns.shape
    size, total = fit.size[0], 0.0
    for j in range(size):
        total += fit.masses[j]
    for j in range(size):
        constant = math.log(fit.masses[j] / total) + fit.log_peaks[j]
        for i in range(n):
            weights[j, i] = constant
        for a in range(d):
            mean, scale = fit.means[j, a], 1 / fit.factors[j, a, a]
            for i in range(n):
                whitened[a, i] = columns[a, i] - mean
            for b in range(a):
                entry = fit.factors[j, a, b]
                for i in range(n if entry else 0):
                    whitened[a, i] -= entry * whitened[b, i]
            for i in range(n):
                whitened[a, i] *= scale
                weights[j, i] -= 0.5 * whitened[a, i] ** 2
    log_likelihood = 0.0
    for i in range(n):
        top, density = -np.inf, 0.0
        for j in range(size):
            top = max(top, weights[j, i])
        for j in range(size):
            weights[j, i] = relative_density(weights[j, i] - top)
            density += weights[j, i]
        share = 1 / density
        for j in range(size):
            weights[j, i] *= share
        if last:
            log_likelihood += top + math.log(density)
    return log_likelihood


@kernel
def _equal(first: Floats, second: Floats) -> bool:
    for j in range(first.shape[0]):
        for i in range(first.shape[1]):
            if first[j, i] != second[j, i]:
                return False
    return True


@kernel
def fit_em(
    fit: Mixture, columns: Floats, own_share: float, ridges: Floats, settings: Training, key: int
) -> float:
    """Fit `fit.size[0]` Gaussians to one class, and return the log-likelihood."""
    size, n = fit.size[0], columns.shape[1]
    weights, scratch = np.zeros((size, n)), np.empty(columns.shape)
    varies = np.zeros(len(columns), np.bool_)  # constant columns need no sums
    for a in range(len(columns)):
        for i in range(n):
            varies[a] |= columns[a, i] != columns[a, 0]
    for j in range(size):
        if size == 1:
            for i in range(n):
                weights[j, i] = 1.0
        else:
            for pick in range(settings.start_rows or int(START_SHARE * n + 0.5)):
                weights[j, draw(mix(mix(key, j), pick), n)] += 1.0
    rounds, earlier, settled = settings.em_rounds if size > 1 else 0, np.empty((size, n)), False
    for done in range(rounds + 1):
        ddof = 1.0 if size > 1 and done == 0 else 0.0
        if not settled:
            m_step(fit, columns, weights, ddof, own_share, ridges, varies, scratch)
        weights, earlier, last = earlier, weights, settled or done == rounds
        log_likelihood = e_step(fit, columns, weights, scratch, last)
        if last:
            break
        settled = done > 0 and _equal(weights, earlier)  # every further round would be the same
    return log_likelihood


@kernel
def train(
    mixture: Mixture,
    rows: Floats,
    labels: Ints,
    keep: Bools,
    n_classes: int,
    settings: Training,
    key: int,
) -> None:
    """Replace `mixture` by a model of the kept rows. It needs room for every class."""
    most, d = settings.max_components, rows.shape[1]
    fit = Mixture(
        np.zeros(1, np.int64),
        np.zeros(most, np.int64),
        np.empty(most),
        np.empty((most, d)),
        np.empty((most, d, d)),
        np.empty(most),
        np.zeros(most, np.bool_),
    )
    members, ridges = np.empty(len(rows), np.int64), np.full(d, settings.ridge)
    pooled = pooled_variances(rows, labels, n_classes)
    mixture.size[0] = 0
    for label in range(n_classes):
        n = 0
        for i in range(len(rows)):
            if keep[i] and labels[i] == label:
                members[n] = i
                n += 1
        if n == 0:
            continue
        columns = np.empty((d, n))
        for a in range(d):
            for i in range(n):
                columns[a, i] = rows[members[i], a]
        share, n_parameters = 0.0, 3  # the paper's count for each Gaussian
        if settings.shrink:
            share, n_parameters = pooled_share(columns, pooled), 1
            for a in range(d):
                ridges[a] = share * pooled[a] + settings.ridge if pooled[a] else 1.0
                n_parameters += 2 * (pooled[a] > 0)  # a mean and a variance
        first_slot, lowest = mixture.size[0], np.inf
        for size in range(1, most + 1 if n > settings.small_class else 2):
            fit.size[0] = size
            start = mix(mix(key, label), size)
            log_likelihood = fit_em(fit, columns, 1 - share, ridges, settings, start)
            aic = 2 * n_parameters * size - 2 * log_likelihood  # Eq. 6
            if aic < lowest:
                lowest, mixture.size[0] = aic, first_slot + size
                for j in range(size):
                    fit.labels[j] = label
                    copy_gaussian(fit, j, mixture, first_slot + j)

"""Training on a window (the paper's Figure 2), after the filter: EM and AIC for each class.

A class's rows are stored by column, so that the inner loops take the rows in lanes.
"""

import math
from typing import NamedTuple

import numpy as np

from driftmix.core.arrays import Bools, Floats, Ints
from driftmix.core.compiling import inner, row_kernel
from driftmix.core.lanes import (
    WIDTH,
    exp,
    greater,
    if_less,
    load,
    padded,
    product,
    short_loops,
    spread,
    store,
    total,
)
from driftmix.streams.kernels.hashing import draw, mix
from driftmix.streams.kernels.mixture import LOG_NEGLIGIBLE, Mixture, gaussian, log_peak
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


class Fit(NamedTuple):
    """EM on one class, in the variables that vary there."""

    columns: Floats  # variable × row, padded with copies of the first row
    present: Floats  # 1 for a row and 0 for padding
    own_share: float  # of each covariance, beside the ridges
    ridges: Floats
    weights: Floats  # Gaussian × row
    log_joint: Floats
    centred: Floats
    masses: Floats
    means: Floats  # Gaussian × variable
    scales: Floats  # 1 / the diagonal of each Cholesky factor
    factors: Floats  # below their diagonals


@row_kernel
def _weighted_sum(weights: Floats, j: int, columns: Floats, a: int, origin: float) -> float:
    sums = spread(0.0)
    for i in range(0, weights.shape[1], WIDTH):
        sums += load(weights, (j, i)) * (load(columns, (a, i)) - origin)
    return total(sums)


@row_kernel
def m_step(fit: Fit, size: int) -> None:
    """Write each Gaussian's mass and mean, and its sums of squares to `scales` and `factors`."""
    columns, _, _, _, weights, weighted, centred, masses, means, scales, factors = fit
    d, n = columns.shape
    for j in range(size):
        sums = spread(0.0)
        for i in range(0, n, WIDTH):
            sums += load(weights, (j, i))
        masses[j] = max(total(sums), MIN_MASS)
    for a in range(d):
        origin = columns[a, 0]  # offsets from a row lose fewer digits
        for j in range(size):
            means[j, a] = origin + _weighted_sum(weights, j, columns, a, origin) / masses[j]
    for j in range(size):
        for a in range(d):
            sums, mean = spread(0.0), means[j, a]
            for i in range(0, n, WIDTH):
                gap = load(columns, (a, i)) - mean
                store(centred, (a, i), gap)
                store(weighted, (0, i), load(weights, (j, i)) * gap)
                sums += load(weighted, (0, i)) * gap
            scales[j, a] = total(sums)
            for b in range(a):
                factors[j, a, b] = _weighted_sum(weighted, 0, centred, b, 0.0)


@row_kernel
def factorise(fit: Fit, size: int, ddof: float) -> None:
    """Turn the sums of squares into the factors of `own_share` of Σ plus the ridges."""
    scales, factors = fit.scales, fit.factors
    for a in range(len(fit.columns)):
        for j in range(size):  # in this order, no square root waits for the one before
            share, explained = fit.own_share / (fit.masses[j] - ddof), 0.0
            for b in range(a):
                sums = spread(0.0)
                for c in range(0, b, WIDTH):
                    sums += load(factors, (j, a, c)) * load(factors, (j, b, c))
                factors[j, a, b] = entry = (factors[j, a, b] * share - total(sums)) * scales[j, b]
                explained += entry * entry
            variance = scales[j, a] * share
            floor = fit.ridges[a] + RELATIVE_RIDGE * variance
            scales[j, a] = 1 / math.sqrt(max(variance - explained, 0.0) + floor)


@row_kernel
def e_step(fit: Fit, size: int, last: bool) -> tuple[bool, float]:
    """Write the responsibilities, and say whether none changed.

    If `last`, also return Eq. 7's log-likelihood, without the terms that all sizes share.
    """
    columns, present, _, _, weights, log_joint, whitened, masses, means, scales, factors = fit
    d, n = columns.shape
    for j in range(size):
        constant, peak = 0.0, masses[j]
        for a in range(d):
            peak *= scales[j, a]
            if not 1e-100 < peak < 1e100:  # as few logs as the range allows
                constant, peak = constant + math.log(peak), 1.0
        constant += math.log(peak)
        for i in range(0, n, WIDTH):
            distance = spread(0.0)
            for a in range(d):
                residual = load(columns, (a, i)) - means[j, a]
                for b in range(a):
                    residual -= factors[j, a, b] * load(whitened, (b, i))
                residual *= scales[j, a]
                store(whitened, (a, i), residual)
                distance += residual * residual
            store(log_joint, (j, i), constant - 0.5 * distance)
    change, log_likelihood = spread(0.0), 0.0
    for i in range(0, n, WIDTH):
        top, density = spread(-np.inf), spread(0.0)
        for j in range(size):
            top = greater(load(log_joint, (j, i)), top)
        for j in range(size):
            relative = exp(load(log_joint, (j, i)) - top, LOG_NEGLIGIBLE)
            store(log_joint, (j, i), relative)
            density += relative
        share = load(present, i) / density
        for j in range(size):
            weight = load(log_joint, (j, i)) * share
            change += (weight - load(weights, (j, i))) * (weight - load(weights, (j, i)))
            store(weights, (j, i), weight)
        if last:
            log_likelihood += total(load(present, i) * top)
            log_likelihood += math.log(product(if_less(0.0, share, density, 1.0)))
    return total(change) == 0, log_likelihood


@row_kernel
def fit_em(fit: Fit, n: int, size: int, settings: Training, key: int) -> float:
    """Fit `size` Gaussians to the `n` rows, and return the log-likelihood."""
    picks = (settings.start_rows or int(START_SHARE * n + 0.5)) if size > 1 else 0
    for j in range(size):
        for i in range(len(fit.present)):
            fit.weights[j, i] = fit.present[i] if size == 1 else 0.0
        for pick in range(picks):
            fit.weights[j, draw(mix(mix(key, j), pick), n)] += 1.0
    rounds, settled = settings.em_rounds if size > 1 else 0, False
    for done in range(rounds + 1):
        if not settled:
            m_step(fit, size)
            factorise(fit, size, 1.0 if size > 1 and done == 0 else 0.0)
        last = settled or done == rounds
        unchanged, log_likelihood = e_step(fit, size, last)
        if last:
            break
        settled = done > 0 and unchanged  # every further round would be the same
    return log_likelihood


@inner
def _new_fit(columns: Floats, varying: Ints, share: float, ridges: Floats, most: int) -> Fit:
    d, n = len(varying), padded(columns.shape[1])
    fit = Fit(
        np.zeros((d, n)),
        np.zeros(n),
        1 - share,
        np.zeros(d),
        np.zeros((most, n)),
        np.zeros((most, n)),
        np.zeros((d, n)),
        np.zeros(most),
        np.zeros((most, d)),
        np.zeros((most, d)),
        np.zeros((most, d, padded(d))),
    )
    for i in range(columns.shape[1]):
        fit.present[i] = 1.0
    for a in range(d):
        fit.ridges[a] = ridges[varying[a]]
        for i in range(n):
            fit.columns[a, i] = columns[varying[a], i if fit.present[i] else 0]
    return fit


@row_kernel
def _keep(
    fit: Fit, j: int, varying: Ints, row: Floats, ridges: Floats, mixture: Mixture, slot: int
) -> None:
    """Copy a fitted Gaussian. In a constant variable it sits at `row`, as wide as the ridge."""
    mean, factor = gaussian(mixture, slot)
    for a in range(len(row)):
        mean[a], factor[a, a] = row[a], math.sqrt(ridges[a])
        for b in range(a):
            factor[a, b] = 0.0
    for a in range(len(varying)):
        mean[varying[a]] = fit.means[j, a]
        factor[varying[a], varying[a]] = 1 / fit.scales[j, a]
        for b in range(a):
            factor[varying[a], varying[b]] = fit.factors[j, a, b]
    mixture.masses[slot], mixture.diagonal[slot] = fit.masses[j], False
    mixture.log_peaks[slot] = log_peak(factor)


@inner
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
    short_loops()
    most, d = settings.max_components, rows.shape[1]
    members, varying = np.zeros(len(rows), np.int64), np.zeros(d, np.int64)
    pooled, ridges = pooled_variances(rows, labels, n_classes), np.zeros(d)
    mixture.size[0] = 0
    for label in range(n_classes):
        n = 0
        for i in range(len(rows)):
            members[n] = i
            n += keep[i] & (labels[i] == label)
        if n == 0:
            continue
        columns, n_varying = np.zeros((d, n)), 0
        for a in range(d):
            ridges[a], varying[n_varying], varies = settings.ridge, a, False
            for i in range(n):
                columns[a, i] = rows[members[i], a]
                varies |= columns[a, i] != columns[a, 0]
            n_varying += varies
        share, n_parameters = 0.0, 3  # the paper's count for each Gaussian
        if settings.shrink:
            share, n_parameters = pooled_share(columns, pooled), 1
            for a in range(d):
                ridges[a] = share * pooled[a] + settings.ridge if pooled[a] else 1.0
                n_parameters += 2 * (pooled[a] > 0)  # a mean and a variance
        fit = _new_fit(columns, varying[:n_varying], share, ridges, most)
        first, lowest = mixture.size[0], np.inf
        for size in range(1, most + 1 if n > settings.small_class else 2):
            log_likelihood = fit_em(fit, n, size, settings, mix(mix(key, label), size))
            aic = 2 * n_parameters * size - 2 * log_likelihood  # Eq. 6
            if aic < lowest:
                lowest, mixture.size[0] = aic, first + size
                for j in range(size):
                    mixture.labels[first + j] = label
                    _keep(fit, j, varying[:n_varying], rows[members[0]], ridges, mixture, first + j)

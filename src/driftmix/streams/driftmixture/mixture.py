"""A mixture of Student t components for each class, fitted to the long memory.

p(x, y) ∝ Σ_k Σ_e w_e n_yke t(x; μ_yk, Σ_yk), where n_yke counts the rows of episode e in component
k of class y. The components say where rows lie, and the episodes' weights w which labels hold.
"""

import math
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from driftmix.core.arrays import Floats, Ints
from driftmix.core.compiling import row_kernel, vector_kernel
from driftmix.streams.driftmixture.history import EPISODE, History, kept_places
from driftmix.streams.driftmixture.scaling import Scaling, fit_scales, scale_value

Singles: TypeAlias = NDArray[np.float32]  # twice as many fit in a vector

MAX_VARIABLES = 40  # full covariances cost their square
BUDGET, FEWEST, MOST = 384, 6, 48  # components: of all classes together, and of any one
MIN_ROWS = 40  # of its class, for each component that a fit starts with
EVALUATED = 12  # of all components, only about this many nearest ones count for a row
FREEDOM = 2.0  # of the t density, for each variable
TEMPERING = 0.7  # the densities' exponent, since estimated ones are too sharp
SHRINKAGE, RIDGE = 2.0, 0.002  # rows of the pooled covariance for each variable; scaled variance
NOVEL = 2.0  # a misjudged row at this many times the usual squared distance starts a component
ROUNDS, SAMPLE = 3, 30  # of k-means, and the rows for each component that they use


class Mixture(NamedTuple):
    variables: Ints
    centres: Floats
    scales: Floats
    sizes: Ints  # the components that each class has
    means: Singles  # class × variable × component
    whiteners: Singles  # class × component × variable × variable: the inverse Cholesky factors
    log_scales: Floats  # class × component: their log determinants
    counts: Singles  # class × component × episode


class Work(NamedTuple):
    """Scratch. `components`, `densities` and `distances` are class × those evaluated."""

    z: Singles
    offsets: Singles
    gaps: Singles
    components: Ints
    densities: Floats
    distances: Floats


def empty_mixture(n_classes: int, d: int, n_episodes: int) -> Mixture:
    """Once fitted, a free place holds the pooled covariance, which a new component starts with."""
    d, places = min(d, MAX_VARIABLES), min(max(BUDGET // max(n_classes, 1), FEWEST), MOST)
    return Mixture(
        variables=np.arange(d),
        centres=np.zeros(d),
        scales=np.zeros(d),
        sizes=np.zeros(n_classes, np.int64),
        means=np.zeros((n_classes, d, places), np.float32),
        whiteners=np.zeros((n_classes, places, d, d), np.float32),
        log_scales=np.zeros((n_classes, places)),
        counts=np.zeros((n_classes, places, n_episodes), np.float32),
    )


def empty_work(n_classes: int) -> Work:
    shape = (n_classes, EVALUATED)
    vectors = [np.zeros(n, np.float32) for n in (MAX_VARIABLES, MAX_VARIABLES, MOST)]
    return Work._make([*vectors, np.zeros(shape, np.int64), np.zeros(shape), np.zeros(shape)])


@row_kernel
def _nearest(means: Singles, n: int, z: Singles, gaps: Singles) -> int:
    """The closest of the first `n` means. Their squared distances are left in `gaps`."""
    for k in range(n):
        gaps[k] = 0.0
    for a in range(len(means)):
        value = z[a]
        for k in range(n):
            gaps[k] += (value - means[a, k]) * (value - means[a, k])
    return _smallest(gaps, n)


@row_kernel
def _smallest(gaps: Singles, n: int) -> int:
    best, least = 0, gaps[0]
    for k in range(n):
        best, least = (k, gaps[k]) if gaps[k] < least else (best, least)
    return best


@row_kernel
def _evaluated(mixture: Mixture, label: int) -> int:
    return min(max(EVALUATED // len(mixture.sizes), 2), mixture.sizes[label])


@row_kernel
def evaluate(mixture: Mixture, x: Floats, weights: Floats, work: Work, out: Floats) -> None:
    """Write the class probabilities under these weights of the episodes."""
    z, offsets, gaps, components, densities, distances = work
    d, top = len(mixture.variables), -np.inf
    for a in range(d):
        z[a] = scale_value(x[mixture.variables[a]], mixture.centres[a], mixture.scales[a])
    for c in range(len(mixture.sizes)):
        for m in range(_evaluated(mixture, c)):
            size = mixture.sizes[c]
            k = _smallest(gaps, size) if m else _nearest(mixture.means[c], size, z, gaps)
            gaps[k], whitener, distance = np.inf, mixture.whiteners[c, k], np.float32(0)
            for a in range(d):
                offsets[a] = z[a] - mixture.means[c, a, k]
            for a in range(d):
                white = np.float32(0)
                for b in range(d):
                    white += whitener[a, b] * offsets[b]
                distance += white * white
            components[c, m], distances[c, m] = k, distance
            tail = (FREEDOM + 1) * d / 2 * math.log(1 + distance / (FREEDOM * d))
            densities[c, m] = TEMPERING * (mixture.log_scales[c, k] - tail)
            top = max(top, densities[c, m])
    total = 0.0
    for c in range(len(mixture.sizes)):
        out[c] = 1e-12
        for m in range(_evaluated(mixture, c)):
            densities[c, m] = math.exp(densities[c, m] - top)
            counts, mass = mixture.counts[c, components[c, m]], 0.0
            for episode in range(len(weights)):
                mass += weights[episode] * counts[episode]
            out[c] += densities[c, m] * mass
        total += out[c]
    for c in range(len(mixture.sizes)):
        out[c] /= total


@row_kernel
def masses(mixture: Mixture, label: int, work: Work, agreeing: Floats, nearby: Floats) -> None:
    """Write each episode's mass near the row just evaluated, and the part of it in that class."""
    for episode in range(len(nearby)):
        agreeing[episode] = nearby[episode] = 0.0
    for c in range(len(mixture.sizes)):
        for m in range(_evaluated(mixture, c)):
            counts, density = mixture.counts[c, work.components[c, m]], work.densities[c, m]
            for episode in range(len(nearby) if density > 1e-5 else 0):
                nearby[episode] += density * counts[episode]
                agreeing[episode] += (c == label) * density * counts[episode]


@row_kernel
def learn(mixture: Mixture, label: int, chance: float, episode: int, work: Work) -> None:
    """Give the row just evaluated to a component of its class, or to a new one if it is far out."""
    d, size, means = len(mixture.variables), mixture.sizes[label], mixture.means[label]
    chosen, best, distance, rows = 0, -1.0, np.inf, 0.0
    for m in range(_evaluated(mixture, label)):
        k, count = work.components[label, m], np.float32(0)
        for own in mixture.counts[label, k]:
            count += own
        if work.densities[label, m] * count > best:
            chosen, best = k, work.densities[label, m] * count
            distance, rows = work.distances[label, m], float(count)
    if size < means.shape[1] and (size == 0 or (chance < 0.5 and distance > NOVEL * (d + 2))):
        chosen, rows, mixture.sizes[label] = size, 0.0, size + 1
    mixture.counts[label, chosen, episode] += 1
    for a in range(d):
        means[a, chosen] += (work.z[a] - means[a, chosen]) / (rows + 1)


@vector_kernel
def _scaled(rows: Floats, variables: Ints, centres: Floats, scales: Floats) -> Singles:
    Z = np.empty((len(rows), len(variables)), np.float32)
    for i in range(len(rows)):
        for a in range(len(variables)):
            Z[i, a] = scale_value(rows[i, variables[a]], centres[a], scales[a])
    return Z


@vector_kernel
def _cluster(
    Z: Singles,
    rows: Ints,
    episodes: Ints,
    n: int,
    means: Singles,
    counts: Singles,
    scatters: Floats,
) -> None:
    """k-means on one class's rows, from starts that are spread over time."""
    d, gaps, offsets = Z.shape[1], np.empty(n, np.float32), np.empty(Z.shape[1])
    for k in range(n):
        for a in range(d):
            means[a, k] = Z[rows[(2 * k + 1) * len(rows) // (2 * n)], a]
    for _ in range(ROUNDS):
        sums, sizes = np.zeros((n, d)), np.zeros(n)
        for i in range(0, len(rows), max(len(rows) // (SAMPLE * n), 1)):
            k = _nearest(means, n, Z[rows[i]], gaps)
            sizes[k] += 1
            for a in range(d):
                sums[k, a] += Z[rows[i], a]
        for k in range(n):
            for a in range(d if sizes[k] else 0):
                means[a, k] = sums[k, a] / sizes[k]
    for row in rows:
        k = _nearest(means, n, Z[row], gaps)
        counts[k, episodes[row]] += 1
        for a in range(d):
            offsets[a] = Z[row, a] - means[a, k]
        for a in range(d):
            for b in range(d):
                scatters[k, a, b] += offsets[a] * offsets[b]


def _most_telling(rows: Floats, labels: Ints, scaling: Scaling) -> Ints:
    """The variables with the largest share of their variance between the classes."""
    sample = slice(None, None, len(rows) // 3000 + 1)
    every = np.arange(rows.shape[1])
    Z = _scaled(rows[sample].copy(), every, scaling.centres, scaling.scales).astype(float)
    Z -= Z.mean(axis=0)
    parts = (Z[labels[sample] == label] for label in np.unique(labels[sample]))
    between = sum(part.sum(axis=0) ** 2 / len(part) for part in parts)
    return np.argsort(-between / ((Z**2).sum(axis=0) + 1e-9), kind="stable")[:MAX_VARIABLES].copy()


def fit_mixture(history: History, n: int, n_classes: int) -> Mixture:
    places = kept_places(history, n)
    (n_rows, D), rows, labels = (
        (len(places), history.rows.shape[1]),
        history.rows[places],
        history.labels[places],
    )
    mixture, scaling = empty_mixture(n_classes, D, len(history.weights)), Scaling(*np.zeros((3, D)))
    sample = np.ascontiguousarray(rows[np.linspace(0, n_rows - 1, min(n_rows, 1021), dtype=int)].T)
    fit_scales(scaling, sample, 0, sample.shape[1])
    variables, d = mixture.variables, len(mixture.variables)
    if d < D:
        variables[:] = _most_telling(rows, labels, scaling)
    mixture.centres[:], mixture.scales[:] = scaling.centres[variables], scaling.scales[variables]
    Z = _scaled(rows, variables, mixture.centres, mixture.scales)
    episodes, scatters = places // EPISODE, np.zeros(mixture.whiteners.shape)

    # A quarter of the places stay free for the components that start before the next fit.
    sizes, room = np.bincount(labels, minlength=n_classes), mixture.counts.shape[1]
    mixture.sizes[:] = np.ceil(np.minimum(0.75 * np.sqrt(sizes), sizes / MIN_ROWS)).clip(
        0, 3 * room // 4
    )
    for c in np.flatnonzero(sizes).tolist():
        own = np.flatnonzero(labels == c)
        _cluster(
            Z, own, episodes, mixture.sizes[c], mixture.means[c], mixture.counts[c], scatters[c]
        )

    identity, freedom = np.eye(d), n_rows - mixture.sizes.sum()
    pooled = (scatters.sum(axis=(0, 1)) + 0.3 * d * identity) / (freedom + d)
    counts = mixture.counts.sum(axis=2)
    used, prior = counts > 0, SHRINKAGE * d
    own = (scatters[used] + prior * pooled) / (counts[used, None, None] + prior)
    whiteners = np.linalg.inv(np.linalg.cholesky(np.r_[own, [pooled]] + RIDGE * identity))
    log_scales = np.log(np.diagonal(whiteners, axis1=1, axis2=2)).sum(axis=1)
    mixture.whiteners[:], mixture.log_scales[:] = whiteners[-1], log_scales[-1]
    mixture.whiteners[used], mixture.log_scales[used] = whiteners[:-1], log_scales[:-1]
    return mixture

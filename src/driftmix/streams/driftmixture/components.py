"""Where the data are: spherical Gaussians over the relevant variables, shared by all classes."""

from typing import NamedTuple

import numpy as np

from driftmix.core.arrays import Floats, Ints
from driftmix.core.compiling import inner, row_kernel

MAX_VARIABLES = 128
SAMPLE, ROUNDS = 200, 3
WIDTH = 1.5  # the variance, in squared distances between neighbouring centres


class Components(NamedTuple):
    """A row's coordinates are its scaled `variables`, each times its weight."""

    variables: Ints
    weights: Floats
    centres: Floats  # coordinate × component
    variance: Floats  # one value


def empty_components(n_components: int, n_features: int) -> Components:
    n = min(n_features, MAX_VARIABLES)
    return Components(np.arange(n), np.ones(n), np.zeros((n, n_components)), np.ones(1))


@row_kernel
def choose_variables(components: Components, left: Floats) -> None:
    """Take the heaviest variables out of the weights that are `left`. The first wins a tie."""
    for a in range(len(components.variables)):
        best = 0
        for j in range(len(left)):
            if left[j] > left[best]:
                best = j
        components.variables[a], components.weights[a], left[best] = best, left[best], -1.0


@row_kernel
def _distances(centres: Floats, point: Floats, out: Floats) -> None:
    for k in range(len(out)):
        out[k] = 0.0
    for a in range(len(point)):
        value = point[a]
        for k in range(len(out)):
            out[k] += (value - centres[a, k]) ** 2


@inner
def fit_components(
    components: Components, scaled: Floats, trust: Floats, first: int, last: int
) -> None:
    """A few rounds of hard EM on a sample of the good rows."""
    variables, weights, centres, variance = components
    d, n_components = centres.shape
    points, n = np.empty((SAMPLE, d)), 0
    step = max((last - first) / (SAMPLE - 0.618), 1.0)
    for k in range(min(last - first, SAMPLE)):
        i = first + int(k * step)
        if trust[i] > 0.5 or n == 0:
            for a in range(d):
                points[n, a] = weights[a] * scaled[variables[a], i]
            n += 1
    distances = np.empty(n_components)
    for k in range(n_components):
        for a in range(d):
            centres[a, k] = points[k * n // n_components, a]
    for _ in range(ROUNDS if n_components else 0):
        sums, counts = np.zeros((n_components, d)), np.zeros(n_components)
        for i in range(n):
            _distances(centres, points[i], distances)
            closest = 0
            for k in range(n_components):
                if distances[k] < distances[closest]:
                    closest = k
            counts[closest] += 1
            for a in range(d):
                sums[closest, a] += points[i, a]
        for k in range(n_components):
            for a in range(d if counts[k] else 0):
                centres[a, k] = sums[k, a] / counts[k]

    total, counted = 0.0, 0
    for k in range(n_components):
        for a in range(d):
            points[0, a] = centres[a, k]
        _distances(centres, points[0], distances)
        gap = np.inf
        for distance in distances:
            if 1e-12 < distance < gap:
                gap = distance
        if gap < np.inf:
            total, counted = total + gap, counted + 1
    variance[0] = WIDTH * total / counted if counted else 1.0


@row_kernel
def expand(components: Components, z: Floats, out: Floats) -> None:
    """The label models' inputs: 1, the row's coordinates, and each Gaussian's height there."""
    variables, weights, centres, variance = components
    d = len(variables)
    out[0], densities = 1.0, out[1 + d : 1 + d + centres.shape[1]]
    for a in range(d):
        out[1 + a] = weights[a] * z[variables[a]]
    _distances(centres, out[1 : 1 + d], densities)
    rate = 0.5 / variance[0]
    for k in range(len(densities)):  # exp(32 s) within 1e-7, in a form that vectorises
        s = -min(rate * densities[k], 30.0) / 32
        value = 1 + s * (1 + s * (1 / 2 + s * (1 / 6 + s * (1 / 24 + s * (1 / 120)))))
        for _ in range(5):
            value *= value
        densities[k] = value

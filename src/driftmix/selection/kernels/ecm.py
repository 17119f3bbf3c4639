"""The ECM algorithm for contaminated normal classes, with labels, without, or with some."""

import math
from typing import NamedTuple

import numpy as np

from driftmix.core.arrays import Bools, Floats, Ints
from driftmix.core.compiling import inlined, kernel, vector_kernel
from driftmix.core.interrupts import handle_signals
from driftmix.selection.kernels.covariances import (
    EQUAL,
    FITTED,
    IDENTITY,
    Structure,
    update_factors,
)
from driftmix.selection.kernels.densities import Parameters, contamination, distances, log_joint
from driftmix.selection.kernels.linalg import cross_products, dot

RESTING = 0.01  # of the tolerance


class Sample(NamedTuple):
    """Training rows in one block per class: its labelled rows, then all the unlabelled ones.

    `columns` holds the unlabelled rows once, at its end, after room for one class's labelled rows.
    """

    columns: Floats
    bounds: Ints  # block g runs from bounds[g] up to bounds[g + 1]
    n_unlabelled: int
    start: Floats  # class × unlabelled row: its weight in the start


class Control(NamedTuple):
    """The start, the bounds and the stopping rule. Equal bounds fix a parameter."""

    alpha: float
    eta: float
    min_alpha: float
    max_alpha: float
    min_eta: float
    max_eta: float
    tol: float
    max_iter: int
    needed: float = -np.inf  # a fit that is too slow to reach this log-likelihood gives up


@vector_kernel
def _moments(
    columns: Floats,
    subset: Ints,
    first: int,
    weights: Floats,
    work: Floats,
    mean: Floats,
    scatter: Floats,
) -> None:
    """The weighted mean and scatter of one block. `weights` is overwritten by its square root."""
    p, n = len(subset), len(weights)
    centred, total = work[: p * n].reshape(p, n), 0.0
    for i in range(n):
        total += weights[i]
    for a in range(p):
        column, offset = columns[subset[a], first : first + n], 0.0
        origin = column[0]  # summing offsets keeps a constant column exactly constant
        for i in range(n):
            offset += weights[i] * (column[i] - origin)
        mean[a] = origin + offset / total
    for i in range(n):
        weights[i] = math.sqrt(weights[i])
    for a in range(p):
        column, centre = columns[subset[a], first : first + n], mean[a]
        for i in range(n):
            centred[a, i] = weights[i] * (column[i] - centre)
    cross_products(centred, scatter)


@vector_kernel
def _row_weights(z: Floats, bad: Floats, eta: float, out: Floats) -> tuple[float, float]:
    """Write z(v + u/η), and turn u into zu. Return the sums of z and of zu."""
    size, bad_size, discount = 0.0, 0.0, 1 - 1 / eta
    for i in range(len(z)):
        bad[i] *= z[i]
        out[i] = z[i] - discount * bad[i]
        size += z[i]
        bad_size += bad[i]
    return size, bad_size


@kernel
def _join_block(sample: Sample, subset: Ints, g: int) -> int:
    """Where block `g` starts in `columns`, once its labelled rows adjoin the unlabelled ones."""
    columns, bounds, m, _ = sample
    if m == 0:
        return bounds[g]
    size = bounds[g + 1] - bounds[g]
    source, start = bounds[g] - g * m, columns.shape[1] - size
    for a in subset:
        for i in range(size - m):
            columns[a, start + i] = columns[a, source + i]
    return start


@inlined
def _e_step_unlabelled(
    model: Parameters, sample: Sample, distance: Floats, z: Floats, bad: Floats
) -> float:
    """Write u and z for the unlabelled rows, and return their log-likelihood."""
    bounds, n_classes, m = sample.bounds, len(model.priors), sample.n_unlabelled
    joint, total = np.empty((n_classes, m)), 0.0
    for g in range(n_classes):
        first, last = bounds[g + 1] - m, bounds[g + 1]
        contamination(model, g, distance[first:last], bad[first:last])
        log_joint(model, g, distance[first:last], joint[g])
    for i in range(m):
        top, density = -np.inf, 0.0
        for g in range(n_classes):
            top = max(top, joint[g, i])
        for g in range(n_classes):
            density += math.exp(joint[g, i] - top)
        for g in range(n_classes):
            z[bounds[g + 1] - m + i] = math.exp(joint[g, i] - top) / density
        total += top + math.log(density)
    return total


@kernel
def ecm(
    sample: Sample, subset: Ints, structure: Structure, control: Control, stop: Bools
) -> tuple[Parameters, Floats, int]:
    """Fit the variables in `subset`.

    Returns the parameters, the log-likelihood at the start and after each iteration, and
    `FITTED` or the class whose covariance became singular. It gives up once `stop[0]` is set.
    """
    columns, bounds, n_unlabelled, _ = sample
    n_classes, p, n = len(bounds) - 1, len(subset), bounds[-1]
    shape = (n_classes, p, 1 if structure.orientation == IDENTITY else p)
    priors, means, factors = np.empty(n_classes), np.empty((n_classes, p)), np.zeros(shape)
    alpha, eta = np.full(n_classes, control.alpha), np.full(n_classes, control.eta)
    model = Parameters(priors, means, factors, alpha, eta)
    scatters, axes, volumes = np.empty(shape), np.zeros(shape), np.ones(n_classes)
    sizes, bad_sizes, path = (
        np.empty(n_classes),
        np.empty(n_classes),
        np.empty(control.max_iter + 1),
    )
    z, bad, distance, weights = np.ones(n), np.zeros(n), np.empty(n), np.empty(n)
    work = np.empty(p * columns.shape[1])
    # Classes that share nothing converge apart, and one that is long done can rest.
    apart = n_unlabelled == 0 and EQUAL not in structure
    own, gains = np.full(n_classes, -np.inf), np.full(n_classes, np.inf)
    resting = RESTING * control.tol if apart else -np.inf
    for g in range(n_classes):
        for i in range(n_unlabelled):
            z[bounds[g + 1] - n_unlabelled + i] = sample.start[g, i]

    # Step 0 has no bad rows, so it fits the plain normal start.
    for step in range(control.max_iter + 1):
        for g in range(n_classes):
            if gains[g] < resting:
                continue
            first, last = bounds[g], bounds[g + 1]
            w = weights[first:last]
            sizes[g], bad_sizes[g] = _row_weights(z[first:last], bad[first:last], eta[g], w)
            _moments(
                columns, subset, _join_block(sample, subset, g), w, work, means[g], scatters[g]
            )
        status = update_factors(structure, scatters, sizes, volumes, axes, factors)
        if status != FITTED:
            return model, path[:step], status
        # Keep the total variance once contamination is added. A guess at clusters is trimmed.
        if step == 0 and n > n_classes * n_unlabelled:
            entries = factors.ravel()
            for i in range(len(entries)):
                entries[i] /= math.sqrt(control.alpha + (1 - control.alpha) * control.eta)
        for g in range(n_classes):
            if gains[g] < resting:
                continue
            first, last = bounds[g], bounds[g + 1]
            priors[g] = sizes[g] / sizes.sum()
            start = _join_block(sample, subset, g)
            distances(model, g, columns, subset, start, work, distance[first:last])
            if step > 0:
                share = 1 - bad_sizes[g] / sizes[g]
                alpha[g] = min(max(share, control.min_alpha), control.max_alpha)
            if bad_sizes[g] > 0:
                inflation = dot(bad[first:last], distance[first:last]) / (p * bad_sizes[g])
                eta[g] = min(max(inflation, control.min_eta), control.max_eta)
            last -= n_unlabelled
            value = contamination(model, g, distance[first:last], bad[first:last])
            gains[g], own[g] = value - own[g], value
        path[step] = own.sum()
        if n_unlabelled:
            path[step] += _e_step_unlabelled(model, sample, distance, z, bad)
        handle_signals()
        gain = path[step] - path[step - 1] if step > 0 else np.inf
        hopeless = path[step] + gain * (control.max_iter - step) < control.needed
        if stop[0] or hopeless or not gain >= control.tol:
            break
    return model, path[: step + 1], FITTED

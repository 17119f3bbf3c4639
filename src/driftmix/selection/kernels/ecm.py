"""The ECM algorithm for contaminated normal classes, with labels, without, or with some."""

import math
from typing import NamedTuple

import numpy as np

from driftmix.core.arrays import Floats, Ints
from driftmix.core.compiling import inner, kernel, row_kernel
from driftmix.selection.kernels.complement import complement_distances, find_complement
from driftmix.selection.kernels.covariances import (
    EQUAL,
    FITTED,
    IDENTITY,
    Structure,
    scale,
    update_factors,
)
from driftmix.selection.kernels.densities import Parameters, contamination, evaluate, log_joint
from driftmix.selection.kernels.linalg import Rows, cholesky, distances, dot, moments
from driftmix.selection.kernels.tiles import LANES

RESTING = 0.01  # of the tolerance
MANY, MILD = 20, 1e3  # the complement pays from so many variables, and is precise up to this η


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


@row_kernel
def _row_weights(z: Floats, bad: Floats, eta: float, out: Floats) -> tuple[float, float, float]:
    """Write z(v + u/η), and turn u into zu. Return the sums of z, of zu and of those weights."""
    size, bad_size, weight, discount = 0.0, 0.0, 0.0, 1 - 1 / eta
    for i in range(len(z)):
        own, own_bad = z[i], z[i] * bad[i]
        bad[i], out[i] = own_bad, own - discount * own_bad
        size += own
        bad_size += own_bad
        weight += out[i]
    return size, bad_size, weight


@row_kernel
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


@inner
def _e_step_unlabelled(
    model: Parameters, sample: Sample, distance: Floats, z: Floats, bad: Floats
) -> float:
    """Write u and z for the unlabelled rows, and return their log-likelihood."""
    bounds, n_classes, m = sample.bounds, len(model.priors), sample.n_unlabelled
    joint, total = np.empty((n_classes, m)), 0.0
    for g in range(n_classes):
        first, last = bounds[g + 1] - m, bounds[g + 1]
        log_joint(model, g, distance[first:last], bad[first:last], joint[g])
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
    sample: Sample, subset: Ints, structure: Structure, control: Control, stop: Ints
) -> tuple[Parameters, Floats, int]:
    """Fit the variables in `subset`.

    Returns the parameters, the log-likelihood at the start and after each iteration, and
    `FITTED` or the class whose covariance became singular. It gives up once `stop[0]` is set.
    """
    _, bounds, n_unlabelled, _ = sample
    n_classes, p, n = len(bounds) - 1, len(subset), bounds[-1]
    shape = (n_classes, p, 1 if structure.orientation == IDENTITY else p)
    priors, means, factors = np.empty(n_classes), np.empty((n_classes, p)), np.zeros(shape)
    alpha, eta = np.full(n_classes, control.alpha), np.full(n_classes, control.eta)
    model = Parameters(priors, means, factors, alpha, eta)
    scatters, axes, volumes = np.empty(shape), np.zeros(shape), np.full(n_classes, 1.0)
    sizes, bad_sizes, path = (
        np.empty(n_classes),
        np.empty(n_classes),
        np.empty(control.max_iter + 1),
    )
    z, bad, distance, weights = np.full(n, 1.0), np.zeros(n), np.empty(n), np.empty(n)
    rows = Rows(sample.columns, subset, np.empty((p, LANES)))
    # Classes that share nothing converge apart, and one that is long done can rest.
    apart = n_unlabelled == 0 and EQUAL not in structure
    own, gains = np.full(n_classes, -np.inf), np.full(n_classes, np.inf)
    resting = RESTING * control.tol if apart else -np.inf
    # A short class with a matrix of its own iterates in its `spare` directions, and is then fitted.
    may_be_short = apart and shape[2] >= MANY and 1 < control.max_eta <= MILD
    spare, bases = np.zeros(n_classes, np.int64), np.zeros((n_classes, may_be_short * p, 2 * p))
    start_scale = control.alpha + (1 - control.alpha) * control.eta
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
            sizes[g], bad_sizes[g], weight = _row_weights(z[first:last], bad[first:last], eta[g], w)
            if not spare[g]:
                moments(rows, _join_block(sample, subset, g), w, weight, means[g], scatters[g])
        for g in range(n_classes if apart else 1):
            if gains[g] < resting or spare[g]:
                continue
            part = slice(g, g + 1 if apart else n_classes)
            status = update_factors(
                structure, scatters[part], sizes[part], volumes[part], axes[part], factors[part]
            )
            if status != FITTED:
                return model, path[:step], g + status
            count = bounds[g + 1] - bounds[g]
            if may_be_short and p + 1 < count <= 2 * p:
                find_complement(rows, bounds[g], count, means[g], factors[g], bases[g])
                spare[g] = count - p - 1
        # Keep the total variance once contamination is added. A guess at clusters is trimmed.
        if step == 0 and n > n_classes * n_unlabelled:
            entries = factors.ravel()
            for i in range(len(entries)):
                entries[i] /= math.sqrt(start_scale)
        for g in range(n_classes):
            if gains[g] < resting:
                continue
            first, last = bounds[g], bounds[g + 1]
            priors[g] = sizes[g] / sizes.sum()
            own_distance, widening = distance[first:last], 0.0
            if spare[g] and step > 0:
                basis = Rows(bases[g], np.arange(spare[g]), rows.tile)
                widening = complement_distances(basis, weights[first:last], own_distance)
                widening += p * math.log(start_scale)  # of log|Σ|, since `factors` is the start's
            else:
                distances(rows, _join_block(sample, subset, g), means[g], factors[g], own_distance)
            if step > 0:
                share = 1 - bad_sizes[g] / sizes[g]
                alpha[g] = min(max(share, control.min_alpha), control.max_alpha)
            if bad_sizes[g] > 0:
                inflation = dot(bad[first:last], own_distance) / (p * bad_sizes[g])
                eta[g] = min(max(inflation, control.min_eta), control.max_eta)
            last -= n_unlabelled
            value = contamination(model, g, distance[first:last], bad[first:last])
            value -= sizes[g] * widening / 2
            gains[g], own[g] = value - own[g], value
        path[step] = own.sum()
        if n_unlabelled:
            path[step] += _e_step_unlabelled(model, sample, distance, z, bad)
        gain = path[step] - path[step - 1] if step > 0 else np.inf
        hopeless = path[step] + gain * (control.max_iter - step) < control.needed
        if stop[0] or hopeless or not gain >= control.tol:
            break
    for g in range(n_classes):
        if spare[g]:
            w = weights[bounds[g] : bounds[g + 1]]
            moments(rows, bounds[g], w, w.sum(), means[g], scatters[g])
            scale(scatters[g], 1 / sizes[g], scatters[g])
            if not cholesky(scatters[g], factors[g]):
                return model, path[:step], g
    return model, path[: step + 1], FITTED


@kernel
def held_out_accuracy(
    sample: Sample,
    subset: Ints,
    structure: Structure,
    control: Control,
    stop: Ints,
    columns: Floats,
    truth: Ints,
) -> float:
    """`ecm`'s accuracy on other rows, or −∞. To hand Python the model would cost as much again."""
    model, _, status = ecm(sample, subset, structure, control, stop)
    if status != FITTED:
        return -np.inf
    predicted, hits = evaluate(model, columns, subset)[2], 0
    for i in range(len(truth)):
        hits += predicted[i] == truth[i]
    return hits / len(truth)

"""The ECM algorithm for contaminated normal classes, with labels, without, or with some.

It maximises the expected value of Eq. 4's logarithm in Sánchez, Dean and Neocleous (2023). z_ig is
row i's share in class g, their l_ig if it has a label, and u_ig = 1 − v_ig is P(bad | x_i, g).
The paper prints no updates, so each step states its own, as docs/selection.md does.
"""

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
    update_factors,
)
from driftmix.selection.kernels.densities import Parameters, evaluate, log_joint, summed_log_joint
from driftmix.selection.kernels.linalg import (
    Rows,
    cholesky,
    distances,
    dot,
    moments,
    offsets_from,
    scale,
)

RESTING = 0.01  # of the tolerance: a class that shares nothing and gains less is left as it is
COMPLEMENT_MIN_VARIABLES = 20  # with fewer, it saves no time
COMPLEMENT_MAX_ETA = 1e3  # with more, it loses precision


class Sample(NamedTuple):
    """Training rows. `columns` holds the labelled ones by class, and then the unlabelled ones.

    ECM gives each class a block of places: for its labelled rows, then for all the unlabelled ones.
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


class _Latent(NamedTuple):
    """What the steps pass on about the rows, with a block for each class."""

    z: Floats
    bad: Floats  # u after the E-step, and zu after `_weigh`
    weights: Floats
    distance: Floats


class _Classes(NamedTuple):
    """What the steps pass on about the classes, with an entry for each."""

    sizes: Floats  # n_g = Σ_i z_ig
    bad_sizes: Floats  # Σ_i z_ig u_ig
    scatters: Floats  # W_g
    volumes: Floats
    axes: Floats
    log_likelihoods: Floats  # of the labelled rows
    resting: Ints  # 1 once a class that shares nothing has converged
    spare: Ints  # the directions in its complement if it iterates there, or else 0
    bases: Floats  # those directions, end to end
    widening: Floats  # what such a class's log|Σ_g| has gained since its factor was written


@inner
def _blank_model(n_classes: int, p: int, structure: Structure, control: Control) -> Parameters:
    return Parameters(
        np.empty(n_classes),
        np.empty((n_classes, p)),
        np.zeros((n_classes, p, 1 if structure.orientation == IDENTITY else p)),
        np.full(n_classes, control.alpha),
        np.full(n_classes, control.eta),
    )


@inner
def _blank_classes(model: Parameters, complements: bool) -> _Classes:
    n_classes, p = model.means.shape
    return _Classes(
        sizes=np.empty(n_classes),
        bad_sizes=np.empty(n_classes),
        scatters=np.empty(model.factors.shape),
        volumes=np.full(n_classes, 1.0),
        axes=np.zeros(model.factors.shape),
        log_likelihoods=np.full(n_classes, -np.inf),
        resting=np.zeros(n_classes, np.int64),
        spare=np.zeros(n_classes, np.int64),
        bases=np.empty((n_classes, 2 * p * p if complements else 0)),
        widening=np.zeros(n_classes),
    )


@inner
def _first_guess(sample: Sample) -> _Latent:
    """No row is bad, so the first CM-step fits plain normal classes."""
    n = sample.bounds[-1]
    z = np.full(n, 1.0)
    for g in range(len(sample.start)):
        for i in range(sample.n_unlabelled):
            z[sample.bounds[g + 1] - sample.n_unlabelled + i] = sample.start[g, i]
    return _Latent(z, np.zeros(n), np.empty(n), np.empty(n))


@inner
def _class_rows(sample: Sample, subset: Ints, g: int) -> Rows:
    first = sample.bounds[g] - g * sample.n_unlabelled
    last = sample.bounds[g + 1] - (g + 1) * sample.n_unlabelled
    return Rows(sample.columns, subset, first, last, sample.n_unlabelled)


@row_kernel
def _weigh(z: Floats, bad: Floats, eta: float, weights: Floats) -> tuple[float, float, float]:
    """Write w = z (1 − u + u / η), and turn u into zu. Return Σ z, Σ zu and Σ w."""
    discount = 1 - 1 / eta
    size = bad_size = total = 0.0
    for i in range(len(z)):
        bad[i] *= z[i]
        weights[i] = z[i] - discount * bad[i]
        size += z[i]
        bad_size += bad[i]
        total += weights[i]
    return size, bad_size, total


@inner
def _update_moments(
    model: Parameters, classes: _Classes, latent: _Latent, sample: Sample, subset: Ints
) -> None:
    """CM-step 1: the weights w, then π_g = n_g / n, the weighted mean μ_g and the scatter W_g."""
    for g in range(len(model.priors)):
        if classes.resting[g]:
            continue
        block = slice(sample.bounds[g], sample.bounds[g + 1])
        weights = latent.weights[block]
        classes.sizes[g], classes.bad_sizes[g], total = _weigh(
            latent.z[block], latent.bad[block], model.eta[g], weights
        )
        if not classes.spare[g]:
            rows = _class_rows(sample, subset, g)
            moments(rows, weights, total, model.means[g], classes.scatters[g])
    for g in range(len(model.priors)):
        model.priors[g] = classes.sizes[g] / classes.sizes.sum()


@inner
def _update_covariances(
    model: Parameters, classes: _Classes, structure: Structure, apart: bool
) -> int:
    """CM-step 1: Σ_g from the W_g and n_g, for each class `apart` or for all together."""
    together = 1 if apart else len(model.priors)
    for g in range(0, len(model.priors), together):
        if classes.resting[g] or classes.spare[g]:
            continue
        part = slice(g, g + together)
        status = update_factors(
            structure,
            classes.scatters[part],
            classes.sizes[part],
            classes.volumes[part],
            classes.axes[part],
            model.factors[part],
        )
        if status != FITTED:
            return g + status
    return FITTED


@row_kernel
def _update_alpha(model: Parameters, classes: _Classes, control: Control) -> None:
    """CM-step 1: α_g = 1 − Σ_i z_ig u_ig / n_g, within its bounds."""
    for g in range(len(model.alpha)):
        alpha = 1 - classes.bad_sizes[g] / classes.sizes[g]
        model.alpha[g] = min(max(alpha, control.min_alpha), control.max_alpha)


@inner
def _basis(classes: _Classes, g: int, n: int) -> Floats:
    return classes.bases[g, : classes.spare[g] * n].reshape(classes.spare[g], n)


@inner
def _update_distances(
    model: Parameters, classes: _Classes, latent: _Latent, sample: Sample, subset: Ints
) -> None:
    """d_ig = (x_i − μ_g)ᵀ Σ_g⁻¹ (x_i − μ_g), for CM-step 2 and the E-step."""
    for g in range(len(model.priors)):
        if classes.resting[g]:
            continue
        block = slice(sample.bounds[g], sample.bounds[g + 1])
        distance = latent.distance[block]
        if classes.spare[g]:
            basis = _basis(classes, g, len(distance))
            classes.widening[g] = complement_distances(basis, latent.weights[block], distance)
        else:
            distances(_class_rows(sample, subset, g), model.means[g], model.factors[g], distance)


@row_kernel
def _update_eta(
    model: Parameters, classes: _Classes, latent: _Latent, bounds: Ints, control: Control
) -> None:
    """CM-step 2: η_g = Σ_i z_ig u_ig d_ig / (p Σ_i z_ig u_ig), within its bounds."""
    n_classes, p = model.means.shape
    for g in range(n_classes):
        if classes.bad_sizes[g] > 0 and not classes.resting[g]:
            block = slice(bounds[g], bounds[g + 1])
            eta = dot(latent.bad[block], latent.distance[block]) / (p * classes.bad_sizes[g])
            model.eta[g] = min(max(eta, control.min_eta), control.max_eta)


@row_kernel
def _e_step_labelled(
    model: Parameters, classes: _Classes, latent: _Latent, sample: Sample, least_gain: float
) -> float:
    """Write u for the labelled rows, and return Σ log π_g f_g(x). A class that gains less rests."""
    total = 0.0
    for g in range(len(model.priors)):
        if not classes.resting[g]:
            places = slice(sample.bounds[g], sample.bounds[g + 1] - sample.n_unlabelled)
            value = summed_log_joint(model, g, latent.distance[places], latent.bad[places])
            value -= classes.sizes[g] * classes.widening[g] / 2
            classes.resting[g] = value - classes.log_likelihoods[g] < least_gain
            classes.log_likelihoods[g] = value
        total += classes.log_likelihoods[g]
    return total


@inner
def _e_step_unlabelled(model: Parameters, sample: Sample, latent: _Latent) -> float:
    """Write u and z = π_g f_g(x) / f(x) (Eq. 6) for the unlabelled rows, and return Σ log f(x)."""
    n_classes = len(model.priors)
    firsts = np.empty(n_classes, np.int64)
    joint = np.empty((n_classes, sample.n_unlabelled))
    for g in range(n_classes):
        firsts[g] = sample.bounds[g + 1] - sample.n_unlabelled
        places = slice(firsts[g], sample.bounds[g + 1])
        log_joint(model, g, latent.distance[places], latent.bad[places], joint[g])
    total = 0.0
    for i in range(sample.n_unlabelled):
        top = -np.inf  # densities are taken relative to the largest, so that it cannot underflow
        for g in range(n_classes):
            top = max(top, joint[g, i])
        density = 0.0
        for g in range(n_classes):
            joint[g, i] = math.exp(joint[g, i] - top)
            density += joint[g, i]
        for g in range(n_classes):
            latent.z[firsts[g] + i] = joint[g, i] / density
        total += top + math.log(density)
    return total


@inner
def _enter_complements(model: Parameters, classes: _Classes, sample: Sample, subset: Ints) -> None:
    """From here on, a class with few more rows than variables iterates in its complement."""
    n_classes, p = model.means.shape
    for g in range(n_classes):
        n = sample.bounds[g + 1] - sample.bounds[g]
        if p + 1 < n <= 2 * p:
            classes.spare[g] = n - p - 1
            offsets = offsets_from(model.means[g], _class_rows(sample, subset, g), 0, n)
            find_complement(offsets, model.factors[g], _basis(classes, g, n))


@inner
def _leave_complements(
    model: Parameters, classes: _Classes, latent: _Latent, sample: Sample, subset: Ints
) -> int:
    """Give those classes the μ_g and Σ_g = W_g / n_g of their final weights."""
    for g in range(len(model.priors)):
        if classes.spare[g]:
            weights = latent.weights[sample.bounds[g] : sample.bounds[g + 1]]
            scatter = classes.scatters[g]
            moments(_class_rows(sample, subset, g), weights, weights.sum(), model.means[g], scatter)
            scale(scatter, 1 / classes.sizes[g], scatter)
            if not cholesky(scatter, model.factors[g]):
                return g
    return FITTED


@row_kernel
def _keep_variance(
    model: Parameters, classes: _Classes, distance: Floats, control: Control
) -> None:
    """Divide each plain Σ_g by α + (1 − α) η, so that contamination keeps the total variance."""
    n_classes, p = model.means.shape
    inflation = control.alpha + (1 - control.alpha) * control.eta
    for i in range(len(distance)):
        distance[i] *= inflation
    for g in range(n_classes):
        if classes.spare[g]:
            classes.widening[g] = -p * math.log(inflation)
        else:
            scale(model.factors[g], 1 / math.sqrt(inflation), model.factors[g])


@kernel
def ecm(
    sample: Sample, subset: Ints, structure: Structure, control: Control, stop: Ints
) -> tuple[Parameters, Floats, int]:
    """Fit the variables in `subset`.

    Returns the parameters, the log-likelihood at the start and after each iteration, and
    `FITTED` or the class whose covariance became singular. It gives up once `stop[0]` is set.
    """
    n_classes = len(sample.bounds) - 1
    has_labels = sample.bounds[-1] > n_classes * sample.n_unlabelled
    apart = sample.n_unlabelled == 0 and EQUAL not in structure  # the classes share nothing
    least_gain = RESTING * control.tol if apart else -np.inf
    model = _blank_model(n_classes, len(subset), structure, control)
    wide = model.factors.shape[2] >= COMPLEMENT_MIN_VARIABLES
    complements = apart and wide and 1 < control.max_eta <= COMPLEMENT_MAX_ETA
    classes = _blank_classes(model, complements)
    latent = _first_guess(sample)
    path = np.empty(control.max_iter + 1)

    for step in range(len(path)):
        _update_moments(model, classes, latent, sample, subset)
        status = _update_covariances(model, classes, structure, apart)
        if status != FITTED:
            return model, path[:step], status
        _update_distances(model, classes, latent, sample, subset)
        if step == 0:  # the start: plain normal classes, given the α and η of `control`
            if complements:
                _enter_complements(model, classes, sample, subset)
            if has_labels:  # a guess at clusters has been trimmed instead
                _keep_variance(model, classes, latent.distance, control)
        else:
            _update_alpha(model, classes, control)
            _update_eta(model, classes, latent, sample.bounds, control)
        path[step] = _e_step_labelled(model, classes, latent, sample, least_gain)
        if sample.n_unlabelled:
            path[step] += _e_step_unlabelled(model, sample, latent)

        gain = path[step] - path[step - 1] if step > 0 else np.inf
        hopeless = path[step] + gain * (control.max_iter - step) < control.needed
        if stop[0] or hopeless or not gain >= control.tol:
            break
    status = _leave_complements(model, classes, latent, sample, subset)
    return model, path[: step + 1], status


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
    predicted = evaluate(model, columns, subset)[2]
    hits = 0
    for i in range(len(truth)):
        hits += predicted[i] == truth[i]
    return hits / len(truth)

"""The M-steps of the 14 covariance models (Celeux and Govaert 1995).

Each minimises Σ_g n_g log|Σ_g| + tr(W_g Σ_g⁻¹), for scatter matrices W_g and class sizes n_g.
Most first choose axes, and then turn each class's scatter B_g along them into its variances s_g.
"""

import math
from typing import NamedTuple

import numpy as np

from driftmix.core.arrays import Floats
from driftmix.core.compiling import inner, row_kernel
from driftmix.selection.kernels.linalg import cholesky, dot, log_determinant, scale, whiten

IDENTITY, EQUAL, VARIABLE = range(3)
FITTED = -1  # otherwise, a fit returns the class whose covariance is singular
ALTERNATIONS = 100  # at most, between the volumes and what the classes share
STABLE = 1e-12  # the relative change in the volumes that ends them
SWEEPS = 2


class Structure(NamedTuple):
    """Σ_g = λ_g D_g A_g D_gᵀ, with each part the identity, equal across classes, or variable."""

    volume: int
    shape: int
    orientation: int


@row_kernel
def _geometric_mean(values: Floats) -> float:
    total = 0.0
    for value in values:
        total += np.log(value)
    return math.exp(total / len(values))


@inner
def _common_shape(spreads: Floats, sizes: Floats, volumes: Floats) -> None:
    """s_g = λ_g A, by alternating A ∝ Σ_g B_g / λ_g and λ_g = Σ_j (B_gj / A_j) / (p n_g)."""
    n_classes, p = spreads.shape
    shape = np.empty(p)
    for _ in range(ALTERNATIONS):
        shape.fill(0.0)
        for g in range(n_classes):
            for j in range(p):
                shape[j] += spreads[g, j] / volumes[g]
        size = _geometric_mean(shape)
        for j in range(p):
            shape[j] /= size  # so that |A| = 1
        change = 0.0
        for g in range(n_classes):
            volume = 0.0
            for j in range(p):
                volume += spreads[g, j] / (shape[j] * p * sizes[g])
            change = max(change, abs(volume / volumes[g] - 1))
            volumes[g] = volume
        if not change > STABLE:
            break
    for g in range(n_classes):
        for j in range(p):
            spreads[g, j] = volumes[g] * shape[j]


@inner
def _axis_variances(structure: Structure, spreads: Floats, sizes: Floats, volumes: Floats) -> None:
    """Turn each B_g in `spreads` into s_g."""
    n_classes, p = spreads.shape
    n = sizes.sum()
    if structure.shape == IDENTITY:  # B_gj = tr(W_g) / p
        for g in range(n_classes):
            spreads[g].fill(spreads[g].sum() / p)

    if structure.volume == VARIABLE and structure.shape == EQUAL:
        _common_shape(spreads, sizes, volumes)
    elif structure.volume == VARIABLE:  # s_g = B_g / n_g
        for g in range(n_classes):
            for j in range(p):
                spreads[g, j] /= sizes[g]
    elif structure.shape == VARIABLE:  # s_g = (B_g / r_g) Σ_h r_h / n, for geometric means r_g
        for g in range(n_classes):
            volumes[g] = _geometric_mean(spreads[g])
        for g in range(n_classes):
            divisor = volumes[g] * n / volumes.sum()
            for j in range(p):
                spreads[g, j] /= divisor
    else:  # s_g = Σ_h B_h / n
        for j in range(p):
            pooled = 0.0
            for g in range(n_classes):
                pooled += spreads[g, j] / n
            for g in range(n_classes):
                spreads[g, j] = pooled


@inner
def _pool(scatters: Floats, volumes: Floats) -> Floats:
    """Σ_g W_g / λ_g."""
    n_classes, p, _ = scatters.shape
    pooled = np.zeros((p, p))
    for g in range(n_classes):
        for j in range(p):
            for k in range(p):
                pooled[j, k] += scatters[g, j, k] / volumes[g]
    return pooled


@inner
def _common_matrix(
    structure: Structure, scatters: Floats, sizes: Floats, volumes: Floats, factors: Floats
) -> int:
    """EEE and VEE: Σ_g = λ_g C, with C ∝ Σ_g W_g / λ_g."""
    n_classes, p, _ = scatters.shape
    factor = np.zeros((p, p))
    for _ in range(ALTERNATIONS):
        if not cholesky(_pool(scatters, volumes), factor):
            return 0
        if structure.volume == EQUAL:
            break
        scale(factor, math.exp(-log_determinant(factor) / (2 * p)), factor)  # so that |C| = 1
        inverse = np.zeros((p, p))
        for j in range(p):
            inverse[j, j] = 1.0
        whiten(inverse, factor)
        precision = np.dot(inverse.T, inverse, np.empty((p, p)))
        change = 0.0
        for g in range(n_classes):  # λ_g = tr(W_g C⁻¹) / (p n_g)
            volume = dot(scatters[g].ravel(), precision.ravel()) / (p * sizes[g])
            if not volume > 0:
                return g
            change = max(change, abs(volume / volumes[g] - 1))
            volumes[g] = volume
        if change < STABLE:
            break
    for g in range(n_classes):  # under EEE, Σ_g = Σ_h W_h / n
        volume = 1 / sizes.sum() if structure.volume == EQUAL else volumes[g]
        scale(factor, math.sqrt(volume), factors[g])
    return FITTED


@inner
def _free_matrices(structure: Structure, sizes: Floats, volumes: Floats, factors: Floats) -> None:
    """EVV and VVV: turn the factor of each W_g into that of Σ_g."""
    n_classes, p, _ = factors.shape
    if structure.volume == VARIABLE:  # Σ_g = W_g / n_g
        for g in range(n_classes):
            scale(factors[g], math.sqrt(1 / sizes[g]), factors[g])
    else:  # Σ_g = (W_g / r_g) Σ_h r_h / n, with r_g = |W_g|^(1/p)
        for g in range(n_classes):
            volumes[g] = math.exp(log_determinant(factors[g]) / p)
        for g in range(n_classes):
            scale(factors[g], math.sqrt(volumes.sum() / (volumes[g] * sizes.sum())), factors[g])


@row_kernel
def _rotate(matrix: Floats, j: int, k: int, cosine: float, sine: float) -> None:
    """Turn the rows j and k in their plane."""
    for i in range(len(matrix)):
        x, y = matrix[j, i], matrix[k, i]
        matrix[j, i] = cosine * x + sine * y
        matrix[k, i] = cosine * y - sine * x


@row_kernel
def _sweep(rotated: Floats, variances: Floats, axes: Floats) -> None:
    """Turn each pair of common axes by the best angle. `rotated` holds the matrices DᵀW_gD."""
    n_classes, p = variances.shape
    for j in range(p):
        for k in range(j + 1, p):
            a = b = 0.0  # turning by θ makes the objective a cos 2θ + b sin 2θ, plus a constant
            for g in range(n_classes):
                gap = 1 / variances[g, j] - 1 / variances[g, k]
                a += gap * (rotated[g, j, j] - rotated[g, k, k]) / 2
                b += gap * rotated[g, j, k]
            angle = math.atan2(-b, -a) / 2 if a != 0 or b != 0 else 0.0
            cosine, sine = math.cos(angle), math.sin(angle)
            _rotate(axes, j, k, cosine, sine)
            for g in range(n_classes):
                _rotate(rotated[g], j, k, cosine, sine)
                _rotate(rotated[g].T, j, k, cosine, sine)


@inner
def _eigen(matrix: Floats, values: Floats, axes: Floats) -> None:
    """Write the eigenvalues, ascending, and the eigenvectors as rows."""
    found, vectors = np.linalg.eigh(matrix)
    for j in range(len(values)):
        values[j] = found[j]
        for k in range(len(values)):
            axes[j, k] = vectors[k, j]


@inner
def _common_axes(
    structure: Structure, scatters: Floats, sizes: Floats, volumes: Floats, axes: Floats
) -> Floats:
    """EVE and VVE: improve the axes D, and return s_g, for B_g the diagonal of DᵀW_gD."""
    n_classes, p, _ = scatters.shape
    variances = np.empty((n_classes, p))
    if dot(axes[0], axes[0]) == 0:  # start at the eigenvectors of Σ_g W_g, while every λ_g is 1
        _eigen(_pool(scatters, volumes), variances[0], axes)
    rotated = np.empty(scatters.shape)
    for g in range(n_classes):
        np.dot(np.dot(axes, scatters[g], np.empty((p, p))), axes.T, rotated[g])
    for done in range(SWEEPS + 1):
        for g in range(n_classes):
            for j in range(p):
                variances[g, j] = rotated[g, j, j]
        _axis_variances(structure, variances, sizes, volumes)
        if done < SWEEPS:
            _sweep(rotated, variances, axes)
    return variances


@inner
def _compose(axes: Floats, variances: Floats) -> Floats:
    """Σ_g = D_g diag(s_g) D_gᵀ."""
    stretched = np.empty(axes.shape)
    for j in range(len(axes)):
        for k in range(len(axes)):
            stretched[j, k] = variances[j] * axes[j, k]
    return np.dot(axes.T, stretched, np.empty(axes.shape))


@inner
def update_factors(
    structure: Structure,
    scatters: Floats,
    sizes: Floats,
    volumes: Floats,
    axes: Floats,
    factors: Floats,
) -> int:
    """Write the factor of each Σ_g. `volumes` start at 1 and `axes` at 0, and both carry over."""
    n_classes, p, _ = scatters.shape
    if structure.shape == EQUAL and structure.orientation == EQUAL:
        return _common_matrix(structure, scatters, sizes, volumes, factors)
    # A class that has a shape or an orientation of its own needs a full-rank scatter of its own.
    for g in range(n_classes):
        if structure.shape == VARIABLE or structure.orientation == VARIABLE:
            if not cholesky(scatters[g], factors[g]):
                return g
        elif structure.volume == VARIABLE and scatters[g].ravel().sum() == 0:
            return g
    if structure.shape == VARIABLE and structure.orientation == VARIABLE:
        _free_matrices(structure, sizes, volumes, factors)
        return FITTED

    if structure.orientation == EQUAL:
        variances = _common_axes(structure, scatters, sizes, volumes, axes[0])
    else:
        variances = np.empty((n_classes, p))
        for g in range(n_classes):
            if structure.orientation == VARIABLE:  # EEV and VEV: B_g holds the eigenvalues of W_g
                _eigen(scatters[g], variances[g], axes[g])
            else:  # the six diagonal models: B_g is the diagonal of W_g
                for j in range(p):
                    variances[g, j] = scatters[g, j, 0]
        _axis_variances(structure, variances, sizes, volumes)
    for g in range(n_classes):
        if structure.orientation == IDENTITY:
            covariance = variances[g].reshape(p, 1)
        else:
            covariance = _compose(axes[g if structure.orientation == VARIABLE else 0], variances[g])
        if not cholesky(covariance, factors[g]):
            return g
    return FITTED

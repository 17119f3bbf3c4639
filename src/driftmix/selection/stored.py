"""What the contaminated models store, for `k` classes and `d` variables."""

import numpy as np

from driftmix.core.storing import SMALLEST, UNBOUNDED, Walker, require
from driftmix.selection.kernels.densities import Parameters
from driftmix.selection.typicality import MAX_ROWS, Typicality


def declare_classes(walk: Walker, k: int, d: int) -> None:
    walk.floats("priors alpha", k, low=0, high=1)
    walk.floats("eta", k, low=SMALLEST)
    walk.floats("means", k, d)
    factors = walk.floats("factors", k, d, "width")
    width = factors.shape[2]
    spreads = factors if width == 1 else factors.diagonal(axis1=1, axis2=2)
    require(width in (1, d) and (spreads > 0).all(), "whole or diagonal factors, positive spreads")


def declare_typicality(walk: Walker, k: int, d: int) -> None:
    require(0 < len(walk.floats("rows", "n", d)) <= MAX_ROWS, "a sample of the rows")
    walk.ints("codes", "n", below=k)
    walk.ints("groups", "n")


def declare_scaling(walk: Walker, d: int) -> None:
    walk.flags("logged", d)
    walk.floats("shifts floors centres scales", d, **UNBOUNDED)


def _contaminated(walk: Walker, k: int, d: int) -> None:
    model = walk.holder
    walk.fields("means_ candidates_ covariance_model_ n_parameters_ bic_ n_iter_ converged_")
    walk.fields("log_likelihood_ log_likelihood_path_")
    n_used = walk.flags("used_features_", d).sum()
    classes = walk.part("classes=_parameters", Parameters, declare_classes, k, n_used)
    walk.part("typicality=_typicality", Typicality, declare_typicality, k, d, optional=True)
    if walk.loading:
        model.priors_, _, _, model.alpha_, model.eta_ = classes


def declare_discriminant(walk: Walker, k: int, d: int) -> None:
    _contaminated(walk, k, d)
    walk.floats("log_weights=_log_weights", k, low=-np.inf)


def declare_clusters(walk: Walker, k: int, d: int) -> None:
    _contaminated(walk, k, d)
    walk.flags("set_aside_", len(walk.ints("labels_", "n", below=k)))

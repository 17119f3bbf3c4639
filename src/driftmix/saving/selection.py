"""The quantities of the selection models."""

from collections.abc import Callable
from typing import Any

import numpy as np

from driftmix.core.validation import LARGEST_VALUE
from driftmix.headlong.blend import NORMAL
from driftmix.headlong.cells import Mender
from driftmix.headlong.diagnosis import Isolation
from driftmix.headlong.estimator import HeadlongDA
from driftmix.headlong.gaps import GapModel
from driftmix.headlong.kernel_ridge import KernelModel
from driftmix.headlong.procedure import Fitted
from driftmix.headlong.screening import Flags
from driftmix.headlong.selected import Alone, SelectedModel
from driftmix.saving.values import (
    SMALLEST,
    Stored,
    describe_codes,
    indices,
    numbers,
    pick,
    require,
    restore_codes,
)
from driftmix.selection.clustering import ContaminatedMixture
from driftmix.selection.contaminated import ContaminatedDA
from driftmix.selection.contaminated_base import ContaminatedModel
from driftmix.selection.kernels.densities import Parameters
from driftmix.selection.ridge import RidgeModel
from driftmix.selection.scaling import Scaling
from driftmix.selection.search import Search
from driftmix.selection.typicality import MAX_ROWS, Typicality

_CLASSES = "priors means factors alpha eta"
_RECORD = (
    "means_ used_features_ candidates_ covariance_model_ n_parameters_ log_likelihood_ bic_ "
    "log_likelihood_path_ n_iter_ converged_"
)


def _quantities(stored: Stored, **shapes: tuple[int, ...]) -> Stored:
    return {
        name: numbers(stored[name], *shape, low=-np.inf, high=np.inf)
        for name, shape in shapes.items()
    }


def _parameters(stored: Stored, k: int, p: int) -> Parameters:
    """Factors are whole or diagonal."""
    width = 1 if np.shape(stored["factors"])[-1] == 1 else p
    factors = numbers(stored["factors"], k, p, width)
    spreads = factors if width == 1 else factors.diagonal(axis1=1, axis2=2)
    require((spreads > 0).all(), "positive spreads")
    return Parameters(
        priors=numbers(stored["priors"], k, low=0, high=1),
        means=numbers(stored["means"], k, p),
        factors=factors,
        alpha=numbers(stored["alpha"], k, low=0, high=1),
        eta=numbers(stored["eta"], k, low=SMALLEST),
    )


def _scaling(stored: Stored, d: int) -> Scaling:
    logged = indices(stored["logged"], d, below=2).astype(bool)
    return Scaling(
        logged, **_quantities(stored, shifts=(d,), floors=(d,), centres=(d,), scales=(d,))
    )


def _describe_typicality(part: Typicality | None) -> Stored:
    return {"typicality": part and pick(part, "rows codes groups")}


def _typicality(stored: Stored, k: int, d: int) -> Typicality | None:
    """It is stored from version 3 on."""
    if (own := stored.get("typicality")) is None:
        return None
    n = indices(len(own["rows"]), low=1, below=MAX_ROWS + 1)
    rows = numbers(own["rows"], n, d)
    return Typicality(rows, indices(own["codes"], n, below=k), indices(own["groups"], n))


def _describe_contaminated(model: ContaminatedModel) -> Stored:
    return {
        "classes": pick(model._parameters, _CLASSES),
        **pick(model, _RECORD),
        **_describe_typicality(model._typicality),
    }


def _restore_contaminated(model: ContaminatedModel, stored: Stored) -> None:
    for name in _RECORD.split():
        setattr(model, name, stored[name])
    model.used_features_ = indices(model.used_features_, model.n_features_in_, below=2).astype(bool)
    p = model.used_features_.sum()
    model._parameters = _parameters(stored["classes"], len(model.classes_), p)
    model._typicality = _typicality(stored, len(model.classes_), model.n_features_in_)
    model.priors_, _, _, model.alpha_, model.eta_ = model._parameters


def _describe_discriminant(model: ContaminatedDA) -> Stored:
    return _describe_contaminated(model) | {"log_weights": model._log_weights}


def _restore_discriminant(model: ContaminatedDA, stored: Stored) -> None:
    _restore_contaminated(model, stored)
    k = len(model.classes_)
    # Version 1 has no weights.
    model._log_weights = numbers(stored.get("log_weights", np.zeros(k)), k, low=-np.inf)


def _describe_mixture(model: ContaminatedMixture) -> Stored:
    return _describe_contaminated(model) | pick(model, "labels_ set_aside_")


def _restore_mixture(model: ContaminatedMixture, stored: Stored) -> None:
    _restore_contaminated(model, stored)
    n = len(stored["labels_"])
    model.labels_ = indices(stored["labels_"], n, below=len(model.classes_))
    model.set_aside_ = indices(stored["set_aside_"], n, below=2).astype(bool)


def _fields(part: Any) -> Stored | None:
    return None if part is None else dict(vars(part))


def _mender(stored: Stored | None, d: int) -> Mender | None:
    if stored is None:
        return None
    rank = len(stored["spectrum"])
    return Mender(
        **_quantities(stored, knees=(d,), centres=(d,), scales=(d,), errors=(d,)),
        **_quantities(stored, bounds=(2, d), reach=(2, d)),
        **_quantities(stored, axes=(rank, d), spectrum=(rank,)),
        ridge=numbers(stored["ridge"], low=SMALLEST),
        limit=numbers(stored.get("limit", 0.0), low=0),
    )


def _kernel(stored: Stored, k: int, d: int) -> KernelModel:
    m = len(stored["landmarks"])
    return KernelModel(
        **_quantities(stored, knots=(len(stored["knots"]), d), scales=(d,), landmarks=(m, d)),
        **_quantities(stored, width=(), coefficients=(m, k), intercepts=(k,)),
    )


def _gaps(stored: Stored | None, k: int, d: int) -> GapModel:
    """Before version 3, no gap said anything about the class."""
    if stored is None:
        return GapModel.empty(k)
    m = len(stored["columns"])
    present, missing = (numbers(stored[name], m, k, high=0) for name in ["present", "missing"])
    limit = numbers(stored["limit"], low=0)
    return GapModel(indices(stored["columns"], m, below=d), present, missing, limit)


def _restore_ranges(model: HeadlongDA | SelectedModel, stored: Stored) -> None:
    """Before version 3 none were stored, so no value lies outside them."""
    d = model.n_features_in_
    model._ranges = numbers(
        stored.get("ranges", np.tile([-LARGEST_VALUE, LARGEST_VALUE], (d, 1))), d, 2
    )


def _describe_alone(alone: Alone) -> Stored:
    return {
        "mender": _fields(alone.mender),
        "scaling": _fields(alone.scaling),
        "classes": pick(alone.model, _CLASSES),
        "kernel": _fields(alone.kernel),
        "gaps": _fields(alone.gaps),
        **pick(alone, "weights offsets"),
        **_describe_typicality(alone.typicality),
    }


def _alone(stored: Stored, k: int, p: int) -> Alone:
    kernel = stored["kernel"] and _kernel(stored["kernel"], k, p)
    return Alone(
        mender=_mender(stored["mender"], p),
        scaling=_scaling(stored["scaling"], p),
        model=_parameters(stored["classes"], k, p),
        kernel=kernel,
        typicality=_typicality(stored, k, p),
        gaps=_gaps(stored.get("gaps"), k, p),
        **_quantities(stored, weights=(2 if kernel else 1,), offsets=(k,)),
    )


def _describe_headlong(model: HeadlongDA) -> Stored:
    fitted = model._fitted
    parts = pick(fitted, "mender scaling flags isolation ridge gaps")
    return {
        "column_names": model._column_names,
        "predicts_from_all": model._blended,
        "ranges": model._ranges,
        **describe_codes(model),
        **{name: _fields(part) for name, part in parts.items()},
        **_describe_typicality(fitted.typicality),
        "batches": fitted.batches,
        "search": pick(fitted.search, "selected path"),
        "alone": _describe_alone(fitted.alone),
        "kernels": [_fields(kernel) for kernel in fitted.kernels],
        "choices": pick(fitted, "bad wrong bad_cells columns frequency covariance weights offsets"),
    }


def _restore_headlong(model: HeadlongDA, stored: Stored) -> None:
    choices, ridge, isolation = stored["choices"], stored["ridge"], stored["isolation"]
    d, k = model.n_features_in_, len(model.classes_)
    p, n, rank = len(choices["columns"]), len(choices["bad"]), len(ridge["spectrum"])
    columns = indices(choices["columns"], p, below=d)
    require((np.diff(columns) > 0).all(), "sorted columns")
    bad_cells = indices(choices["bad_cells"], len(choices["bad_cells"]), 2)
    require((bad_cells < (n, d)).all(), "bad cells within the table")
    alone, kernels = (
        _alone(stored["alone"], k, p),
        [_kernel(own, k, d) for own in stored["kernels"]],
    )
    require(len(kernels) == (3 if alone.kernel else 0), "all kernels or none")
    if isolation is not None:
        m = len(isolation["landmarks"])
        isolation = Isolation(**_quantities(isolation, landmarks=(m, d), limits=(k,)))
    fitted = Fitted(
        mender=_mender(stored["mender"], d),
        scaling=_scaling(stored["scaling"], d),
        flags=Flags(
            **_quantities(stored["flags"], floor=(), centre=(), spread=()),
            **_quantities(stored["flags"], volumes=(k,), alpha=(k,), log_eta=(k,)),
        ),
        isolation=isolation,
        typicality=_typicality(stored, k, d),
        batches=indices(stored.get("batches", np.zeros(n, int)), n),
        bad_cells=bad_cells,
        search=Search(**stored["search"]),
        alone=alone,
        ridge=RidgeModel(
            **_quantities(ridge, means=(k, d), axes=(rank, d), spectrum=(rank,), sizes=(k,)),
            shrinkage=numbers(ridge["shrinkage"], low=SMALLEST, high=1),
        ),
        kernels=kernels,
        gaps=_gaps(stored.get("gaps"), k, d),
        columns=columns,
        covariance=choices["covariance"],
        **_quantities(choices, bad=(n,), wrong=(n,), frequency=(d,), offsets=(k,)),
        **_quantities(choices, weights=(NORMAL + bool(alone.kernel) + len(kernels),)),
    )
    restore_codes(model, stored)
    _restore_ranges(model, stored)
    model._adopt(fitted, model.classes_, stored["column_names"], bool(stored["predicts_from_all"]))


def _describe_selected(model: SelectedModel) -> Stored:
    return {
        "column_names": model.columns_,
        "ranges": model._ranges,
        "alone": _describe_alone(model._alone),
        **describe_codes(model),
    }


def _restore_selected(model: SelectedModel, stored: Stored) -> None:
    model.columns_ = stored["column_names"]
    restore_codes(model, stored)
    _restore_ranges(model, stored)
    model._alone = _alone(stored["alone"], len(model.classes_), model.n_features_in_)


def headlong_from_version_1(stored: Stored) -> None:
    """Version 1 has the normal models only, and mends no cell. This serves `SelectedModel` too."""
    choices, scaling = stored.get("choices", stored), stored["scaling"]
    columns = choices.get("columns", slice(None))
    stored["alone"] = {
        "mender": None,
        "scaling": {name: values[columns] for name, values in scaling.items()},
        "classes": stored["classes"],
        "kernel": None,
        "weights": [choices["sharpness"]],
        "offsets": np.zeros(len(stored["classes"]["priors"])),
    }
    choices |= {"wrong": np.zeros_like(choices.get("bad")), "bad_cells": np.zeros((0, 2), int)}
    stored |= {"mender": None, "isolation": None, "kernels": []}


SELECTION_MODELS: dict[type, tuple[Callable[..., Any], Callable[..., None]]] = {
    ContaminatedDA: (_describe_discriminant, _restore_discriminant),
    ContaminatedMixture: (_describe_mixture, _restore_mixture),
    HeadlongDA: (_describe_headlong, _restore_headlong),
    SelectedModel: (_describe_selected, _restore_selected),
}

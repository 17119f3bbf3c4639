"""The quantities of the selection models."""

from collections.abc import Callable
from typing import Any

import numpy as np

from driftmix.saving.values import SMALLEST, Stored, indices, numbers, pick, require
from driftmix.selection.contaminated import ContaminatedDA
from driftmix.selection.headlong.blend import MEMBERS
from driftmix.selection.headlong.estimator import HeadlongDA
from driftmix.selection.headlong.procedure import Fitted
from driftmix.selection.headlong.ridge import RidgeModel
from driftmix.selection.headlong.scaling import Scaling
from driftmix.selection.headlong.screening import Flags
from driftmix.selection.headlong.selected import SelectedModel
from driftmix.selection.kernels.densities import Parameters
from driftmix.selection.search import Search

_CLASSES = "priors means factors alpha eta"
_SCALING = "logged shifts floors centres scales"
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


def _describe_contaminated(model: ContaminatedDA) -> Stored:
    return {"classes": pick(model._parameters, _CLASSES), **pick(model, _RECORD)}


def _restore_contaminated(model: ContaminatedDA, stored: Stored) -> None:
    for name in _RECORD.split():
        setattr(model, name, stored[name])
    model.used_features_ = indices(model.used_features_, model.n_features_in_, below=2).astype(bool)
    p = model.used_features_.sum()
    model._parameters = _parameters(stored["classes"], len(model.classes_), p)
    model.priors_, _, _, model.alpha_, model.eta_ = model._parameters


def _describe_headlong(model: HeadlongDA) -> Stored:
    fitted = model._fitted
    return {
        "column_names": model._names,
        "predicts_from_all": model._blended,
        "scaling": pick(fitted.scaling, _SCALING),
        "flags": pick(fitted.flags, "floor centre volumes spread alpha log_eta"),
        "search": pick(fitted.search, "selected path"),
        "classes": pick(fitted.model, _CLASSES),
        "ridge": pick(fitted.ridge, "means axes spectrum shrinkage sizes"),
        "choices": pick(fitted, "bad columns frequency covariance sharpness weights offsets"),
    }


def _restore_headlong(model: HeadlongDA, stored: Stored) -> None:
    choices, ridge, d, k = (
        stored["choices"],
        stored["ridge"],
        model.n_features_in_,
        len(model.classes_),
    )
    p, n, rank = len(choices["columns"]), len(choices["bad"]), len(ridge["spectrum"])
    columns = indices(choices["columns"], p, below=d)
    require((np.diff(columns) > 0).all(), "sorted columns")
    fitted = Fitted(
        scaling=_scaling(stored["scaling"], d),
        flags=Flags(
            **_quantities(stored["flags"], floor=(), centre=(), spread=()),
            **_quantities(stored["flags"], volumes=(k,), alpha=(k,), log_eta=(k,)),
        ),
        search=Search(**stored["search"]),
        model=_parameters(stored["classes"], k, p),
        ridge=RidgeModel(
            **_quantities(ridge, means=(k, d), axes=(rank, d), spectrum=(rank,), sizes=(k,)),
            shrinkage=numbers(ridge["shrinkage"], low=SMALLEST, high=1),
        ),
        columns=columns,
        covariance=choices["covariance"],
        **_quantities(choices, bad=(n,), frequency=(d,), sharpness=()),
        **_quantities(choices, weights=(len(MEMBERS),), offsets=(k,)),
    )
    model._adopt(fitted, model.classes_, stored["column_names"], bool(stored["predicts_from_all"]))


def _describe_selected(model: SelectedModel) -> Stored:
    return {
        "column_names": model.columns_,
        "scaling": pick(model.scaling_, _SCALING),
        "classes": pick(model.parameters_, _CLASSES),
        "sharpness": model.sharpness_,
    }


def _restore_selected(model: SelectedModel, stored: Stored) -> None:
    model.columns_, model.sharpness_ = stored["column_names"], numbers(stored["sharpness"])
    model.scaling_ = _scaling(stored["scaling"], model.n_features_in_)
    model.parameters_ = _parameters(stored["classes"], len(model.classes_), model.n_features_in_)


SELECTION_MODELS: dict[type, tuple[Callable[..., Any], Callable[..., None]]] = {
    ContaminatedDA: (_describe_contaminated, _restore_contaminated),
    HeadlongDA: (_describe_headlong, _restore_headlong),
    SelectedModel: (_describe_selected, _restore_selected),
}

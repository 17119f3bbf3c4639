"""The quantities of the selection models."""

from collections.abc import Callable
from typing import Any

import numpy as np

from driftmix.saving.values import pick
from driftmix.selection.contaminated import ContaminatedDA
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


def _parameters(stored: dict[str, Any], n_classes: int, p: int) -> Parameters:
    model = Parameters(**{name: np.ascontiguousarray(a, float) for name, a in stored.items()})
    vectors = {model.priors.shape, model.alpha.shape, model.eta.shape} == {(n_classes,)}
    factors = model.factors.shape in [(n_classes, p, p), (n_classes, p, 1)]
    if not (vectors and factors and model.means.shape == (n_classes, p)):
        raise ValueError("the classes' parameters have the wrong shape")
    return model


def _describe_contaminated(model: ContaminatedDA) -> dict[str, Any]:
    return {"classes": pick(model._parameters, _CLASSES), **pick(model, _RECORD)}


def _restore_contaminated(model: ContaminatedDA, stored: dict[str, Any]) -> None:
    for name in _RECORD.split():
        setattr(model, name, stored[name])
    p = model.used_features_.reshape(model.n_features_in_).sum()
    model._parameters = _parameters(stored["classes"], len(model.classes_), p)
    model.priors_, _, _, model.alpha_, model.eta_ = model._parameters


def _describe_headlong(model: HeadlongDA) -> dict[str, Any]:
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


def _restore_headlong(model: HeadlongDA, stored: dict[str, Any]) -> None:
    fitted = Fitted(
        scaling=Scaling(**stored["scaling"]),
        flags=Flags(**stored["flags"]),
        search=Search(**stored["search"]),
        model=_parameters(
            stored["classes"], len(model.classes_), len(stored["choices"]["columns"])
        ),
        ridge=RidgeModel(**stored["ridge"]),
        **stored["choices"],
    )
    model._adopt(fitted, model.classes_, stored["column_names"], stored["predicts_from_all"])


def _describe_selected(model: SelectedModel) -> dict[str, Any]:
    return {
        "column_names": model.columns_,
        "scaling": pick(model.scaling_, _SCALING),
        "classes": pick(model.parameters_, _CLASSES),
        "sharpness": model.sharpness_,
    }


def _restore_selected(model: SelectedModel, stored: dict[str, Any]) -> None:
    model.columns_, model.sharpness_ = stored["column_names"], stored["sharpness"]
    model.scaling_ = Scaling(**stored["scaling"])
    model.parameters_ = _parameters(stored["classes"], len(model.classes_), model.n_features_in_)


SELECTION_MODELS: dict[type, tuple[Callable[..., Any], Callable[..., None]]] = {
    ContaminatedDA: (_describe_contaminated, _restore_contaminated),
    HeadlongDA: (_describe_headlong, _restore_headlong),
    SelectedModel: (_describe_selected, _restore_selected),
}

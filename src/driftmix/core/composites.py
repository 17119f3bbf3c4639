"""Models that hold other models: pipelines, searches, ensembles and other wrappers."""

from collections.abc import Iterator
from typing import Any

from sklearn.base import BaseEstimator
from sklearn.utils import get_tags

# These hand gaps on to their parts, whatever their own tags say.
_HANDING_ON = (
    "Pipeline",
    "FeatureUnion",
    "ColumnTransformer",
    "BaseSearchCV",
    "CalibratedClassifierCV",
    "BaseThresholdClassifier",
    "OneVsRestClassifier",
)


def models_in(value: Any) -> Iterator[Any]:
    """The models in a parameter's value, such as a list of steps or a grid, without their parts."""
    if isinstance(value, dict | list | tuple):
        for member in value.values() if isinstance(value, dict) else value:
            yield from models_in(member)
    elif hasattr(value, "fit") and hasattr(value, "get_params") and not isinstance(value, type):
        yield value


def parts_of(model: Any) -> list[Any]:
    return list(models_in(model.get_params(deep=False)))


def _imputes(model: Any) -> bool:
    return "Imputer" in type(model).__name__ or any(map(_imputes, parts_of(model)))


def takes_gaps(model: Any) -> bool:
    """Whether the model has an imputer, or else it and each of its parts accept NaN."""
    hands_on = any(kind.__name__ in _HANDING_ON for kind in type(model).__mro__)
    accepts = hands_on or (
        isinstance(model, BaseEstimator) and get_tags(model).input_tags.allow_nan
    )
    return _imputes(model) or (accepts and all(map(takes_gaps, parts_of(model))))

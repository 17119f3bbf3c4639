"""Class weights, which multiply a fitted model's probabilities."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from driftmix.core.arrays import Floats, Ints
from driftmix.core.parameters import not_negative, one_of


def log_class_weights(class_weight: Any, classes: Any, codes: Ints) -> Floats:
    """For None, "balanced" or a dict by label, as in scikit-learn."""
    if not isinstance(class_weight, Mapping):
        balanced = one_of("class_weight", class_weight, [None, "balanced"]) == "balanced"
        return -np.log(np.bincount(codes)) if balanced else np.zeros(len(classes))
    labels = classes.tolist()
    if (unknown := set(class_weight) - set(labels)) and set(labels) - set(class_weight):
        raise ValueError(
            f"class_weight names {sorted(unknown, key=str)}; the classes are {labels}."
        )
    weights = [not_negative(f"class_weight[{c!r}]", class_weight.get(c, 1)) for c in labels]
    if not any(weights):
        raise ValueError("class_weight is 0 for every class: give at least one a weight above 0.")
    with np.errstate(divide="ignore"):  # a class of weight 0 is never predicted
        return np.log(weights)

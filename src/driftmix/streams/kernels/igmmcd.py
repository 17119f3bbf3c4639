"""IGMM-CD's main loop."""

import math
from typing import NamedTuple

import numpy as np

from driftmix.arrays import Floats, Ints
from driftmix.compiling import kernel
from driftmix.streams.kernels.mixture import (
    Mixture,
    class_probabilities,
    closest_of_class,
    create,
    remove,
    score,
    update,
)
from driftmix.streams.kernels.rows import CREATED, REMOVED, UNLABELLED


class Settings(NamedTuple):
    new_variance: float
    novelty: float
    max_components: int
    log_density_floor: float


@kernel
def _is_novel(mixture: Mixture, log_joint: Floats, label: int, novelty: float) -> bool:
    """Whether π_j exp(−distance / 2) is below `novelty` for all the class's Gaussians."""
    level = math.log(novelty)
    for j in range(mixture.size[0]):
        if mixture.labels[j] == label and log_joint[j] - mixture.log_peaks[j] >= level:
            return False
    return True


@kernel
def _prune(mixture: Mixture, label: int, max_components: int) -> bool:
    """If the class has too many Gaussians, remove its lightest and reset every mass."""
    count, lightest = 0, -1
    for j in range(mixture.size[0]):
        if mixture.labels[j] == label:
            count += 1
            if lightest < 0 or mixture.masses[j] < mixture.masses[lightest]:
                lightest = j
    if count <= max_components:
        return False
    remove(mixture, lightest)
    for j in range(mixture.size[0]):
        mixture.masses[j] = 1.0
    return True


@kernel
def run(
    settings: Settings, mixture: Mixture, X: Floats, y: Ints, proba: Floats, events: Ints
) -> None:
    """Test, then train. The mixture needs room for one Gaussian more than all classes keep."""
    log_joint, scratch = np.empty(len(mixture.labels)), np.empty(X.shape[1])
    for t in range(len(X)):
        x, label = X[t], y[t]
        score(mixture, x, log_joint, scratch)
        best = class_probabilities(mixture, log_joint, settings.log_density_floor, proba[t])
        if best < 0 and mixture.size[0] > 0:  # all densities count as 0: the oldest wins the tie
            proba[t, mixture.labels[0]] = 1.0
        if label == UNLABELLED:
            continue
        if mixture.size[0] == 0:  # the first row seeds the model, and is then learned as any other
            create(mixture, x, label, settings.new_variance, log_joint)
            events[t] |= CREATED
            score(mixture, x, log_joint, scratch)
        if _is_novel(mixture, log_joint, label, settings.novelty):
            create(mixture, x, label, settings.new_variance, log_joint)
            events[t] |= CREATED
            if _prune(mixture, label, settings.max_components):
                events[t] |= REMOVED
        else:
            update(
                mixture, closest_of_class(mixture, log_joint, label, -np.inf), x, log_joint, scratch
            )

"""A real GMM-VRD just before and after a retraining, an update and a creation: Figure 3."""

from copy import deepcopy
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import pandas as pd
from sklearn.base import clone

from driftmix import GMMVRD, make_stream, prequential

STREAM, DRAWS = "V5", 100
THINNEST = 0.005  # a Gaussian with less variance than this in some direction looks like a line


class _Step(NamedTuple):
    row: int
    before: GMMVRD
    after: GMMVRD

    def legibility(self) -> float:
        covariances = np.concatenate([self.before.covariances_, self.after.covariances_])
        return min(float(np.linalg.eigvalsh(covariances).min()), THINNEST)

    def movement(self) -> float:
        return float(np.linalg.norm(self.after.means_ - self.before.means_))


def take_snapshots(model: GMMVRD, seed: int) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The Gaussians before and after each step, and the latest rows, ending with the step's own.

    The stream is the first, counting from `seed`, on which a Gaussian is created. Among the steps
    whose Gaussians are wide enough to see, the retraining is the first with a window from after
    the first drift, and the update is the one that moves a mean furthest.
    """
    for draw in range(seed, seed + DRAWS):
        model = clone(model).set_params(random_state=draw)
        X, y, drifts = make_stream(STREAM, draw)
        result = prequential(model, X, y)
        if (result.events["kind"] == "created").any():
            break
    kinds = result.events.groupby("row")["kind"].agg(set)
    rows = np.union1d(np.flatnonzero(result.predictions != y), kinds.index)
    steps: dict[str, list[_Step]] = {"retraining": [], "update": [], "creation": []}
    for done, row in pairwise([0, *rows[rows > model.window_size]]):
        before = deepcopy(model.partial_fit(X[done:row], y[done:row]))
        step = _Step(row, before, deepcopy(before).partial_fit(X[[row]], y[[row]]))
        if row not in kinds:
            steps["update"].append(step)
        elif "created" in kinds[row]:
            steps["creation"].append(step)
        elif "retrained" in kinds[row] and row > drifts[0] + model.window_size:
            steps["retraining"].append(step)
    steps["update"].sort(key=_Step.movement, reverse=True)

    gaussians, points = [], []
    for name in filter(steps.get, steps):
        step = max(steps[name], key=_Step.legibility)
        latest = np.arange(step.row - model.window_size, step.row + 1)
        seen = {"row": latest, "x1": X[latest, 0], "x2": X[latest, 1], "label": y[latest]}
        points.append(pd.DataFrame({"step": name, **seen}))
        for moment, state in [("before", step.before), ("after", step.after)]:
            parts = {
                "label": state.gaussian_classes_,
                "mean": list(state.means_),
                "covariance": list(state.covariances_.reshape(-1, 4)),
            }
            gaussians.append(pd.DataFrame({"step": name, "moment": moment, **parts}))
    return pd.concat(gaussians), pd.concat(points)

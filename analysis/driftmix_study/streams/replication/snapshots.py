"""A real GMM-VRD just before and after a retraining, an update and a creation: Figure 3."""

from copy import deepcopy
from itertools import pairwise

import numpy as np
import pandas as pd

from driftmix.streams.evaluation import prequential
from driftmix.streams.generators import make_stream
from driftmix.streams.gmmvrd import GMMVRD

STREAM = "V5"


def take_snapshots(seed: int) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The Gaussians before and after each step, and the latest rows, ending with the step's own.

    The stream is the first, counting from `seed`, on which a Gaussian is created. The retraining
    is the first with a window from after the first drift; the update moves a mean furthest.
    """
    model = GMMVRD(ridge=1e-6, random_state=seed)
    X, y, drifts = make_stream(STREAM, seed)
    result = prequential(model, X, y)
    events = result.events.groupby("kind")["row"].agg(list)
    if "created" not in events:
        return take_snapshots(seed + 1)

    def around(row: int) -> dict[str, GMMVRD]:
        before = deepcopy(model).fit(X[:row], y[:row])
        return {"before": before, "after": deepcopy(before).partial_fit(X[[row]], y[[row]])}

    errors = np.flatnonzero(result.predictions != y)
    updates = np.setdiff1d(errors[errors > model.window_size], result.events["row"])
    movements, running = {}, deepcopy(model)
    for done, row in pairwise([0, *updates]):
        before = running.partial_fit(X[done:row], y[done:row]).means_
        after = deepcopy(running).partial_fit(X[[row]], y[[row]]).means_
        movements[row] = np.linalg.norm(after - before)
    rows = {
        "retraining": next(r for r in events["retrained"] if r > drifts[0] + model.window_size),
        "update": max(movements, key=movements.__getitem__),
        "creation": events["created"][0],
    }
    gaussians, points = [], []
    for step, row in rows.items():
        latest = np.arange(row - model.window_size, row + 1)
        seen = {"row": latest, "x1": X[latest, 0], "x2": X[latest, 1], "label": y[latest]}
        points.append(pd.DataFrame({"step": step, **seen}))
        for moment, state in around(row).items():
            parts = {
                "label": state.gaussian_classes_,
                "mean": list(state.means_),
                "covariance": list(state.covariances_.reshape(-1, 4)),
            }
            gaussians.append(pd.DataFrame({"step": step, "moment": moment, **parts}))
    return pd.concat(gaussians), pd.concat(points)

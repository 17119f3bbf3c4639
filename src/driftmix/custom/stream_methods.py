"""This package's stream methods, set up for a stream of unknown scale."""

from typing import Any

import pandas as pd

from driftmix.custom.preparing import MAX_FULL_COVARIANCE, filled, standardised
from driftmix.streams.baselines import MajorityClass, PreviousLabel
from driftmix.streams.driftmixture.estimator import DriftMixture
from driftmix.streams.dynse import Dynse
from driftmix.streams.gmmvrd import GMMVRD
from driftmix.streams.igmmcd import IGMMCD
from driftmix.streams.ogmmfvrd import OGMMFVRD

OURS, MIXTURES = "DriftMixture", ["OGMMF-VRD", "GMM-VRD", "IGMM-CD"]
BASELINES = ["Majority class", "Previous label"]
NAMES = [OURS, *MIXTURES, "Dynse", *BASELINES]


def our_methods(X: pd.DataFrame, notes: list[str]) -> dict[str, Any]:
    """The papers' window for real streams, unless the stream is short."""
    window = 200 if len(X) >= 2000 else 50
    models = [DriftMixture(), OGMMFVRD(window), GMMVRD(window), IGMMCD(initial_scale=1.0), Dynse()]
    methods = dict(zip(NAMES, [*models, MajorityClass(), PreviousLabel()], strict=True))
    if X.shape[1] <= MAX_FULL_COVARIANCE:
        return methods
    notes.append(
        f"{', '.join(MIXTURES)} were left out: their windows cannot estimate full covariances in "
        f"more than {MAX_FULL_COVARIANCE} variables."
    )
    return {name: model for name, model in methods.items() if name not in MIXTURES}


def inputs_for(model: Any, X: pd.DataFrame, warmup: int) -> pd.DataFrame:
    """DriftMixture takes the table as it is. The papers' methods need a common scale."""
    if isinstance(model, DriftMixture):
        return X
    scale_bound = isinstance(model, GMMVRD | OGMMFVRD | IGMMCD | Dynse)
    return standardised(X, warmup) if scale_bound else filled(X)

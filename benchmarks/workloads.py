"""The stream models and the drifting stream that the studies of cost share."""

from collections.abc import Iterator
from itertools import count

import numpy as np

from driftmix import GMMVRD, IGMMCD, OGMMFVRD, DriftMixture, Dynse

# The papers' settings for real streams; IGMM-CD's scale suits unit variances.
MODELS = {
    "DriftMixture": DriftMixture(random_state=0),
    "GMM-VRD": GMMVRD(200, ridge=1e-6, random_state=0),
    "OGMMF-VRD": OGMMFVRD(200, ridge=1e-6, random_state=0),
    "IGMM-CD": IGMMCD(initial_scale=1.0, log_density_floor=-745),
    "Dynse": Dynse(standardise=False, random_state=0),
}
CONCEPT_SIZE = 2000


def drifting(
    n_rows: int, n_features: int, n_classes: int
) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Endless chunks of normal classes, whose means in three variables jump with each concept."""
    for seed in count():
        rng = np.random.default_rng(seed)
        y, X = rng.integers(n_classes, size=n_rows), rng.normal(size=(n_rows, n_features))
        means = rng.normal(0, 1.5, (n_rows // CONCEPT_SIZE + 1, n_classes, 3))
        X[:, :3] += means[np.arange(n_rows) // CONCEPT_SIZE, y]
        yield X, y

"""Compiles the later stages' kernels while the early stages leave a core idle."""

from driftmix.driftmixture.estimator import DriftMixture
from driftmix.selection.contaminated import ContaminatedDA
from driftmix.streams.generators import make_stream

if __name__ == "__main__":
    X, y, _ = make_stream("SEA", 0)
    for model in [DriftMixture(), ContaminatedDA("VVV")]:
        model.fit(X[:100], y[:100]).predict(X[:1])

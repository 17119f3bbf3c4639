"""Between arrays and the ECM kernel: the named covariance models, their sizes and their starts."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

import driftmix.selection.kernels.densities as densities
from driftmix.core.arrays import Floats, Ints
from driftmix.core.interrupts import interrupts, sheltered
from driftmix.selection.kernels.covariances import FITTED, Structure
from driftmix.selection.kernels.densities import Parameters
from driftmix.selection.kernels.ecm import Control, Sample, ecm

NAMES = "EII VII EEI VEI EVI VVI EEE VEE EVE VVE EEV VEV EVV VVV".split()  # noqa: SIM905
STRUCTURES = {name: Structure(*map("IEV".index, name)) for name in NAMES}
STARTS = [(0.8, 10.0), (0.95, 3.0), (0.6, 3.0)]  # α and η
MAX_ALPHA = 0.999
MIN_ETA = 1.001
# What a search uses for each of its many fits.
SEARCH = Control(*STARTS[0], 0.5, MAX_ALPHA, MIN_ETA, 1000.0, tol=1e-3, max_iter=200)


class Fit(NamedTuple):
    parameters: Parameters
    path: Floats  # the log-likelihood at the start and after each iteration
    status: int  # FITTED, or the class whose covariance is singular

    @property
    def failed(self) -> bool:
        return self.status != FITTED

    @property
    def log_likelihood(self) -> float:
        return -np.inf if self.failed else float(self.path[-1])


NO_FIT = Fit(Parameters(*np.empty((5, 0))), np.empty(0), status=0)


def by_column(X: Floats) -> Floats:
    return np.array(X.T, np.float64, order="C")


def arrange(X: Floats, codes: Ints, X_unlabelled: Floats | None = None) -> Sample:
    """The rows as the kernels take them. Every code up to the largest must occur."""
    rows = X[np.argsort(codes, kind="stable")]
    if X_unlabelled is not None:
        rows = np.vstack([rows, X_unlabelled])
    m = len(rows) - len(X)
    sizes = np.bincount(codes)
    bounds = np.cumsum([0, *(sizes + m)], dtype=np.int64)
    return Sample(by_column(rows), bounds, m, np.zeros((len(sizes), m)))


def arrange_unlabelled(columns: Floats, guess: Ints, n_clusters: int) -> Sample:
    """Rows without labels, and a guess at their clusters. The start leaves out those with −1."""
    start = (guess == np.arange(n_clusters)[:, None]).astype(float)
    return Sample(columns, len(guess) * np.arange(n_clusters + 1), len(guess), start)


def fit_model(sample: Sample, subset: Ints, name: str, starts: Sequence[Control]) -> Fit:
    """The best fit over the starts."""
    structure = STRUCTURES[name]
    labelled = sample.bounds[-1] - (len(sample.bounds) - 1) * sample.n_unlabelled
    if name[2] != "I" and labelled + sample.start.sum() <= len(subset):  # spare the p × p matrices
        return NO_FIT
    fits = (Fit(*ecm(sample, subset, structure, control, interrupts())) for control in starts)
    return sheltered(lambda: max(fits, key=lambda fit: fit.log_likelihood))


def evaluate(model: Parameters, columns: Floats, subset: Ints) -> tuple[Floats, Floats, Ints]:
    """log π_g f_g(x) and P(bad | x, g), each class × row, and each row's most probable class."""
    return sheltered(densities.evaluate, model, columns, subset)


def contamination(model: Parameters, X: Floats, subset: Ints, codes: Ints | None = None) -> Floats:
    """Each row's probability of being bad in its class, or else in its most probable class."""
    _, bad, best = evaluate(model, by_column(X), subset)
    return bad[best if codes is None else codes, np.arange(len(X))]


def covariance_parameters(name: str, n_classes: int, p: int) -> int:
    """The free parameters in the volumes, shapes and orientations."""
    copies = {"I": 0, "E": 1, "V": n_classes}
    sizes = [1, p - 1, p * (p - 1) // 2]
    return sum(copies[letter] * size for letter, size in zip(name, sizes, strict=True))

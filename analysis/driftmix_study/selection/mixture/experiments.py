"""ContaminatedMixture and its peers, on generated clusters and real tables, with outliers."""

from dataclasses import dataclass
from itertools import product
from typing import Any

import numpy as np
import pandas as pd
from scipy.spatial.distance import cdist
from scipy.stats import chi2
from sklearn.cluster import KMeans
from sklearn.covariance import MinCovDet
from sklearn.metrics import adjusted_rand_score
from sklearn.mixture import GaussianMixture
from sklearn.preprocessing import scale

from driftmix import ContaminatedMixture, Runner, seed_for
from driftmix.core.arrays import Bools, Floats, Ints
from driftmix.core.parameters import between, one_of
from driftmix_study.pipeline.checks import check_counts, section
from driftmix_study.selection.headlong.files import read_tables
from driftmix_study.selection.names import DEVELOPMENT_TABLES

OURS = "ContaminatedMixture"
GENERATED = {"One cluster": 1, "Three clusters": 3}
CASES, HEAVY = ["clean", "scattered", "clump"], "heavy tails"
ROWS, VARIABLES = 300, 5
STARTS, LEVEL = 5, 0.975  # the peers' starts, and the point of χ² beyond which they flag


def draw_clusters(k: int, heavy: bool, rng: np.random.Generator) -> tuple[Floats, Ints]:
    """Correlated clusters whose centres lie 7 SDs apart. Heavy tails are those of t with 3 df."""
    y, errors = np.arange(ROWS) % k, rng.normal(size=(ROWS, VARIABLES))
    if heavy:
        errors /= np.sqrt(rng.chisquare(3, (ROWS, 1)) / 3)
    mixing = np.linalg.cholesky(0.5 * np.eye(VARIABLES) + 0.5).T
    return (errors + 7 / np.sqrt(2) * np.eye(VARIABLES)[y]) @ mixing, y


def draw_outliers(X: Floats, case: str, share: float, rng: np.random.Generator) -> Floats:
    """Rows within 6 SDs in each variable, or a clump of 0.1 SDs that lies 6 SDs from the mean."""
    size = round(len(X) * share / (1 - share)), X.shape[1]
    if case == "scattered":
        return rng.uniform(-6, 6, size)
    if case == "clump":
        direction = rng.normal(size=X.shape[1])
        return rng.normal(6 * direction / np.linalg.norm(direction), 0.1, size)
    return X[:0]


def contaminated_mixture(X: Floats, k: int) -> tuple[Ints, Bools]:
    model = ContaminatedMixture(k, random_state=0).fit(X)
    return model.labels_, model.contamination_proba(X) > 0.5


def gaussian_mixture(X: Floats, k: int) -> tuple[Ints, Bools]:
    """BIC chooses the kind of covariance."""
    fits = [
        GaussianMixture(k, covariance_type=kind, n_init=STARTS, random_state=0).fit(X)
        for kind in ["full", "tied", "diag", "spherical"]
    ]
    model = min(fits, key=lambda fit: fit.bic(X))
    labels, distances = model.predict(X), np.zeros(len(X))
    for g in range(k):
        own = model.precisions_ if model.covariance_type == "tied" else model.precisions_[g]
        precision = own if np.ndim(own) == 2 else own * np.eye(X.shape[1])
        distances[labels == g] = cdist(
            X[labels == g], model.means_[[g]], "mahalanobis", VI=precision
        )[:, 0]
    return labels, distances**2 > chi2.ppf(LEVEL, X.shape[1])


def covariance_determinant(X: Floats, k: int) -> tuple[Ints, Bools]:
    """MCD within each cluster of k-means. A cluster that is too small for it is all outliers."""
    labels = KMeans(k, n_init=STARTS, random_state=0).fit_predict(X)
    distances = np.full(len(X), np.inf)
    for g in np.flatnonzero(np.bincount(labels) > X.shape[1] + 1):
        rows = X[labels == g]
        distances[labels == g] = MinCovDet(random_state=0).fit(rows).mahalanobis(rows)
    return labels, distances > chi2.ppf(LEVEL, X.shape[1])


METHODS = {
    OURS: contaminated_mixture,
    "Gaussian mixture": gaussian_mixture,
    "k-means and MCD": covariance_determinant,
}


def grade(X: Floats, y: Ints, method: str) -> dict[str, float]:
    """The rows after the first `len(y)` are the planted outliers."""
    n, k = len(y), len(set(y))
    labels, flagged = METHODS[method](X, k)
    return {
        "ari": adjusted_rand_score(y, labels[:n]) if k > 1 else np.nan,
        "found": flagged[n:].mean() if len(X) > n else np.nan,
        "false": flagged[:n].mean(),
    }


@dataclass(frozen=True)
class MixtureExperiments:
    seed: int
    draws: int
    tables: list[str]
    outlier_share: float

    def __post_init__(self) -> None:
        with section("mixture_runs"):
            check_counts(self, "seed draws")
            between("outlier_share", self.outlier_share, 0.01, 0.5)
            for name in self.tables:
                one_of("tables", name, DEVELOPMENT_TABLES)

    def run(self, **running: Any) -> tuple[pd.DataFrame, pd.DataFrame]:
        """One line for each run, and which of the tables could be read."""
        real, lines, arguments = read_tables(self.tables), [], []
        generated = product(GENERATED, [*CASES, HEAVY], range(self.draws))
        for data, case, run in [*generated, *product(real, CASES, [0])]:
            rng = np.random.default_rng(seed_for(self.seed, data, case, run))
            X, y, *_ = real.get(data) or draw_clusters(GENERATED[data], case == HEAVY, rng)
            X = scale(X)
            X = np.vstack([X, draw_outliers(X, case, self.outlier_share, rng)])
            for method in METHODS:
                lines.append({"data": data, "case": case, "run": run, "method": method})
                arguments.append((X, y, method))
        grades = pd.DataFrame(Runner(**running).map(grade, arguments))
        present = pd.DataFrame({"table": self.tables, "present": np.isin(self.tables, list(real))})
        return pd.DataFrame(lines).join(grades), present

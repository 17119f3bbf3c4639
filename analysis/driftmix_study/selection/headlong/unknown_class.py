"""Each class is left out in turn. Do the methods tell its rows from those of the known classes?"""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from scipy.spatial.distance import cdist
from scipy.stats import chi2
from sklearn.decomposition import PCA
from sklearn.metrics import roc_auc_score, roc_curve
from sklearn.model_selection import KFold, train_test_split
from sklearn.neighbors import LocalOutlierFactor
from sklearn.preprocessing import StandardScaler

from driftmix import ContaminatedDA, HeadlongDA, seed_for
from driftmix.core.arrays import Bools, Floats, Ints
from driftmix_study.selection.headlong.files import Table
from driftmix_study.selection.names import HEADLONG, SELECTED_ONLY

LEVEL = 0.05  # a row is refused if its p-value is at most this
TRAIN_SHARE = 0.7
MAX_CLASSES = 6  # that are left out of one table
MAX_COMPONENTS = 10  # of a class in SIMCA
ROWS_PER_COMPONENT = 5  # for the chi-square cut
REFUSED = np.linspace(0, 1, 201)  # the shares at which a curve is stored


def _simca_of_class(X: Floats, new: Floats, most: int) -> Floats:
    """Row × number of components: p-values by data-driven SIMCA (Pomerantsev 2008)."""
    pca, n = PCA(most, svd_solver="full").fit(X), len(X)
    rows = np.vstack([X, new])
    squares = pca.transform(rows) ** 2
    within = np.cumsum(squares / pca.explained_variance_, axis=1)
    across = ((rows - pca.mean_) ** 2).sum(axis=1, keepdims=True) - np.cumsum(squares, axis=1)
    total, freedom = 0, 0
    for distances in (within, across):  # each is a scaled chi-square, fitted by its moments
        mean = distances[:n].mean(axis=0)
        own = np.maximum(np.round(2 * mean**2 / distances[:n].var(axis=0, ddof=1)), 1)
        total += own * distances[n:] / mean
        freedom += own
    return chi2.sf(total, freedom)


def simca(X: Floats, y: Ints, new: Floats) -> Floats:
    """A class takes the most components that keep the level on held-out rows, or come nearest."""
    p_values = []
    for own in (X[y == g] for g in np.unique(y)):
        most = min(MAX_COMPONENTS, X.shape[1] - 1, len(own) // 2)
        folds = KFold(5, shuffle=True, random_state=0).split(own)
        held_out = np.vstack([_simca_of_class(own[a], own[b], most) for a, b in folds])
        refused = (held_out <= LEVEL).mean(axis=0)
        best = np.flatnonzero(refused <= max(LEVEL, refused.min()))[-1]
        p_values.append(_simca_of_class(own, new, most)[:, best])
    return np.max(p_values, axis=0)


def outlier_factor(X: Floats, y: Ints, new: Floats) -> Floats:
    """The rank among the training rows' factors, which is what `contamination` cuts at."""
    model = LocalOutlierFactor(novelty=True).fit(X)
    factors = np.sort(model.negative_outlier_factor_)
    return (np.searchsorted(factors, model.score_samples(new)) + 1) / (len(X) + 1)


def chi_square(X: Floats, y: Ints, new: Floats) -> Floats:
    """By the Mahalanobis distance to the nearest class, on the principal components."""
    size = min(np.linalg.matrix_rank(X), len(X) // ROWS_PER_COMPONENT)
    pca = PCA(size, svd_solver="full").fit(X)
    scores = pd.DataFrame(pca.transform(X))
    means = scores.groupby(y).mean()
    pooled = np.cov((scores - means.loc[y].to_numpy()).T, ddof=len(means))
    distances = cdist(pca.transform(new), means, "mahalanobis", VI=np.linalg.inv(pooled))
    return chi2.sf(distances.min(axis=1) ** 2, size)


PEERS = {"SIMCA": simca, "Local outlier factor": outlier_factor, "Chi-square cut": chi_square}


def _p_values(X: Floats, y: Ints, new: Floats) -> dict[str, Floats]:
    model, scaler = HeadlongDA().fit(X, y), StandardScaler().fit(X)
    ours = {
        HEADLONG: model.typicality(new),
        SELECTED_ONLY: model.selected_model_.typicality(model.transform(new)),
        # Its typicality is the same under every covariance, and this one fits any table.
        "ContaminatedDA": ContaminatedDA("EII", contaminated=False).fit(X, y).typicality(new),
    }
    scaled = scaler.transform(X), y, scaler.transform(new)
    return ours | {name: peer(*scaled) for name, peer in PEERS.items()}


def measures(p_values: Floats, unknown: Bools) -> dict[str, Any]:
    """`curve` is the share found at each share in `REFUSED`, as the level moves."""
    refused, found, _ = roc_curve(unknown, -p_values)
    return {
        "auc": roc_auc_score(unknown, -p_values),
        "found": np.mean(p_values[unknown] <= LEVEL),
        "refused": np.mean(p_values[~unknown] <= LEVEL),
        "curve": np.interp(REFUSED, refused, found),
    }


def leave_classes_out(tables: Mapping[str, Table], seed: int) -> pd.DataFrame:
    """A line for each table, class left out and method."""
    lines = []
    for name, (frame, y, *_) in tables.items():
        X = frame.to_numpy()
        for left_out in np.unique(y)[:MAX_CLASSES].tolist():
            known = np.flatnonzero(y != left_out)
            state = seed_for(seed, name, left_out)
            train, _ = train_test_split(
                known, train_size=TRAIN_SHARE, stratify=y[known], random_state=state
            )
            unknown = np.delete(y, train) == left_out
            for method, own in _p_values(X[train], y[train], np.delete(X, train, 0)).items():
                line = {"data": name, "left_out": left_out, "method": method}
                lines.append(line | measures(own, unknown))
    return pd.DataFrame(lines)

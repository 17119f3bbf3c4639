"""Discriminants for classes of any shape: kernel ridge regression on the class indicators."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.linalg import cho_factor, cho_solve, solve_triangular
from scipy.spatial.distance import cdist

from driftmix.core.arrays import Floats, Ints

FEWEST, MOST = 300, 1000  # landmarks: all rows up to the first, then a quarter up to the second
RIDGES, USUAL_RIDGE = [1.0, 0.1, 0.01], 0.3
SLOPE = 6.0  # log odds for each unit of the regression, which the blend then adjusts
KNOTS = 15  # quantiles that stand for a variable's ranks


def squared_distances(A: Floats, B: Floats) -> Floats:
    return np.maximum((A**2).sum(axis=1)[:, None] - 2 * A @ B.T + (B**2).sum(axis=1), 0)


def choose_landmarks(codes: Ints) -> Ints:
    """Rows that are spread evenly through each class."""
    m = min(len(codes), max(FEWEST, min(len(codes) // 4, MOST)))
    return np.argsort(codes, kind="stable")[np.linspace(0, len(codes) - 1, m).round().astype(int)]


@dataclass(frozen=True)
class KernelModel:
    """A Gaussian kernel on standard scores or, if there are `knots`, a Laplace kernel on ranks."""

    knots: Floats  # quantile × variable
    scales: Floats
    landmarks: Floats  # as `place` gives them
    width: float
    coefficients: Floats  # landmark × class
    intercepts: Floats

    @classmethod
    def around(cls, Z: Floats, ranks: bool) -> "KernelModel":
        """A model with these rows as its landmarks, which has yet to be fitted."""
        places = ((np.arange(KNOTS if ranks else 0) + 1) * len(Z)) // (KNOTS + 1)
        spreads, knots = Z.std(axis=0), np.sort(Z, axis=0)[places] if ranks else Z[:0]
        model = cls(knots, np.where(spreads > 0, spreads, np.inf), Z, 1.0, Z[:0], Z[0, :0])
        return replace(model, landmarks=model.place(Z))

    def place(self, Z: Floats) -> Floats:
        if not len(self.knots):
            return Z / self.scales
        ranks = np.zeros(Z.shape, np.uint8)
        for knot in self.knots:
            ranks += knot < Z
        return ranks.astype(float)

    def distances(self, Z: Floats) -> Floats:
        """Row × landmark."""
        if len(self.knots):
            return cdist(self.place(Z), self.landmarks, "cityblock")
        return squared_distances(self.place(Z), self.landmarks)

    def scores(self, Z: Floats) -> Floats:
        """Log probabilities up to a constant, row × class."""
        return np.exp(-self.distances(Z) / self.width) @ self.coefficients + self.intercepts


def fit_kernel(
    Z: Floats, codes: Ints, rows: Ints, splits: list[tuple[Ints, Ints]], ranks: bool = False
) -> tuple[KernelModel, Floats]:
    """The model of these `rows`, and the scores of each split's test rows from its training rows.

    Those scores choose the ridge.
    """
    landmarks = rows[choose_landmarks(codes[rows])]
    model = KernelModel.around(Z[landmarks], ranks)
    distances = model.distances(Z)
    width = distances[landmarks].mean() / 2 + 1e-300
    kernel, identity = np.exp(-distances / width), np.eye(len(landmarks))
    root = np.linalg.cholesky(kernel[landmarks] + 1e-6 * identity)
    features = solve_triangular(root, kernel.T, lower=True, check_finite=False).T
    targets = SLOPE * np.eye(codes.max() + 1)[codes]

    def fits(train: Ints, ridges: list[float]) -> list[tuple[Floats, Floats]]:
        own, mean = features[train], features[train].mean(axis=0)
        own -= mean
        gram, cross = own.T @ own, own.T @ targets[train]
        factors = (cho_factor(gram + ridge * identity, check_finite=False) for ridge in ridges)
        slopes = [cho_solve(factor, cross, check_finite=False) for factor in factors]
        return [(slope, targets[train].mean(axis=0) - mean @ slope) for slope in slopes]

    held_out, truth = [np.empty((len(RIDGES), 0, targets.shape[1]))], [targets[:0]]
    for train, test in splits:
        held_out.append(np.array([features[test] @ a + b for a, b in fits(train, RIDGES)]))
        truth.append(targets[test])
    scores = np.concatenate(held_out, axis=1)
    best = int(((scores - np.concatenate(truth)) ** 2).sum(axis=(1, 2)).argmin())
    ((slope, intercepts),) = fits(rows, [RIDGES[best] if splits else USUAL_RIDGE])
    coefficients = solve_triangular(root.T, slope, check_finite=False)
    model = replace(model, width=width, coefficients=coefficients, intercepts=intercepts)
    return model, scores[best]

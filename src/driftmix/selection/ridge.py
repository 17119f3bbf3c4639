"""Normal classes in all variables, with one shrunken covariance. It costs little when p ≫ n."""

from dataclasses import dataclass

import numpy as np

from driftmix.core.arrays import Floats, Ints, blocks
from driftmix.selection.scaling import class_means


def squared_distances(A: Floats, B: Floats) -> Floats:
    out = A @ B.T
    out *= -2
    out += np.einsum("ij,ij->i", A, A)[:, None]
    out += np.einsum("ij,ij->i", B, B)
    return np.maximum(out, 0, out=out)


def principal_axes(rows: Floats) -> tuple[Floats, Floats]:
    """The eigenvalues of rowsᵀ rows that lie above 0, and their eigenvectors, one a row."""
    wide = rows.shape[1] > len(rows)
    spectrum, vectors = np.linalg.eigh(rows @ rows.T if wide else rows.T @ rows)
    kept = spectrum > 1e-12 * max(spectrum[-1], 1e-12)
    spectrum = spectrum[kept]
    axes = vectors[:, kept].T
    return spectrum, axes @ rows / np.sqrt(spectrum)[:, None] if wide else axes


@dataclass(frozen=True)
class RidgeModel:
    """Σ = (1 − λ) S + λ I, for a pooled covariance S of scaled variables."""

    means: Floats
    axes: Floats  # S's eigenvectors, one a row, for its eigenvalues above 0
    spectrum: Floats
    shrinkage: float  # λ, by Ledoit and Wolf's rule
    sizes: Floats

    @classmethod
    def fit(cls, Z: Floats, codes: Ints) -> "RidgeModel":
        (n, p), means = Z.shape, class_means(Z, codes, np.ones(len(Z)))
        residuals = (Z - means[codes]) / np.sqrt(n)
        spectrum, axes = principal_axes(residuals)
        noise = (np.einsum("ij,ij->i", residuals, residuals) ** 2).sum() - spectrum @ spectrum / n
        spread = spectrum @ spectrum - spectrum.sum() ** 2 / p
        shrinkage = float(np.clip(noise / spread, 1e-4, 1)) if spread > 1e-12 else 1.0
        return cls(means, axes, spectrum, shrinkage, np.bincount(codes).astype(float))

    def distances(self, Z: Floats, shrinkages: list[float]) -> list[Floats]:
        """Squared Mahalanobis distances, row × class, under each λ."""
        points = Z @ self.axes.T
        centres = self.means @ self.axes.T
        lengths = np.einsum("ij,ij->i", Z, Z)[:, None] + (self.means**2).sum(axis=1)
        total = lengths - 2 * Z @ self.means.T
        result = [np.empty_like(total) for _ in shrinkages]
        for rows in blocks(len(Z), 2**16 // (centres.size + 1)):
            inside = (points[rows, None] - centres) ** 2
            outside = np.maximum(total[rows] - inside.sum(axis=2), 0)
            for s, out in zip(shrinkages, result, strict=True):
                out[rows] = inside @ (1 / ((1 - s) * self.spectrum + s)) + outside / s
        return result

    def whiten(self, Z: Floats, shrinkage: float | None = None) -> Floats:
        """The rows in coordinates in which Σ, under its own λ or the one given, is the identity."""
        s = shrinkage or self.shrinkage
        factors = np.sqrt(s / ((1 - s) * self.spectrum + s)) - 1
        return (Z + (Z @ self.axes.T * factors) @ self.axes) / np.sqrt(s)

    def left_out(self, distances: Floats, codes: Ints) -> Floats:
        """Turn training rows' distances to their class into those from a fit without that row."""
        sizes = self.sizes[codes]
        lever = sizes / np.maximum(sizes - 1, 1)
        explained = lever * (1 - self.shrinkage) / self.sizes.sum() * distances
        return lever**2 * distances / np.maximum(1 - explained, 1e-9)

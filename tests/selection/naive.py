"""A plain NumPy ECM and search, written from the equations. The benchmark times them too."""

from types import SimpleNamespace

import numpy as np
from scipy import stats
from scipy.linalg import solve_triangular


def log_parts(X, prior, mean, covariance, alpha, eta):
    """log π α φ(x; μ, Σ), log π (1 − α) φ(x; μ, ηΣ) and the squared distances."""
    factor, p = np.linalg.cholesky(covariance), X.shape[1]
    d = (solve_triangular(factor, (X - mean).T, lower=True, check_finite=False) ** 2).sum(axis=0)
    c = np.log(prior) - p / 2 * np.log(2 * np.pi) - np.log(np.diag(factor)).sum()
    return np.log(alpha) + c - d / 2, np.log(1 - alpha) + c - p / 2 * np.log(eta) - d / (2 * eta), d


def log_joint(X, classes):
    return np.array([np.logaddexp(*log_parts(X, **vars(c))[:2]) for c in classes]).T


def ecm(X, y, tol=1e-3, max_iter=200):
    """A supervised VVV fit: the classes' parameters, and the path of the log-likelihood."""
    blocks, p = [X[y == g] for g in np.unique(y)], X.shape[1]
    classes = [
        SimpleNamespace(
            prior=len(rows) / len(X),
            mean=rows.mean(axis=0),
            covariance=np.cov(rows.T, bias=True).reshape(p, p) / 2.8,
            alpha=0.8,
            eta=10.0,
        )
        for rows in blocks
    ]
    path = []
    while True:
        parts = [log_parts(rows, **vars(c)) for rows, c in zip(blocks, classes, strict=True)]
        totals = [np.logaddexp(good, bad) for good, bad, _ in parts]
        path.append(sum(total.sum() for total in totals))
        if len(path) > max_iter or (len(path) > 1 and path[-1] - path[-2] < tol):
            return classes, path
        for rows, c, (_, bad, _), total in zip(blocks, classes, parts, totals, strict=True):
            u = np.exp(bad - total)
            w = 1 - u + u / c.eta
            c.alpha = min(max(1 - u.mean(), 0.5), 0.999)
            c.mean = w @ rows / w.sum()
            c.covariance = (w * (rows - c.mean).T) @ (rows - c.mean) / len(rows)
            c.eta = min(max(u @ log_parts(rows, **vars(c))[2] / (p * u.sum()), 1.001), 1000)


def cluster(X, guess, n_steps):
    """VVV without labels, started from the rows whose `guess` is not −1, with η in 4 to 1e5."""
    blocks, p, path = [X[guess == g] for g in range(guess.max() + 1)], X.shape[1], []
    clusters = [
        SimpleNamespace(
            prior=len(rows) / np.sum(guess >= 0),
            mean=rows.mean(axis=0),
            covariance=np.cov(rows.T, bias=True),
            alpha=0.9,
            eta=100.0,
        )
        for rows in blocks
    ]
    while True:
        total = np.logaddexp.reduce(log_joint(X, clusters), axis=1)
        path.append(total.sum())
        if len(path) > n_steps:
            return clusters, path
        for c in clusters:
            zv, zu = np.exp(log_parts(X, **vars(c))[:2] - total)
            size, w = np.sum(zv + zu), zv + zu / c.eta
            c.prior, c.alpha = size / len(X), np.clip(zv.sum() / size, 0.5, 0.999)
            c.mean = w @ X / w.sum()
            c.covariance = (w * (X - c.mean).T) @ (X - c.mean) / size
            c.eta = np.clip(zu @ log_parts(X, **vars(c))[2] / (p * zu.sum()), 4, 1e5)


def search(X, y, X_test, y_test):
    """The selected variables and their final score."""

    def score(variables):
        classes, _ = ecm(X[:, variables], y)
        return np.mean(log_joint(X_test[:, variables], classes).argmax(axis=1) == y_test)

    f = stats.f_oneway(*(X[y == g] for g in np.unique(y))).statistic
    ranking = np.argsort(-f).tolist()
    selected = [max(ranking, key=lambda j: score([j]))]
    best = score(selected)
    while True:
        for j in [j for j in ranking if j not in selected]:
            if (value := score([*selected, j])) > best:
                selected, best = [*selected, j], value
                break
        else:
            return selected, best

"""Slow, plain versions of the stream kernels, written from the equations.

They share only the random draws with the kernels.
"""

from copy import deepcopy
from dataclasses import dataclass

import numpy as np
from scipy.special import logsumexp, softmax
from sklearn.naive_bayes import GaussianNB

from driftmix.streams.kernels.hashing import draw, mix


@dataclass(eq=False)
class Gaussian:
    mean: np.ndarray
    covariance: np.ndarray
    label: int
    mass: float

    def distance(self, x):
        e = np.atleast_2d(x) - self.mean
        return np.squeeze((e * np.linalg.solve(self.covariance, e.T).T).sum(axis=1))

    def log_density(self, x):
        return -0.5 * (np.linalg.slogdet(2 * np.pi * self.covariance)[1] + self.distance(x))


def log_joint(model, x):
    total = sum(g.mass for g in model)
    return np.array([np.log(g.mass / total) + g.log_density(x) for g in model])


def predict(model, x):
    return model[log_joint(model, x).argmax()].label


def closest(model, x, label):
    own = np.where([g.label == label for g in model], log_joint(model, x), -np.inf)
    return own.argmax(), own.max()


def update(model, j, x):
    posteriors = softmax(log_joint(model, x))
    for g, posterior in zip(model, posteriors, strict=True):
        g.mass += posterior
    g = model[j]
    step, e = posteriors[j] / g.mass, x - g.mean
    g.mean = g.mean + step * e
    g.covariance = (1 - step) * g.covariance + step * (1 - step) * np.outer(e, e)


def create(model, x, label, variance):
    new = Gaussian(x, variance * np.eye(len(x)), label, 1.0)
    posteriors = softmax([*log_joint(model, x), new.log_density(x)])
    model.append(new)
    for g, posterior in zip(model, posteriors, strict=True):
        g.mass += posterior


def kdn_filter(X, y, k, threshold):
    distances = ((X[:, None] - X) ** 2).sum(axis=2) + np.diag(np.full(len(X), np.inf))
    neighbours = np.argsort(distances, axis=1, kind="stable")[:, : min(k, len(X) - 1)]
    keep = (y[neighbours] != y[:, None]).mean(axis=1) <= threshold
    return keep | any(keep[y == label].sum() < 5 for label in set(y))


def em(X, label, size, key, rounds, picks):
    n, ridge = len(X), 1e-6 * np.eye(X.shape[1])
    model = []
    for j in range(size):
        rows = X[[draw(mix(mix(key, j), pick), n) for pick in range(picks or int(0.3 * n + 0.5))]]
        start = np.cov(rows.T) if size > 1 else np.eye(X.shape[1])
        model.append(Gaussian(rows.mean(axis=0) if size > 1 else X[0], start + ridge, label, 1))
    for _ in range(rounds):
        weights = softmax(log_joint(model, X).reshape(size, n), axis=0)
        for g, w in zip(model, weights, strict=True):
            g.mass, g.mean = w.sum(), w @ X / w.sum()
            g.covariance = (w * (X - g.mean).T) @ (X - g.mean) / w.sum() + ridge
    return model, logsumexp(log_joint(model, X).reshape(size, n), axis=0).sum()


def train(X, y, key, keep=None, rounds=10, picks=0):
    keep, model = kdn_filter(X, y, 5, 0.75) if keep is None else keep, []
    for label in sorted(set(y)):
        rows = X[keep & (y == label)]
        sizes = [1, 2] if len(rows) > (20 if picks else 5) else [1]
        fits = [em(rows, label, size, mix(mix(key, label), size), rounds, picks) for size in sizes]
        model += min(fits, key=lambda fit: 6 * len(fit[0]) - 2 * fit[1])[0]
    return model


def units(X):
    """For variables that change at most 1,000 times."""
    log_units = []
    for column in X.T:
        values, logs = column[np.append(True, np.diff(column) != 0)], []
        scaled = values / np.exp(-np.euler_gamma / 2)
        for n in range(1, len(values)):
            slot = int(n * (5**0.5 - 1) / 2 % 1 * min(n, 500))
            near, far = np.log(abs(scaled[n] - scaled[[n - 1, range(slot, n, 500)[-1]]]))
            logs.append(min(far, max(near, np.mean(logs) + 1.5)) if logs else near)
        log_units.append(np.mean(logs))
    return np.exp(log_units)


def pooled_variances(X, y):
    squares = sum(X[y == label].var(axis=0) * np.sum(y == label) for label in set(y))
    return (squares + 1) / (len(y) - len(set(y)) + 1)


def shrunk_covariance(X, y, label):
    rows, pooled, d = X[y == label], pooled_variances(X, y), X.shape[1]
    relative = np.cov((rows / np.sqrt(pooled)).T)
    chance = (d + max(np.trace(relative), d) ** 2) / (len(rows) - 1)
    share = min(chance / np.sum((relative - np.eye(d)) ** 2), d**2 / (d**2 + len(rows)))
    return (1 - share) * np.cov(rows.T, bias=True) + share * np.diag(pooled)


def ecdd(errors, limit=1):
    """The signal after the last of `errors`."""
    t, p = len(errors), np.mean(errors)
    z = sum(0.2 * 0.8**age * error for age, error in enumerate(reversed(errors)))
    if limit == "ross":
        limit = np.polyval([848.18, 0, -330.13, 0, 48.73, 0, -6.56, 3.97], p)
    sigma = np.sqrt(p * (1 - p) * 0.2 / 1.8 * (1 - 0.8 ** (2 * t)))
    return (
        "drift" if z > p + limit * sigma else "warning" if z > p + limit * sigma / 2 else "normal"
    )


def gmmvrd(X, y, m, seed, stale):
    """Predictions from row m on, the rows of retraining, and the last model."""

    def retrain(rows):
        model = train(X[rows], y[rows], mix(seed, len(retrained)))
        return model, [predict(model, X[row]) != y[row] for row in rows]

    predictions, retrained, buffer, window = [], [], [], None
    model, errors = retrain(list(range(m)))
    for t in range(m, len(X)):
        predictions.append(predict(model, X[t]))
        wrong = predictions[-1] != y[t]
        if wrong:
            j, value = closest(model, X[t], y[t])
            update(model, j, X[t]) if value > -745 else create(model, X[t], y[t], 0.5)
            model = [g for g in model if g.mass / sum(h.mass for h in model) >= 0.001]
        if window is None:
            errors.append(wrong)
            signal = ecdd(errors)
            if signal == "drift":
                window, wanted = list(buffer), m if stale else len(buffer) + m
            if signal == "warning":
                buffer = [] if stale and len(buffer) + 1 > m / 2 else [*buffer, t][-m:]
            elif not stale:
                buffer = []
        elif len(window) < wanted:
            window.append(t)
        else:
            retrained.append(t)
            (model, errors), window = retrain(window), None
    return predictions, retrained, model


def igmmcd(X, y, scale, most):
    model, predictions = [], []
    create(model, X[0], y[0], scale**2)
    for x, label in zip(X, y, strict=True):
        underflow = log_joint(model, x).max() <= -745
        predictions.append(model[0].label if underflow else predict(model, x))
        total, own = sum(g.mass for g in model), [g for g in model if g.label == label]
        if any(g.mass / total * np.exp(-g.distance(x) / 2) >= 0.01 for g in own):
            update(model, closest(model, x, label)[0], x)
            continue
        create(model, x, label, scale**2)
        if len(own) == most:
            model.remove(min([*own, model[-1]], key=lambda g: g.mass))
            for g in model:
                g.mass = 1.0
    return predictions, model


def naive_bayes(X, y, n_classes):
    """A function from rows to the probabilities of all classes."""
    fitted = GaussianNB().fit(X, y)
    return lambda rows: fitted.predict_proba(rows) @ np.eye(n_classes)[fitted.classes_]


def dynse_candidates(X, y, m, pool_size, window_size):
    """For each row from m on, the probabilities of every member that may be drawn."""
    pool, n_classes = [], y.max() + 1
    for t in range(m, len(X)):
        if t % m == 0:
            pool = [*pool, naive_bayes(X[t - m : t], y[t - m : t], n_classes)(X)][-pool_size:]
        window = np.arange(max(t - window_size, 0), t)
        distances = np.linalg.norm(X[window] - X[t], axis=1)
        nearest = np.argsort(distances)[:5]
        rows, weights = window[nearest], 1 / np.maximum(distances[nearest], 1e-10)
        competence = np.array([member[rows, y[rows]] @ weights / weights.sum() for member in pool])
        yield np.array(pool)[competence >= competence.max() - 0.1, t]


def ddm(errors):
    """The row of the first drift."""
    t = np.arange(1, len(errors) + 1)
    p = (np.cumsum(errors) / t)[29:]
    s = np.sqrt(p * (1 - p) / t[29:])
    best = [np.argmin((p + s)[: i + 1]) for i in range(len(p))]
    return 29 + np.argmax(p + s > p[best] + 3 * s[best])


def eddm(errors, level=0.9, min_rows=30):
    """The row of the first drift, or None."""
    rows, record = np.flatnonzero(errors) + 1, 0
    for n, row in enumerate(rows, 1):
        gaps = np.diff(rows[:n], prepend=0)
        if row > min_rows:
            record = max(record, gaps.mean() + 2 * gaps.std())
            if n > 30 and gaps.mean() + 2 * gaps.std() < level * record:
                return row - 1
    return None


def adwin(errors):
    """The first checked row at which any cut at all shows a rise."""
    for n in range(32, len(errors), 32):
        cut, sums = np.arange(5, n - 4), np.cumsum(errors[:n])
        scale = (1 / cut + 1 / (n - cut)) * np.log(2 * np.log(n) / 0.002)
        rise = (sums[-1] - sums[cut - 1]) / (n - cut) - sums[cut - 1] / cut
        if (rise > np.sqrt(2 * scale * errors[:n].var()) + 2 / 3 * scale).any():
            return n - 1
    return None


def ogmmfvrd(X, y, m, seed):
    """Predictions from row m on, and the last model."""

    def kdn(rows, t):
        others = np.array([row for row in rows if row != t])
        nearest = others[np.argsort(((X[others] - X[t]) ** 2).sum(axis=1))[:4]]
        return np.mean(y[nearest] != y[t])

    def add_to_pool(rows):
        own, keep = y[rows], np.array([kdn(rows, t) <= 0.8 for t in rows])
        keep |= [np.sum(own == c) < 5 or not keep[own == c].any() for c in own]
        model = train(X[rows], own, mix(seed, len(pool)), keep, rounds=5, picks=10)
        reach = min(logsumexp(log_joint(model, x)) for x in X[rows][keep])
        pool.append((model, reach, (np.ptp(X[rows][keep]) / 20) ** 2 + 1e-6))

    def errors_of(model, rows):
        return [predict(model, X[row]) != y[row] for row in rows]

    def standing(model, rows):
        return any(g.mass < X.shape[1] + 0.5 for g in model), sum(errors_of(model, rows))

    pool, predictions, window = [], [], None
    add_to_pool(range(m))
    model, reach, variance = deepcopy(pool[0])
    errors = errors_of(model, range(m))
    for t in range(m, len(X)):
        predictions.append(predict(model, X[t]))
        if kdn(range(t - m + 1, t + 1), t) <= 0.8:
            j, value = closest(model, X[t], y[t])
            value = value if value > -745 else -np.inf
            if value > -745:
                update(model, j, X[t])
            if value < reach:
                create(model, X[t], y[t], variance)
                reach = value
        if window is None:
            errors.append(predictions[-1] != y[t])
            window = None if eddm(errors, 1, m) is None else []
        elif len(window) < m:
            window.append(t)
            if len(window) == m // 4:
                add_to_pool(window)
                best = min(pool[-20:], key=lambda entry: standing(entry[0], window))
                model, reach, variance = deepcopy(best)
        else:
            add_to_pool(window)
            model, reach, variance = deepcopy(pool[-1])
            errors, window = errors_of(model, window), None
    return predictions, model

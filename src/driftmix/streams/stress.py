"""Streams that are hard in ways the paper's are not: rules, joint effects, slow drift, noise."""

from collections.abc import Callable
from typing import Any

import numpy as np

from driftmix.core.arrays import Bools, Floats, Ints
from driftmix.core.parameters import between, count, one_of
from driftmix.streams.generators import Stream

ROWS, LABEL_NOISE = 8000, 0.05
NOISE_SD = 5  # of a contaminated row
_LATE = np.arange(ROWS) >= ROWS // 2
_HALFWAY, _GRADUAL = np.array([ROWS // 2]), np.zeros(0, np.int64)


def _skewed_and_coded(rng: np.random.Generator) -> Floats:
    skewed = [rng.lognormal(0, 1.5, ROWS), rng.exponential(1, ROWS), rng.pareto(1.5, ROWS)]
    coded = [rng.integers(levels, size=ROWS) for levels in (10, 5, 20)]
    return np.column_stack([*skewed, *coded, rng.normal(size=(ROWS, 3))])


def _rules(rng: np.random.Generator) -> Stream:
    X = _skewed_and_coded(rng)
    amount, wait, size, region, kind, branch = X.T[:6]
    first = (amount > 1.5) & np.isin(region, [1, 4, 5, 8]) | (wait < 0.4) & (kind != 2)
    second = np.where(branch % 4 == 0, size > 0.3, (amount > 0.1) & (amount < 0.7))
    return Stream(X, np.where(_LATE, second, first), _HALFWAY)


def _loans(rng: np.random.Generator) -> Stream:
    """Salary bands that depend on age and then on education, after Agrawal's generator."""
    salary, age = rng.lognormal(11, 0.6, ROWS), rng.integers(20, 81, ROWS)
    commission = np.where(salary < 75_000, rng.uniform(10_000, 75_000, ROWS), 0)
    education, car, area = (rng.integers(levels, size=ROWS) for levels in (5, 20, 9))
    house = (area + 1) * rng.lognormal(11, 0.4, ROWS)
    loan = rng.exponential(1e5, ROWS)
    by_age = np.array([50, 75, 25, 25])[age // 20 - 1]
    by_education = 25 + 25 * (education % 3)
    floor = 1000 * np.where(_LATE, by_education, by_age)
    X = np.column_stack([salary, commission, age, education, car, area, house, loan])
    return Stream(X, (salary > floor) & (salary < floor + 50_000), _HALFWAY)


def _random_tree(rng: np.random.Generator) -> Stream:
    """A random tree of depth four with three classes, drawn again halfway."""
    X = _skewed_and_coded(rng)
    y = np.zeros(ROWS, np.int64)
    for half in (~_LATE, _LATE):
        leaf = np.zeros(ROWS, np.int64)
        for depth in range(4):
            columns = rng.integers(6, size=2**depth)
            cuts = [np.quantile(X[:, j], rng.uniform(0.25, 0.75)) for j in columns]
            leaf = 2 * leaf + (X[np.arange(ROWS), columns[leaf]] > np.array(cuts)[leaf])
        y[half] = rng.permutation(16)[leaf[half]] % 3
    return Stream(X, y, _HALFWAY)


def _xor(rng: np.random.Generator) -> Stream:
    X = rng.normal(size=(ROWS, 12))
    return Stream(X, np.where(_LATE, X[:, 4] * X[:, 7] > 0, X[:, 0] * X[:, 1] > 0), _HALFWAY)


def _parity(rng: np.random.Generator) -> Stream:
    X = rng.random((ROWS, 8))
    return Stream(X, X[:, :3].round().sum(axis=1) % 2, _GRADUAL)


def _checkerboard(rng: np.random.Generator) -> Stream:
    """Four by four squares in two of six variables; the colours swap halfway."""
    X = rng.random((ROWS, 6))
    return Stream(X, (np.floor(4 * X[:, :2]).sum(axis=1) + _LATE) % 2, _HALFWAY)


def _hyperplane(rng: np.random.Generator) -> Stream:
    X = rng.random((ROWS, 10))
    normal = rng.random(10) + rng.normal(0, 0.01, (ROWS, 10)).cumsum(axis=0)
    return Stream(X, ((X - 0.5) * normal).sum(axis=1) > 0, _GRADUAL)


def _moving_rbf(rng: np.random.Generator) -> Stream:
    """Thirty clusters of four classes, each swinging along its own direction."""
    cluster = rng.integers(30, size=ROWS)
    centres = rng.random((30, 10))
    ways = rng.normal(size=(30, 10))
    ways /= np.linalg.norm(ways, axis=1, keepdims=True)
    swing = np.sin(np.arange(ROWS) / 1000)[:, None]
    X = centres[cluster] + swing * ways[cluster] + rng.normal(0, 0.2, (ROWS, 10))
    return Stream(X, cluster % 4, _GRADUAL)


def _led(rng: np.random.Generator) -> Stream:
    """A digit's seven segments, each wrong one time in ten, among 17 random bits that swap in."""
    digits = [0x3F, 0x06, 0x5B, 0x4F, 0x66, 0x6D, 0x7D, 0x07, 0x7F, 0x6F]
    y = rng.integers(10, size=ROWS)
    lit = (np.array(digits)[y, None] >> np.arange(7) & 1) ^ (rng.random((ROWS, 7)) < 0.1)
    X = np.column_stack([lit, rng.integers(2, size=(ROWS, 17))]).astype(float)
    X[_LATE] = np.roll(X[_LATE], 3, axis=1)
    return Stream(X, y, _HALFWAY)


STRESS_STREAMS: dict[str, Callable[[np.random.Generator], Stream]] = {
    "Rules": _rules,
    "Loans": _loans,
    "Random tree": _random_tree,
    "XOR": _xor,
    "Parity": _parity,
    "Checkerboard": _checkerboard,
    "Hyperplane": _hyperplane,
    "Moving RBF": _moving_rbf,
    "LED": _led,
}


def make_stress_stream(name: str, random_state: Any = None) -> Stream:
    """Draw 8,000 rows of one of `STRESS_STREAMS`. One label in twenty is a wrong one."""
    rng = np.random.default_rng(random_state)
    X, y, drifts = STRESS_STREAMS[one_of("name", name, list(STRESS_STREAMS))](rng)
    labels: Ints = y.astype(np.int64)
    n_classes = labels.max() + 1
    shift = (rng.random(ROWS) < LABEL_NOISE) * rng.integers(1, n_classes, ROWS)
    return Stream(X, (labels + shift) % n_classes, drifts)


def spoil(
    X: Floats, irrelevant: int = 30, contamination: float = 0.1, random_state: Any = None
) -> tuple[Floats, Bools]:
    """Standardise `X`, append N(0, 1) variables, and add N(0, 25) noise to a share of the rows.

    Returns the noisy rows, and which of them are contaminated.
    """
    rng = np.random.default_rng(random_state)
    bad = rng.random(len(X)) < between("contamination", contamination)
    noise = rng.normal(size=(len(X), count("irrelevant", irrelevant, minimum=0)))
    spread = X.std(axis=0)
    noisy = np.hstack([(X - X.mean(axis=0)) / np.where(spread > 0, spread, 1), noise])
    noisy[bad] += rng.normal(0, NOISE_SD, noisy[bad].shape)
    return noisy, bad

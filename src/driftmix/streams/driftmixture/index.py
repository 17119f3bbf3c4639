"""Random trees that find a row's neighbours in the long memory, whatever the variables' kinds.

Each leaf lists its rows, newest first, and splits once it holds a few of different classes.
"""

import math
from typing import NamedTuple

import numpy as np

from driftmix.core.arrays import Floats, Ints
from driftmix.core.compiling import row_kernel
from driftmix.streams.driftmixture.history import EPISODE, History, forgotten
from driftmix.streams.kernels.hashing import draw, mix

TREES = 12
MIN_SPLIT, VOTERS, SAMPLE = 6, 16, 48  # rows of a leaf: to split it, to vote, and to choose a cut
FRESHNESS = 3000.0  # a row of age a has 1 + FRESHNESS / (1 + a)² votes
LEAF = 0  # a split's test is +(j + 1) for x_j > value, and −(j + 1) for x_j = value


class Index(NamedTuple):
    """Rows are numbered from 1, so that 0 ends a list."""

    tests: Ints  # tree × node
    values: Floats  # a split's, or the row until which a leaf that would not split is left alone
    links: Ints  # a split's first child, which the other follows, or a leaf's newest row
    sizes: Ints  # the nodes in each tree
    older: Ints  # tree × place in the history: the next row of the same leaf


def empty_index(capacity: int) -> Index:
    tests, links, older = np.zeros((3, TREES, capacity), np.int64)
    return Index(tests, np.zeros((TREES, capacity)), links, np.ones(TREES, np.int64), older)


def doubled(index: Index) -> Index:
    return Index._make(
        part if part.ndim == 1 else np.c_[part, np.zeros_like(part)] for part in index
    )


@row_kernel
def _passes(x: Floats, test: int, value: float) -> bool:
    """A missing value passes no test, so x > −∞ asks whether there is one."""
    cell = x[np.uint64(abs(test) - 1)]
    return ((test > 0) & (cell > value)) | ((test < 0) & (cell == value))


@row_kernel
def find_leaves(index: Index, x: Floats, n: int, leaves: Ints) -> float:
    """Write the row's leaves. Return the mean log age of their newest rows, among `n` so far."""
    for tree in range(TREES):
        leaves[tree] = 0
    descending = True
    while descending:  # in step, so that the trees' look-ups overlap
        descending = False
        for tree in range(TREES):
            node = np.uint64(leaves[tree])
            if index.tests[tree, node] != LEAF:
                passes = _passes(x, index.tests[tree, node], index.values[tree, node])
                leaves[tree], descending = index.links[tree, node] + passes, True
    ages = 1.0
    for tree in range(TREES):
        ages *= min(n - index.links[tree, leaves[tree]], index.older.shape[1]) + 2
    return math.log(ages) / TREES


@row_kernel
def vote(
    index: Index,
    history: History,
    n: int,
    leaves: Ints,
    weights: Floats,
    shares: Floats,
    own: Floats,
) -> None:
    """Write the class shares among the leaves' rows, weighted by their episodes and their age.

    `own` is scratch.
    """
    mask, n_classes, total = len(history.labels) - 1, len(shares), 1e-12
    for c in range(n_classes):
        shares[c], own[c] = total / n_classes, 0.0
    for tree in range(TREES):
        row, mass = index.links[tree, leaves[tree]], 0.0
        for _ in range(VOTERS):
            if row <= forgotten(history, n):
                break
            place = np.uint64((row - 1) & mask)
            weight = weights[place // np.uint64(EPISODE)] * (1 + FRESHNESS / (n - row + 2) ** 2)
            own[np.uint64(history.labels[place])] += weight
            row, mass = index.older[tree, place], mass + weight
        share = 1 / (mass + 0.3)  # a leaf whose rows are all discredited says little
        total += mass * share
        for c in range(n_classes):
            shares[c], own[c] = shares[c] + share * own[c], 0.0
    for c in range(n_classes):
        shares[c] /= total


@row_kernel
def _best_cut(history: History, sample: Ints, key: int, tallies: Floats) -> tuple[int, float]:
    """Of a few cuts between two rows of different classes, the one with the purest sides.

    If the rows are mixed and no cut parts them, the value is NaN.
    """
    rows, labels, m = history.rows, history.labels, len(sample)
    totals, passing, d = tallies[: len(tallies) // 2], tallies[len(tallies) // 2 :], rows.shape[1]
    for c in range(len(totals)):
        totals[c] = 0.0
    for place in sample:
        totals[labels[place]] += 1
    wanted = 0 if totals[labels[sample[0]]] == m else int(1 + math.sqrt(d))
    best, best_test, best_value, tried = -1.0, LEAF, np.nan if wanted else 0.0, 0
    for attempt in range(4 * wanted):
        key = mix(key, attempt)  # its upper half draws a variable, and ten bits each of the rest
        j, first, second = draw(key, d), (key & 1023) * m >> 10, (key >> 10 & 1023) * m >> 10
        while labels[sample[second]] == labels[sample[first]]:
            second = second + 1 if second + 1 < m else 0
        one, other = rows[sample[first], j], rows[sample[second], j]
        if one == other:
            continue
        test, value = j + 1, one + (other - one) * (0.1 + 0.8 * (key >> 20 & 1023) / 1024)
        if math.isnan(value):
            value = -np.inf
        elif key >> 30 & 1 and m > 2 * MIN_SPLIT:  # a value that recurs may be a category's code
            same = 0
            for place in sample:
                same += rows[place, j] == one
            test, value = (-test, one) if same > 1 else (test, value)
        n_passing, purity = 0, 0.0
        for c in range(len(totals)):
            passing[c] = 0.0
        for place in sample:
            passes = _passes(rows[place], test, value)
            passing[np.uint64(labels[place])] += passes
            n_passing += passes
        if 0 < n_passing < m:
            for c in range(len(totals)):
                purity += (
                    passing[c] ** 2 * (m - n_passing) + (totals[c] - passing[c]) ** 2 * n_passing
                )
            if purity / (n_passing * (m - n_passing)) > best:
                best, best_test, best_value = purity / (n_passing * (m - n_passing)), test, value
            if (tried := tried + 1) == wanted:
                break
    return best_test, best_value


@row_kernel
def _split(
    index: Index,
    tree: int,
    node: int,
    history: History,
    n: int,
    key: int,
    work: Ints,
    tallies: Floats,
) -> None:
    """Split a leaf if that helps. `work` has room for the places of all its rows."""
    mask, older, links = len(history.labels) - 1, index.older[tree], index.links[tree]
    row, m, child = links[node], 0, index.sizes[tree]
    while row > forgotten(history, n) and n >= index.values[tree, node]:
        work[SAMPLE + m] = (row - 1) & mask
        row, m = older[work[SAMPLE + m]], m + 1
    if m < MIN_SPLIT or child + 2 > len(links):
        return
    for k in range(min(m, SAMPLE)):  # the newest row, and then any
        work[k] = work[SAMPLE + (k if m <= SAMPLE or k == 0 else draw(mix(key, k), m))]
    test, value = _best_cut(history, work[: min(m, SAMPLE)], key, tallies)
    if test == LEAF:  # mixed rows that are all alike must not be walked through again and again
        index.values[tree, node] = n + m // 4 if math.isnan(value) else 0
        return
    index.tests[tree, node], index.values[tree, node], links[node] = test, value, child
    for new in range(child, child + 2):
        index.tests[tree, new], index.values[tree, new], links[new] = LEAF, 0, 0
    index.sizes[tree] += 2
    for k in range(m - 1, -1, -1):
        place = work[SAMPLE + k]
        side = child + _passes(history.rows[place], test, value)
        older[place], links[side] = links[side], n - ((n - 1 - place) & mask)


@row_kernel
def add_newest(
    index: Index,
    history: History,
    n: int,
    leaves: Ints,
    regrown: int,
    key: int,
    work: Ints,
    tallies: Floats,
) -> None:
    """Put row `n` in its leaves, and split those that it disturbs. Grow the tree `regrown` anew."""
    mask, labels = len(history.labels) - 1, history.labels
    for tree in range(TREES):
        node, older, links = leaves[tree], index.older[tree], index.links[tree]
        row, disturbed, listed = links[node], tree == regrown, 1
        older[(n - 1) & mask], links[node] = row, n
        while row > forgotten(history, n) and listed < (MIN_SPLIT if disturbed else VOTERS + 1):
            disturbed |= labels[(row - 1) & mask] != labels[(n - 1) & mask]
            row, listed = older[(row - 1) & mask], listed + 1
        disturbed &= listed >= MIN_SPLIT or tree == regrown
        if tree == regrown:
            node, index.tests[tree, 0], links[0], index.sizes[tree] = 0, LEAF, n, 1
            index.values[tree, 0] = 0
            for row in range(forgotten(history, n) + 1, n + 1):
                older[(row - 1) & mask] = row - 1
        child = index.sizes[tree]
        while disturbed and node < index.sizes[tree]:  # the leaf, and then every node below it
            _split(index, tree, node, history, n, mix(key, tree + TREES * node), work, tallies)
            node, child = child, child + 1

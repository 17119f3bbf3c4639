"""The best labels that can be given to a synthetic stream by one who knows its generator."""

import numpy as np

from driftmix.core.arrays import Floats, Ints
from driftmix.streams.generators import GENERATORS, ClusterStream, RuleStream


def oracle(name: str, X: Floats) -> Ints:
    """A label for each row of a whole stream from the generator of that name."""
    generator = GENERATORS[name]
    return _by_rule(generator, X) if isinstance(generator, RuleStream) else _bayes(generator, X)


def _by_rule(generator: RuleStream, X: Floats) -> Ints:
    """The label under the concept that each row's position makes more likely."""
    earlier, chance = generator.mixture_at_each_row()
    labels = np.array([~generator.is_class_0(X, concept) for concept in generator.concepts])
    return labels[earlier + (chance > 0.5), np.arange(len(X))].astype(np.int64)


def _bayes(generator: ClusterStream, X: Floats) -> Ints:
    """The Bayes rule under the true densities."""
    answers = []
    for clusters, rows in zip(generator.concepts, np.split(X, generator.drifts), strict=True):
        log_densities = np.full((len(rows), 3), -np.inf)
        for label, anchor, scale in clusters:
            z = (rows - anchor) / scale - 1
            log_density = -(z + np.exp(-z) + np.log(scale)).sum(axis=1)
            log_densities[:, label] = np.logaddexp(log_densities[:, label], log_density)
        answers.append(log_densities.argmax(axis=1))
    return np.concatenate(answers)

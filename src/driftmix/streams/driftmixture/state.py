"""Everything that a DriftMixture holds."""

from typing import NamedTuple

import numpy as np

from driftmix.core.arrays import Floats, Ints
from driftmix.streams.driftmixture.components import Components, empty_components
from driftmix.streams.driftmixture.memory import Memory, empty_memory
from driftmix.streams.driftmixture.probit import Probit, empty_probit
from driftmix.streams.driftmixture.scaling import Scaling, empty_scaling
from driftmix.streams.driftmixture.stack import Stack, new_stack
from driftmix.streams.driftmixture.trees import Forest, empty_forest

EXPERTS = ("lasting", "fleeting", "neighbours", "trees")
LASTING, FLEETING, NEIGHBOURS, TREES = range(len(EXPERTS))
KINDS = ("virtual", "real")
VIRTUAL, REAL = range(len(KINDS))
FIRST_FIT = 8  # rows

# Positions in `State.clock`. The first five are positions in the memory.
STORED = 0
CONCEPT = 1  # where the current p(y|x) began
INPUTS = 2  # where the current p(x) began
SUSPECTED = 3  # where the errors rose, while the kind of that change is undecided
FORMER = 4  # where the concept before that alarm began
LEARNED = 5
CLASSES = 6
UNTIL_FIT = 7
UNTIL_VERDICT = 8  # 0 if no change is undecided
SINCE_ALARM = 9
TREE_CREDIT = 10
TREES_GROWN = 11


class Options(NamedTuple):
    alarm_level: float
    restarts: bool
    relevance: bool
    contamination: bool
    seed: int


class State(NamedTuple):
    options: Options
    clock: Ints
    memory: Memory
    scaling: Scaling
    components: Components
    lasting: Probit
    fleeting: Probit
    forest: Forest
    stack: Stack
    noise: Floats  # one value: the share of labels that are taken to be wrong
    evidence: Floats  # of each variable's relevance
    moved: Floats  # kind × variable: positive for an event's variables; until then, the old rule's


def start(
    options: Options,
    n_features: int,
    memory_size: int,
    n_components: int,
    n_trees: int,
    experts: list[str],
) -> State:
    clock = np.zeros(TREES_GROWN + 1, np.int64)
    clock[UNTIL_FIT] = FIRST_FIT
    components = empty_components(n_components, n_features)
    n_inputs = 1 + len(components.variables) + n_components
    n_inputs += -n_inputs % 4  # inputs that stay 0, so that loops run in whole vectors
    return State(
        options,
        clock,
        empty_memory(memory_size, n_features),
        empty_scaling(n_features),
        components,
        lasting=empty_probit(0, n_inputs),
        fleeting=empty_probit(0, n_inputs),
        forest=empty_forest(n_trees, 0),
        stack=new_stack(np.isin(EXPERTS, experts)),
        noise=np.full(1, 0.05),
        evidence=np.zeros(n_features),
        moved=np.zeros((len(KINDS), n_features)),
    )


def with_classes(state: State, n_classes: int) -> State:
    """The same state, with room for `n_classes`."""
    extra = (0, n_classes - len(state.lasting.means))
    if extra[1] == 0:
        return state

    def grown(model: Probit) -> Probit:
        means = np.pad(model.means, [extra, (0, 0)])
        return Probit(means, np.pad(model.covariances, [extra, (0, 0), (0, 0)]), model.prior)

    forest = state.forest._replace(counts=np.pad(state.forest.counts, [(0, 0), (0, 0), extra]))
    return state._replace(
        lasting=grown(state.lasting), fleeting=grown(state.fleeting), forest=forest
    )

"""DriftMixture: a mixture that follows p(x), under label models that follow p(y|x)."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from driftmix.core.arrays import Floats, Ints
from driftmix.core.interrupts import Uninterrupted
from driftmix.core.parameters import count, one_of, positive
from driftmix.streams.base import StreamClassifier, draw_seed
from driftmix.streams.driftmixture.loop import contamination_of_rows, run, scratch_for
from driftmix.streams.driftmixture.refitting import recent_start, relevance
from driftmix.streams.driftmixture.state import (
    EXPERTS,
    KINDS,
    STORED,
    Options,
    State,
    start,
    with_classes,
)
from driftmix.streams.events import EVENT, Events

SWITCHES = ("restarts", "relevance", "contamination")


class DriftMixture(StreamClassifier):
    """A stream classifier with nothing to tune or rescale, which says what changed and where.

    Gaussian components follow the data. Two probit models on them, a lasting and a fleeting one,
    a vote of recent neighbours and a few trees each predict the label, and an online stack combines
    them. A rise in the errors restarts the lasting model and the trees where it began. Missing
    values in `X` are accepted. The defaults are meant for all data; the parameters exist for
    sensitivity and ablation studies.

    Parameters
    ----------
    n_components : int
        Gaussians. With 0 the probit models are linear.
    memory_size : int
        The most rows that the model keeps.
    n_trees : int
        Trees in the forest. The time spent on growing them does not depend on this.
    alarm_level : float
        The log-likelihood ratio at which a rise in the errors counts as a change.
    without : names of parts to leave out
        The experts "lasting", "fleeting", "neighbours" and "trees" (which then still measure
        relevance), and "restarts", "relevance" and "contamination".
    random_state : int, RandomState or None
        Seeds the trees.

    Attributes
    ----------
    events_ : table of the `row` at which a change was reported, its `kind`, "virtual" or "real",
        and its `variables`: those whose distribution moved, or those of the old and the new rule.
    relevance_ : (n_features,), each variable's current relevance, with 1 for the most relevant.
    expert_weights_ : each expert's exponent in the stack, by name.
    weights_, means_, covariances_ : the components, as the latest rows fill them.
    """

    _event_type = np.dtype([*EVENT.descr, ("variables", object)])
    _no_events = np.empty(0, _event_type)

    def __init__(
        self,
        *,
        n_components: int = 20,
        memory_size: int = 2000,
        n_trees: int = 6,
        alarm_level: float = 10.0,
        without: Sequence[str] = (),
        random_state: Any = None,
    ) -> None:
        self.n_components = n_components
        self.memory_size = memory_size
        self.n_trees = n_trees
        self.alarm_level = alarm_level
        self.without = without
        self.random_state = random_state

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags

    def _start(self, n_features: int) -> State:
        names = [self.without] if isinstance(self.without, str) else self.without
        without = [one_of("without", name, EXPERTS + SWITCHES) for name in names]
        experts = [name for name in EXPERTS if name not in without]
        if not experts:
            raise ValueError(f"without leaves no expert: keep one of {EXPERTS}.")
        options = Options(
            alarm_level=positive("alarm_level", self.alarm_level),
            seed=draw_seed(self.random_state),
            **{name: name not in without for name in SWITCHES},
        )
        return start(
            options,
            n_features,
            count("memory_size", self.memory_size, minimum=200),
            count("n_components", self.n_components, minimum=0),
            count("n_trees", self.n_trees),
            experts,
        )

    def _run(self, X: Floats, codes: Ints, proba: Floats) -> Events:
        self._state = state = with_classes(self._state, proba.shape[1])
        sizes = len(state.lasting.prior), proba.shape[1], len(state.forest.left)
        scratch = scratch_for(X.shape[1], state.components.centres.shape[1], *sizes)
        done, events = 0, []
        while done < len(X):
            rows, kinds = run(state, scratch, X[done:], codes[done:], proba[done:])
            done += rows
            for bit, kind in enumerate(KINDS if kinds else ()):
                if kinds >> bit & 1:
                    events.append((done - 1, kind, self._strongest(state.moved[bit])))
        return np.array(events, self._event_type) if events else self._no_events

    def _strongest(self, moved: Floats) -> tuple[Any, ...]:
        names = getattr(self, "feature_names_in_", np.arange(len(moved)))
        return tuple(names[np.argsort(-moved, kind="stable")[: np.sum(moved > 0)]].tolist())

    def contamination_proba(self, X: ArrayLike) -> Floats:
        """Each row's probability of being contaminated: of scattering far more than recent rows."""
        rows = self._rows(X)
        with Uninterrupted():
            return contamination_of_rows(self._state.scaling, rows)

    @property
    def relevance_(self) -> Floats:
        check_is_fitted(self)
        evidence = self._state.evidence
        return np.array([relevance(value, evidence.max()) for value in evidence])

    @property
    def expert_weights_(self) -> dict[str, float]:
        check_is_fitted(self)
        return dict(zip(EXPERTS, self._state.stack.weights.tolist(), strict=True))

    def _members(self) -> list[Floats]:
        """The recent good rows, grouped by nearest component."""
        check_is_fitted(self)
        clock, memory, (variables, weights, centres, _) = (
            self._state.clock,
            self._state.memory,
            self._state.components,
        )
        rows = np.arange(recent_start(clock), clock[STORED])
        rows = rows[memory.trust[rows] > 0.5]
        if not centres.size:
            return []
        points = weights[:, None] * memory.scaled[variables][:, rows]
        nearest = ((points[:, :, None] - centres[:, None]) ** 2).sum(axis=0).argmin(axis=1)
        raw = memory.raw[:, rows].T
        filled = np.where(np.isnan(raw), self._state.scaling.centres, raw)
        return [filled[nearest == k] for k in np.unique(nearest)]

    @property
    def weights_(self) -> Floats:
        sizes = np.array([len(rows) for rows in self._members()])
        return sizes / sizes.sum()

    @property
    def means_(self) -> Floats:
        return np.array([rows.mean(axis=0) for rows in self._members()])

    @property
    def covariances_(self) -> Floats:
        return np.array([np.atleast_2d(np.cov(rows.T, bias=True)) for rows in self._members()])

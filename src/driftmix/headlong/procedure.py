"""HeadlongDA's steps, on arrays: mend cells, screen rows, search, resample, and blend."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import log_softmax, softmax

from driftmix.core.arrays import Bools, Floats, Ints
from driftmix.headlong.batches import find_batches
from driftmix.headlong.bic import SharedFlagBIC
from driftmix.headlong.blend import (
    ALONE,
    START,
    START_ALONE,
    WHITENING,
    blended,
    fit_blend,
    fit_members,
    opinions,
)
from driftmix.headlong.cells import Mender, mend_with, over_gaps
from driftmix.headlong.cross_validation import CrossValidated
from driftmix.headlong.diagnosis import (
    Isolation,
    stray_rows,
    without_tails,
    wrong_label_proba,
)
from driftmix.headlong.gaps import (
    GapModel,
    evidence_limit,
    held_out_scores,
    patchy,
    search_gaps,
    without_scarce_values,
)
from driftmix.headlong.kernel_ridge import KernelModel, fit_kernel
from driftmix.headlong.screening import Flags, good_rows, held_out_flags, screen
from driftmix.headlong.selected import (
    Alone,
    fit_selected,
    joint_of,
    nearest_mean,
    soften,
)
from driftmix.selection.holdout import HoldoutAccuracy
from driftmix.selection.kernels.densities import Parameters
from driftmix.selection.ridge import RidgeModel
from driftmix.selection.scaling import Scaling
from driftmix.selection.search import Criterion, Search, Step, f_statistics, headlong_search
from driftmix.selection.splits import Split, within
from driftmix.selection.typicality import Typicality

CRITERIA = ["bic", "accuracy", "log_loss", "validation"]
CANDIDATES = ["EEE", "EEI", "VVI", "VVV"]  # the first wins unless another is surely better
GROSS = np.log(100)  # a row this much further out than a usual one is beyond what η can absorb
WORTH_CHECKING = 0.2  # the probability of a wrong label from which a row is pointed out
VAGUE = 0.5  # a label is not judged if a selected variable is missing and this uncertain


@dataclass(frozen=True)
class Fitted:
    """A file of version 1 has no mender or kernels. One of version 2 has its own `isolation`."""

    mender: Mender | None
    scaling: Scaling
    flags: Flags
    isolation: Isolation | None
    typicality: Typicality | None
    batches: Ints  # each training row's, or 0
    bad: Floats  # each training row's probability
    wrong: Floats  # that of its label
    bad_cells: Ints  # cell × (row, column)
    search: Search
    columns: Ints  # the selected ones, sorted
    frequency: Floats
    covariance: str
    alone: Alone
    ridge: RidgeModel
    kernels: list[KernelModel]  # on all variables
    weights: Floats
    offsets: Floats
    gaps: GapModel

    def proba(self, X: Floats) -> Floats:
        scores = over_gaps(self.mender, X, lambda rows: self.blended(self.scaling.apply(rows)))
        return softmax(scores + self.gaps.scores(np.isnan(X)), axis=1)

    def contamination(self, X: Floats) -> Floats:
        """Each new row's probability of being bad, once its bad cells are mended."""
        mended = mend_with(self.mender, X).rows
        if self.typicality:
            return self.typicality.bad_proba(mended)
        Z = self.scaling.apply(mended)
        (distances,) = self.ridge.distances(Z, [self.ridge.shrinkage])
        codes = self.blended(Z).argmax(axis=1)
        bad = self.flags.bad(self.flags.log_distances(distances.min(axis=1)), codes)
        return bad * self.isolation.apart(self.ridge.whiten(Z), codes) if self.isolation else bad

    def blended(self, Z: Floats) -> Floats:
        """Log probabilities up to a constant, row × class."""
        members = list(opinions(self.alone.model, self.columns, self.ridge, self.flags, Z))
        if self.alone.kernel:
            members.append(self.alone.kernel.scores(Z[:, self.columns]))
        if self.kernels:
            views = [self.ridge.whiten(Z, WHITENING), Z, Z]
            members += [own.scores(view) for own, view in zip(self.kernels, views, strict=True)]
        return blended(np.array(members), self.weights, self.offsets)


class _Selection(NamedTuple):
    """A search on some rows, and the selected variables' model under each covariance that fits."""

    search: Search
    columns: Ints
    models: dict[str, Parameters]

    def model(self, covariance: str) -> Parameters:
        return self.models.get(covariance, self.models["EII"])


class _Table(NamedTuple):
    """The training rows, mended and scaled."""

    Z: Floats
    gaps: Bools
    codes: Ints
    bad: Floats
    splits: list[Split]
    validation: tuple[Floats, Ints] | None


@dataclass(frozen=True)
class Procedure:
    criterion: str
    covariance: str
    forced: list[int]
    max_size: int
    removal: bool
    false_selections: float | None
    log_weights: Floats  # of the classes
    validation: tuple[Floats, Ints] | None

    def _select(self, table: _Table, rows: Ints, groups: Ints | None) -> _Selection:
        """Search among these rows, and fit the selected variables' models to them."""
        Z, codes = table.Z[rows], table.codes[rows]
        good, own_groups = (
            good_rows(table.bad[rows], codes),
            None if groups is None else groups[rows],
        )
        criterion: Criterion
        if table.validation is not None:
            name = "VVV" if self.covariance == "auto" else self.covariance
            criterion = HoldoutAccuracy(Z, codes, *table.validation, name)
        elif self.criterion == "bic":
            counted = None if own_groups is None else own_groups[good]
            criterion = SharedFlagBIC(Z[good], codes[good], counted, self.false_selections)
        else:
            name = "EEE" if self.covariance == "auto" else self.covariance
            inner = within(table.splits, rows, table.codes)
            criterion = CrossValidated(Z, codes, inner, self.criterion, name)
        ranking = np.argsort(-f_statistics(Z[good], codes[good]), kind="stable")
        search = headlong_search(
            criterion, ranking, forced=self.forced, max_size=self.max_size, removal=self.removal
        )
        gap_steps = search_gaps(table.gaps[rows], codes, own_groups, self.max_size)
        search = self._extended(search, gap_steps)
        # With too few rows to grade any variable, the F statistic alone decides.
        search = search._replace(selected=search.selected or [int(ranking[0])])
        columns = np.sort(search.selected)
        values = Z[:, columns]
        # A constant that is selected for its gaps would make every covariance singular.
        flat = table.gaps[:, columns].any(axis=0) & (np.ptp(values, axis=0) == 0)
        values[:, flat] = np.random.default_rng(0).standard_normal((len(Z), flat.sum()))
        models = fit_selected(values, codes, self._covariances())
        models.setdefault("EII", nearest_mean(Z[good][:, columns], codes[good]))
        return _Selection(search, columns, models)

    def _extended(self, search: Search, gap_steps: list[Step]) -> Search:
        """The variables whose gaps tell the classes apart join, as far as there is room."""
        if not gap_steps:
            return search
        selected, steps = search.selected, list(search.path.itertuples(index=False))
        if not self.forced and search.path["gain"].sum() <= 0:  # it was only the least bad
            selected, steps = [], []
        joining = [step for step in gap_steps if step.variable not in selected]
        joining = joining[: self.max_size - len(selected)]
        path = pd.DataFrame([*steps, *joining], columns=Step._fields)
        return Search([*selected, *(step.variable for step in joining)], path)

    def _covariances(self) -> list[str]:
        return CANDIDATES if self.covariance == "auto" else [self.covariance]

    def _choose(
        self, table: _Table, resamples: list[Split], groups: Ints | None
    ) -> tuple[str, list[_Selection]]:
        """The covariance that the held-out rows prefer, and each resample's selection.

        Counting a group as one row's evidence can stop the search before variables that help only
        together. So the held-out groups may also choose the search that ignores groups.
        """
        options, scores = [], []
        for counted in [groups, None][: 1 + (groups is not None and self.criterion == "bic")]:
            selections = [self._select(table, train, counted) for train, _ in resamples]
            for name in [n for n in self._covariances() if n in selections[0].models] or ["EII"]:
                options.append((name, selections))
                scores.append(
                    [
                        _log_scores(
                            own.model(name), table.Z[test][:, own.columns], table.codes[test]
                        )
                        for own, (_, test) in zip(selections, resamples, strict=True)
                    ]
                )
        graded = np.concatenate([test for _, test in resamples])
        return options[_surely_best(np.block(scores), None if groups is None else groups[graded])]

    def run(self, X: Floats, codes: Ints, groups: Ints | None, splits: list[Split]) -> Fitted:
        gaps = np.isnan(X)
        mender, mended = Mender.fit(without_scarce_values(X), codes)
        drawn = np.where(gaps, mender.scattered(mended, gaps), X)  # as rough as real values are
        X = mender.scattered(mended, gaps & patchy(gaps, codes))
        scaling, flags, log_distances = screen(X, codes)
        Z, bad = scaling.apply(X), flags.bad(log_distances, codes)
        gross = (log_distances > flags.centre + flags.volumes[codes] + GROSS) * bad
        validation = self.validation and (
            scaling.apply(mender.mend(self.validation[0])[0]),
            self.validation[1],
        )

        def without(flagged: Floats, rows: Ints) -> Ints:
            return rows[good_rows(flagged[rows], codes[rows])]

        # The whole table comes first, with no rows to grade it.
        everything, table = np.arange(len(Z)), _Table(Z, gaps, codes, bad, splits, validation)
        resamples = [(without(gross, everything), everything[:0])]
        resamples += [(without(gross, train), test[gross[test] < 0.5]) for train, test in splits]
        name, (whole, *others) = self._choose(table, resamples, groups)

        stray, homeless = stray_rows(Z, codes, groups, flags, bad, gross > 0.5)
        rows = without(stray, everything)
        folds = [(without(stray, np.unique(train)), test) for train, test in splits]
        # Replicates lie nearer to each other than a new sample will.
        flags_of_new = flags if groups is None or not folds else held_out_flags(Z, codes, folds)
        chosen = [(own.columns, own.model(name)) for own in others]
        ridge, kernels, held_out = fit_members(Z, codes, flags_of_new, rows, folds, chosen)

        tested = np.concatenate([everything[:0], *(test for _, test in splits)])
        truth, graded = codes[tested], (gross * stray)[tested] < 0.5
        steps = search_gaps(gaps, codes, groups, self.max_size)
        telling = np.array([step.variable for step in steps], int)
        own_telling = np.flatnonzero(np.isin(whole.columns, telling))
        blend = _blend(held_out, START, table, graded, gaps, telling)
        own_gaps = gaps[:, whole.columns]
        own_blend = _blend(held_out[ALONE], START_ALONE, table, graded, own_gaps, own_telling)
        wrong, frequency = np.zeros(len(Z)), np.zeros(X.shape[1])
        wrong[tested] = wrong_label_proba(blend.held_out, truth)
        del held_out
        wrong *= (1 - homeless) * (mended.doubts[:, whole.columns].max(axis=1) < VAGUE)
        suspicion = 2 * (stray > 0.5) + ((wrong > WORTH_CHECKING) | mended.bad.any(axis=1))
        accuracy = np.mean(blend.held_out.argmax(axis=1) == truth) if len(truth) else 1.0
        batches = find_batches([drawn, scaling.apply(drawn)], codes, suspicion, accuracy)
        single = batches == 0
        for own in others:
            frequency[own.columns] += 1
        alone = Alone(
            mender=Mender.fit(X[:, whole.columns], codes)[0],
            scaling=scaling.of(whole.columns),
            model=whole.model(name),
            kernel=fit_kernel(Z[:, whole.columns], codes, rows, [])[0],
            weights=own_blend.weights,
            offsets=own_blend.offsets + self.log_weights,
            gaps=own_blend.gaps,
            typicality=Typicality.of(drawn[:, whole.columns], codes, groups),
        )
        return Fitted(
            mender=mender,
            scaling=scaling,
            flags=flags_of_new,
            isolation=None,
            typicality=Typicality.of(drawn, codes, groups),
            batches=batches,
            bad=without_tails(homeless * single, drawn, codes, groups),
            wrong=wrong * single,
            bad_cells=np.argwhere((mended.sizes > mender.limit) & single[:, None]),
            search=whole.search,
            columns=whole.columns,
            frequency=frequency / max(len(splits), 1),
            covariance=name,
            alone=alone,
            ridge=ridge,
            kernels=kernels,
            weights=blend.weights,
            offsets=blend.offsets + self.log_weights,
            gaps=blend.gaps,
        )


class _Blend(NamedTuple):
    weights: Floats
    offsets: Floats
    gaps: GapModel
    held_out: Floats  # the blended scores


def _blend(
    members: Floats, start: Floats, table: _Table, graded: Bools, gaps: Bools, telling: Ints
) -> _Blend:
    """The blend of these held-out scores, which must stand without the `telling` columns' gaps."""
    codes = table.codes
    truth = np.concatenate([codes[:0], *(codes[test] for _, test in table.splits)])
    weights, offsets = fit_blend(members, truth, graded, start)
    scores = blended(members, weights, offsets)
    gap_model = GapModel.fit(gaps, codes, telling, evidence_limit(scores[graded], truth[graded]))
    scores = scores + held_out_scores(gap_model, gaps, codes, table.splits)
    return _Blend(weights, offsets, gap_model, scores)


def _log_scores(model: Parameters, Z: Floats, truth: Ints) -> Floats:
    """The softened log probability of each row's class."""
    if not len(truth):
        return np.zeros(0)
    softened = soften(np.ascontiguousarray(joint_of(model, Z)))
    return log_softmax(softened, axis=1)[np.arange(len(truth)), truth]


def _surely_best(scores: Floats, groups: Ints | None) -> int:
    """The option that beats the first in log-loss by most, after taking off a standard error."""
    gains = scores - scores[0]
    if groups is not None:
        gains = np.array([np.bincount(groups, own) for own in gains])
    return int(np.argmax(gains.sum(axis=1) - np.sqrt((gains**2).sum(axis=1))))

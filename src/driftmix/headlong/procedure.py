"""HeadlongDA's steps, on arrays: mend cells, screen rows, search, resample, and blend."""

from dataclasses import dataclass
from functools import partial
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
    cross_fit,
    fit_blend,
    opinions,
)
from driftmix.headlong.cells import Mended, Mender, mend_with, over_gaps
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
    """A file of version 1 has no mender or kernels. Only one of version 2 has an `isolation`."""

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
    kernels: list[KernelModel]  # on all variables: one, or three from a file of version 2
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

    def members(self, Z: Floats) -> Floats:
        """The scores of each model in the blend, as member × row × class."""
        members = list(opinions(self.alone.model, self.columns, self.ridge, self.flags, Z))
        if self.alone.kernel:
            members.append(self.alone.kernel.scores(Z[:, self.columns]))
        views = [self.ridge.whiten(Z, WHITENING), Z, Z] if len(self.kernels) > 1 else [Z]
        members += map(KernelModel.scores, self.kernels, views)
        return np.array(members)

    def blended(self, Z: Floats) -> Floats:
        """Log probabilities up to a constant, row × class."""
        return blended(self.members(Z), self.weights, self.offsets)


class _Selection(NamedTuple):
    """A search on some rows, and the selected variables' model under each covariance that fits."""

    search: Search
    columns: Ints
    models: dict[str, Parameters]

    def model(self, covariance: str) -> Parameters:
        return self.models.get(covariance, self.models["EII"])


class Table(NamedTuple):
    """The training rows, mended, scaled and screened."""

    codes: Ints
    groups: Ints | None
    splits: list[Split]
    gaps: Bools
    mender: Mender
    mended: Mended
    filled: Floats  # the mended rows, with the gaps of patchy variables drawn at random
    drawn: Floats  # the given rows with every gap drawn, so as rough as real values are
    scaling: Scaling
    Z: Floats  # the filled rows, scaled
    flags: Flags
    bad: Floats  # each row's probability of lying far from its class
    gross: Floats  # that, for the rows beyond `GROSS`
    stray: Floats  # that, for the rows that also lie apart from the others
    homeless: Floats  # that, for the rows that are also far from every other class

    @classmethod
    def of(cls, X: Floats, codes: Ints, groups: Ints | None, splits: list[Split]) -> "Table":
        gaps = np.isnan(X)
        mender, mended = Mender.fit(without_scarce_values(X), codes)
        filled = mender.scattered(mended, gaps & patchy(gaps, codes))
        drawn = np.where(gaps, mender.scattered(mended, gaps), X)
        scaling, flags, log_distances = screen(filled, codes)
        Z = scaling.apply(filled)
        bad = flags.bad(log_distances, codes)
        gross = (log_distances > flags.centre + flags.volumes[codes] + GROSS) * bad
        stray, homeless = stray_rows(Z, codes, groups, flags, bad, gross > 0.5)
        cells = gaps, mender, mended, filled, drawn
        return cls(codes, groups, splits, *cells, scaling, Z, flags, bad, gross, stray, homeless)

    @property
    def tested(self) -> Ints:
        """The splits' test rows, in order."""
        return np.concatenate([np.zeros(0, int), *(test for _, test in self.splits)])

    @property
    def graded(self) -> Bools:
        """Which of those rows count when the blend is fitted."""
        return (self.gross * self.stray)[self.tested] < 0.5

    def without(self, flagged: Floats, rows: Ints | None = None) -> Ints:
        """These rows, or all, less the flagged ones."""
        rows = np.arange(len(self.codes)) if rows is None else rows
        return rows[good_rows(flagged[rows], self.codes[rows])]


class Members(NamedTuple):
    """The models that are to be blended."""

    selection: _Selection
    covariance: str
    frequency: Floats  # the share of the splits that select each variable
    flags: Flags  # for new rows
    ridge: RidgeModel
    kernels: list[KernelModel]
    held_out: Floats  # the scores, member × tested row × class


class _Blend(NamedTuple):
    weights: Floats
    offsets: Floats
    gaps: GapModel
    held_out: Floats  # the blended scores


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

    def run(self, X: Floats, codes: Ints, groups: Ints | None, splits: list[Split]) -> Fitted:
        table = Table.of(X, codes, groups, splits)
        return self.combine(table, self.fit_members(table))

    def fit_members(self, table: Table) -> Members:
        """Select variables and fit the models, on all rows and on each split's training rows."""
        Z, codes = table.Z, table.codes
        covariance, (whole, *resampled) = self._choose(table)
        frequency = np.zeros(Z.shape[1])
        for selection in resampled:
            frequency[selection.columns] += 1
        frequency /= max(len(resampled), 1)

        folds = [(table.without(table.stray, np.unique(fit)), test) for fit, test in table.splits]
        flags = table.flags
        if table.groups is not None and folds:  # replicates lie nearer than a new sample will
            flags = held_out_flags(Z, codes, folds)
        chosen = [(selection.columns, selection.model(covariance)) for selection in resampled]
        models = cross_fit(Z, codes, flags, table.without(table.stray), folds, chosen)
        return Members(whole, covariance, frequency, flags, *models)

    def combine(self, table: Table, members: Members) -> Fitted:
        """Blend the members, and judge the training rows by the blend."""
        steps = search_gaps(table.gaps, table.codes, table.groups, self.max_size)
        telling = np.array([step.variable for step in steps], int)
        blend = _blend(members.held_out, START, table, table.gaps, telling)
        wrong = _wrong_labels(table, blend.held_out, members.selection.columns)
        batches = _batches(table, blend.held_out, wrong)
        single = batches == 0  # a batch's rows get no other flag
        return Fitted(
            mender=table.mender,
            scaling=table.scaling,
            flags=members.flags,
            isolation=None,
            typicality=Typicality.of(table.drawn, table.codes, table.groups),
            batches=batches,
            bad=without_tails(table.homeless * single, table.drawn, table.codes, table.groups),
            wrong=wrong * single,
            bad_cells=np.argwhere((table.mended.sizes > table.mender.limit) & single[:, None]),
            search=members.selection.search,
            columns=members.selection.columns,
            frequency=members.frequency,
            covariance=members.covariance,
            alone=self._alone(table, members, telling),
            ridge=members.ridge,
            kernels=members.kernels,
            weights=blend.weights,
            offsets=blend.offsets + self.log_weights,
            gaps=blend.gaps,
        )

    def _alone(self, table: Table, members: Members, telling: Ints) -> Alone:
        """The model that needs only the selected variables."""
        columns = members.selection.columns
        codes = table.codes
        telling = np.flatnonzero(np.isin(columns, telling))
        blend = _blend(members.held_out[ALONE], START_ALONE, table, table.gaps[:, columns], telling)
        return Alone(
            mender=Mender.fit(table.filled[:, columns], codes)[0],
            scaling=table.scaling.of(columns),
            model=members.selection.model(members.covariance),
            kernel=fit_kernel(table.Z[:, columns], codes, table.without(table.stray), [])[0],
            weights=blend.weights,
            offsets=blend.offsets + self.log_weights,
            gaps=blend.gaps,
            typicality=Typicality.of(table.drawn[:, columns], codes, table.groups),
        )

    def _criterion(self, table: Table, rows: Ints, good: Bools, groups: Ints | None) -> Criterion:
        """What grades a variable among these rows, to which `good` and `groups` belong."""
        Z, codes = table.Z[rows], table.codes[rows]
        if self.validation is not None:
            X_val, codes_val = self.validation
            Z_val = table.scaling.apply(table.mender.mend(X_val).rows)
            name = "VVV" if self.covariance == "auto" else self.covariance
            return HoldoutAccuracy(Z, codes, Z_val, codes_val, name)
        if self.criterion == "bic":
            counted = None if groups is None else groups[good]
            return SharedFlagBIC(Z[good], codes[good], counted, self.false_selections)
        name = "EEE" if self.covariance == "auto" else self.covariance
        inner = within(table.splits, rows, table.codes)
        return CrossValidated(Z, codes, inner, self.criterion, name)

    def _select(self, table: Table, rows: Ints, groups: Ints | None) -> _Selection:
        """Search among these rows, and fit the selected variables' models to them."""
        Z, codes = table.Z[rows], table.codes[rows]
        good = good_rows(table.bad[rows], codes)
        groups = None if groups is None else groups[rows]
        criterion = self._criterion(table, rows, good, groups)
        ranking = np.argsort(-f_statistics(Z[good], codes[good]), kind="stable")
        search = headlong_search(
            criterion, ranking, forced=self.forced, max_size=self.max_size, removal=self.removal
        )
        gap_steps = search_gaps(table.gaps[rows], codes, groups, self.max_size)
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
        selected = search.selected
        steps = list(search.path.itertuples(index=False))
        if not self.forced and search.path["gain"].sum() <= 0:  # it was only the least bad
            selected, steps = [], []
        joining = [step for step in gap_steps if step.variable not in selected]
        joining = joining[: self.max_size - len(selected)]
        path = pd.DataFrame([*steps, *joining], columns=Step._fields)
        return Search([*selected, *(step.variable for step in joining)], path)

    def _covariances(self) -> list[str]:
        return CANDIDATES if self.covariance == "auto" else [self.covariance]

    def _choose(self, table: Table) -> tuple[str, list[_Selection]]:
        """The covariance that the held-out rows prefer, and the selections of all rows and splits.

        Counting a group as one row's evidence can stop the search before variables that help only
        together. So the held-out groups may also choose the search that ignores groups.
        """
        groups, gross = table.groups, table.gross
        trains = [table.without(gross), *(table.without(gross, fit) for fit, _ in table.splits)]
        tests = [np.zeros(0, int), *(test[gross[test] < 0.5] for _, test in table.splits)]
        groupings = [groups, None] if groups is not None and self.criterion == "bic" else [groups]
        options, scores = [], []
        for counted in groupings:
            selections = [self._select(table, train, counted) for train in trains]
            for name in [n for n in self._covariances() if n in selections[0].models] or ["EII"]:
                options.append((name, selections))
                scores.append(list(map(partial(_log_scores, table, name), selections, tests)))
        graded_groups = None if groups is None else groups[np.concatenate(tests)]
        return options[_surely_best(np.block(scores), graded_groups)]


def _blend(members: Floats, start: Floats, table: Table, gaps: Bools, telling: Ints) -> _Blend:
    """The blend of these held-out scores, which must stand without the `telling` columns' gaps."""
    truth = table.codes[table.tested]
    graded = table.graded
    weights, offsets = fit_blend(members, truth, graded, start)
    scores = blended(members, weights, offsets)
    limit = evidence_limit(scores[graded], truth[graded])
    gap_model = GapModel.fit(gaps, table.codes, telling, limit)
    scores = scores + held_out_scores(gap_model, gaps, table.codes, table.splits)
    return _Blend(weights, offsets, gap_model, scores)


def _wrong_labels(table: Table, held_out: Floats, selected: Ints) -> Floats:
    """Each label's probability of being wrong, if its row is sound enough to judge it."""
    wrong = np.zeros(len(table.codes))
    wrong[table.tested] = wrong_label_proba(held_out, table.codes[table.tested])
    return wrong * (1 - table.homeless) * (table.mended.doubts[:, selected].max(axis=1) < VAGUE)


def _batches(table: Table, held_out: Floats, wrong: Floats) -> Ints:
    """The batches among the rows that would otherwise be pointed out."""
    suspicion = 2 * (table.stray > 0.5) + ((wrong > WORTH_CHECKING) | table.mended.bad.any(axis=1))
    hits = held_out.argmax(axis=1) == table.codes[table.tested]
    views = [table.drawn, table.scaling.apply(table.drawn)]
    return find_batches(views, table.codes, suspicion, hits.mean() if len(hits) else 1.0)


def _log_scores(table: Table, covariance: str, selection: _Selection, rows: Ints) -> Floats:
    """The softened log probability of each row's class."""
    if not len(rows):
        return np.zeros(0)
    joint = joint_of(selection.model(covariance), table.Z[rows][:, selection.columns])
    softened = soften(np.ascontiguousarray(joint))
    return log_softmax(softened, axis=1)[np.arange(len(rows)), table.codes[rows]]


def _surely_best(scores: Floats, groups: Ints | None) -> int:
    """The option that beats the first in log-loss by most, after taking off a standard error."""
    gains = scores - scores[0]
    if groups is not None:
        gains = np.array([np.bincount(groups, option) for option in gains])
    return int(np.argmax(gains.sum(axis=1) - np.sqrt((gains**2).sum(axis=1))))

"""HeadlongDA's steps, on arrays: screen the rows, search, resample the search, and blend."""

from dataclasses import dataclass

import numpy as np
from scipy.special import log_softmax

from driftmix.core.arrays import Bools, Floats, Ints
from driftmix.selection.headlong.bic import SharedFlagBIC
from driftmix.selection.headlong.blend import START, fit_blend, fit_sharpness, opinions
from driftmix.selection.headlong.cross_validation import CrossValidated
from driftmix.selection.headlong.ridge import RidgeModel
from driftmix.selection.headlong.scaling import Scaling
from driftmix.selection.headlong.screening import Flags, good_rows, screen
from driftmix.selection.headlong.selected import (
    evaluate_selected,
    fit_selected,
    nearest_mean,
    soften,
)
from driftmix.selection.headlong.splits import Split, within
from driftmix.selection.holdout import HoldoutAccuracy
from driftmix.selection.kernels.densities import Parameters
from driftmix.selection.search import Criterion, Search, f_statistics, headlong_search

CRITERIA = ["bic", "accuracy", "log_loss", "validation"]
CANDIDATES = ["EEE", "EEI", "VVI", "VVV"]  # the first wins unless another is surely better
GROSS = np.log(100)  # a row this much further out than a usual one is beyond what η can absorb


@dataclass(frozen=True)
class Fitted:
    scaling: Scaling
    flags: Flags
    bad: Floats  # each training row's probability
    search: Search
    columns: Ints  # the selected ones, sorted
    frequency: Floats
    covariance: str
    model: Parameters
    sharpness: float  # that model's exponent when it predicts alone
    ridge: RidgeModel
    weights: Floats
    offsets: Floats

    def blended(self, Z: Floats) -> Floats:
        """Log probabilities up to a constant, row × class."""
        members = opinions(self.model, self.columns, self.ridge, self.flags, Z)
        return np.tensordot(self.weights, members, 1) + self.offsets


@dataclass(frozen=True)
class Procedure:
    criterion: str
    covariance: str
    forced: list[int]
    max_size: int
    removal: bool
    validation: tuple[Floats, Ints] | None

    def _search(
        self,
        Z: Floats,
        codes: Ints,
        good: Bools,
        groups: Ints | None,
        splits: list[Split],
        scaling: Scaling,
    ) -> Search:
        criterion: Criterion
        if self.validation is not None:
            name = "VVV" if self.covariance == "auto" else self.covariance
            held_out, truth = self.validation
            criterion = HoldoutAccuracy(Z, codes, scaling.apply(held_out), truth, name)
        elif self.criterion == "bic":
            criterion = SharedFlagBIC(
                Z[good], codes[good], None if groups is None else groups[good]
            )
        else:
            name = "EEE" if self.covariance == "auto" else self.covariance
            criterion = CrossValidated(Z, codes, splits, self.criterion, name)
        ranking = np.argsort(-f_statistics(Z[good], codes[good]), kind="stable")
        search = headlong_search(
            criterion,
            ranking,
            forced=self.forced,
            max_size=self.max_size,
            removal=self.removal,
        )
        # With too few rows to grade any variable, the F statistic alone decides.
        return search._replace(selected=search.selected or [int(ranking[0])])

    def run(self, X: Floats, codes: Ints, groups: Ints | None, splits: list[Split]) -> Fitted:
        scaling, flags, log_distances = screen(X, codes)
        Z, bad = scaling.apply(X), flags.bad(log_distances, codes)
        gross = (log_distances > flags.centre + flags.volumes[codes] + GROSS) * bad
        names = CANDIDATES if self.covariance == "auto" else [self.covariance]

        def fit_on(rows: Ints) -> tuple[Search, Ints, dict[str, Parameters], RidgeModel]:
            rows = rows[good_rows(gross[rows], codes[rows])]
            part, labels, good = Z[rows], codes[rows], good_rows(bad[rows], codes[rows])
            inner = (
                within(splits, rows, codes) if self.criterion in ("accuracy", "log_loss") else []
            )
            own_groups = None if groups is None else groups[rows]
            search = self._search(part, labels, good, own_groups, inner, scaling)
            columns = np.sort(search.selected)
            models = fit_selected(part[:, columns], labels, names)
            models.setdefault("EII", nearest_mean(part[good][:, columns], labels[good]))
            return search, columns, models, RidgeModel.fit(part[good], labels[good])

        search, columns, models, ridge = fit_on(np.arange(len(Z)))
        feasible = [name for name in names if name in models] or ["EII"]
        frequency, folds, scores = np.zeros(X.shape[1]), [], []
        for train, test in splits:
            _, chosen, own, own_ridge = fit_on(train)
            frequency[chosen] += 1
            graded = test[gross[test] < 0.5]
            stand_ins = [own.get(name, own["EII"]) for name in feasible]
            folds.append((stand_ins, chosen, own_ridge, graded))
            scores.append([_log_scores(m, Z[graded][:, chosen], codes[graded]) for m in stand_ins])

        best, sharpness, blend = 0, 1.0, (START, np.zeros(codes.max() + 1))
        if splits:
            best = _surely_best(np.concatenate(scores, axis=1))
            truth = np.concatenate([codes[graded] for *_, graded in folds])
            held_out, done = np.empty((len(START), len(truth), codes.max() + 1)), 0
            for stand_ins, chosen, own_ridge, graded in folds:
                rows, done = slice(done, done + len(graded)), done + len(graded)
                held_out[:, rows] = opinions(stand_ins[best], chosen, own_ridge, flags, Z[graded])
            sharpness, blend = fit_sharpness(held_out[0], truth), fit_blend(held_out, truth)
        frequency /= max(len(splits), 1)
        name = feasible[best]
        return Fitted(
            scaling,
            flags,
            bad,
            search,
            columns,
            frequency,
            name,
            models[name],
            sharpness,
            ridge,
            *blend,
        )


def _log_scores(model: Parameters, Z: Floats, truth: Ints) -> Floats:
    """The softened log probability of each row's class."""
    softened = soften(np.ascontiguousarray(evaluate_selected(model, Z)[0]))
    return log_softmax(softened, axis=1)[np.arange(len(truth)), truth]


def _surely_best(scores: Floats) -> int:
    """The candidate that beats the first in log-loss by most, after taking off a standard error."""
    gains = scores - scores[0]
    return int(np.argmax(gains.sum(axis=1) - np.sqrt((gains**2).sum(axis=1))))

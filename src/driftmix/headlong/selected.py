"""The classifier on the selected variables alone."""

from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.special import log_softmax, softmax
from sklearn.metrics.pairwise import nan_euclidean_distances
from sklearn.utils import Tags

from driftmix.core.arrays import Bools, Floats, Ints
from driftmix.core.classifier import Classifier
from driftmix.core.column_types import ColumnTypes
from driftmix.core.gaps import codes_by_name, without_codes, without_new_codes
from driftmix.core.validation import as_pandas, check_levels
from driftmix.headlong.bulk import outside
from driftmix.headlong.cells import Mender, mend_with, over_gaps, reported
from driftmix.headlong.gaps import GapModel
from driftmix.headlong.kernel_ridge import KernelModel
from driftmix.selection.fitting import (
    SEARCH,
    arrange,
    by_column,
    contamination,
    evaluate,
    fit_model,
)
from driftmix.selection.kernels.densities import Parameters
from driftmix.selection.scaling import Scaling, class_means
from driftmix.selection.typicality import Typicality, p_values

SOFT_FLOOR = 5.0  # log probabilities below minus this are compressed: no model is ever certain
CONTAMINATED = SEARCH._replace(tol=1e-2, max_iter=50)
PLAIN = CONTAMINATED._replace(
    alpha=1.0, eta=1.0, min_alpha=1.0, max_alpha=1.0, min_eta=1.0, max_eta=1.0
)


def _mostly_tied(Z: Floats, codes: Ints) -> bool:
    """Whether half of some class shares one value, onto which its good rows would collapse."""
    for g in range(codes.max() + 1):
        values = np.sort(Z[codes == g], axis=0)
        half = max(len(values) // 2, 2)
        if len(values) > half and (values[half:] == values[:-half]).any():
            return True
    return False


def fit_selected(Z: Floats, codes: Ints, names: list[str]) -> dict[str, Parameters]:
    """The contaminated model under each covariance that can be fitted."""
    sample = arrange(Z, codes)
    control = PLAIN if _mostly_tied(Z, codes) else CONTAMINATED
    fits = {name: fit_model(sample, np.arange(Z.shape[1]), name, [control]) for name in names}
    return {name: fit.parameters for name, fit in fits.items() if not fit.failed}


def nearest_mean(Z: Floats, codes: Ints) -> Parameters:
    """A spherical model that needs no estimate of spread, since the variables are scaled."""
    means = class_means(Z, codes, np.ones(len(Z)))
    ones = np.ones(codes.max() + 1)
    return Parameters(np.bincount(codes) / len(Z), means, np.ones((*means.shape, 1)), ones, ones)


def joint_of(model: Parameters, Z: Floats) -> Floats:
    """log π f(x), row × class."""
    return evaluate(model, by_column(Z), np.arange(Z.shape[1]))[0].T


def soften(log_joint: Floats) -> Floats:
    return -SOFT_FLOOR * np.log1p(-log_softmax(log_joint, axis=-1) / SOFT_FLOOR)


@dataclass(frozen=True)
class Alone:
    """All that predicts from the selected variables. Older files lack the optional parts."""

    mender: Mender | None
    scaling: Scaling
    model: Parameters
    kernel: KernelModel | None
    weights: Floats  # the exponents of those two models
    offsets: Floats
    gaps: GapModel
    typicality: Typicality | None

    def proba(self, X: Floats) -> Floats:
        scores = over_gaps(self.mender, X, self._scores_of_mended)
        return softmax(scores + self.gaps.scores(np.isnan(X)), axis=1)

    def _scores_of_mended(self, X: Floats) -> Floats:
        Z = self.scaling.apply(X)
        scores = self.weights[0] * soften(joint_of(self.model, Z)) + self.offsets
        if self.kernel:
            scores += self.weights[1] * self.kernel.scores(Z)
        return scores

    def contamination(self, X: Floats) -> Floats:
        mended = mend_with(self.mender, X).rows
        if self.typicality:
            return self.typicality.bad_proba(mended)
        return contamination(self.model, self.scaling.apply(mended), np.arange(X.shape[1]))


def typicality_of(part: Any, X: Floats) -> Floats:
    """The p-values under a `Fitted` or an `Alone`. Gaps are filled, and bad cells count."""
    gaps = np.isnan(X)
    if not (gaps.any() and part.typicality):
        return p_values(part.typicality, X)
    # A mended value may fall between the classes, so the nearest row's value is tried as well.
    rows = part.typicality.rows
    scales = rows.std(axis=0) + 1e-12
    nearest = rows[nan_euclidean_distances(X / scales, rows / scales).argmin(axis=1)]
    fills = part.mender.mend(X).rows, nearest
    return np.max([p_values(part.typicality, np.where(gaps, fill, X)) for fill in fills], axis=0)


def with_gaps(X: Floats, codes: list[Floats], ranges: Floats) -> Floats:
    """`X` with NaN for the training table's `codes`, and for new ones far outside its `ranges`."""
    return without_new_codes(without_codes(X, codes), outside(X, ranges.T), ranges)


def _pick(X: pd.DataFrame, names: list[Any]) -> pd.DataFrame:
    texts = X.set_axis([str(name) for name in X.columns], axis=1)
    if lacking := [name for name in names if str(name) not in texts]:
        raise ValueError(f"X lacks the selected columns {lacking}: give them their fitted names.")
    return texts[[str(name) for name in names]]


class SelectedModel(Classifier):
    """A fitted `HeadlongDA`'s model of its selected variables. It takes only those columns.

    An array holds them in their original order, as `transform` returns them. From a DataFrame
    they are picked by name, if the training table had names.
    """

    _alone: Alone
    _no_values: list[Floats]  # each column's codes for "no value"
    _ranges: Floats  # column × (least, greatest) in training
    _types: ColumnTypes
    columns_: list[str] | None

    @property
    def _column_names(self) -> list[Any] | None:
        return self.columns_

    @_column_names.setter
    def _column_names(self, names: list[Any] | None) -> None:
        self.columns_ = names

    @property
    def no_value_codes_(self) -> dict[Any, list[float]]:
        return codes_by_name(self.columns_, self._no_values)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = self._alone.mender is not None
        return tags

    def fit(self, X: ArrayLike, y: ArrayLike) -> "SelectedModel":
        raise TypeError('This model comes fitted: refit HeadlongDA(predict_from="selected").')

    def _rows(self, X: ArrayLike) -> Floats:
        if isinstance(frame := as_pandas(X), pd.DataFrame):
            check_levels(self, frame)
            X = _pick(frame, self.columns_) if self.columns_ else frame.to_numpy()
        return with_gaps(super()._rows(X), self._no_values, self._ranges)

    def _proba(self, rows: Floats) -> Floats:
        return self._alone.proba(rows)

    def contamination_proba(self, X: ArrayLike) -> Floats:
        """Each row's probability of being bad, as far as the selected columns show it."""
        return self._in_blocks(self._alone.contamination, self._rows(X))

    def typicality(self, X: ArrayLike) -> Floats:
        """Each row's p-value for "it comes from a known class", in the selected columns."""
        return self._in_blocks(partial(typicality_of, self._alone), self._rows(X))

    def mend(self, X: ArrayLike) -> tuple[Floats, Bools]:
        """The selected columns with their gaps and bad cells mended, and the bad cells."""
        return reported(self._alone.mender, self._rows(X))

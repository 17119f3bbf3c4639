"""HeadlongDA: variable selection and classification from the training rows alone."""

from collections.abc import Sequence
from functools import cache
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.special import softmax
from sklearn.feature_selection import SelectorMixin
from sklearn.utils.validation import check_is_fitted
from threadpoolctl import ThreadpoolController

from driftmix.core.arrays import Bools, Floats, Ints
from driftmix.core.classifier import Classifier
from driftmix.core.parameters import count, one_of
from driftmix.core.validation import (
    check_columns,
    check_labels,
    check_row_order,
    check_rows,
    column_names,
    for_scikit_learn,
    remember_columns,
)
from driftmix.selection.columns import check_same_columns
from driftmix.selection.contaminated import SingularCovarianceError
from driftmix.selection.fitting import NAMES
from driftmix.selection.headlong.blend import MEMBERS
from driftmix.selection.headlong.procedure import CRITERIA, Fitted, Procedure
from driftmix.selection.headlong.selected import SelectedModel, evaluate_selected, selected_proba
from driftmix.selection.headlong.splits import group_codes, make_splits

_thread_pools = cache(ThreadpoolController)  # finding them takes milliseconds


class HeadlongDA(SelectorMixin, Classifier):
    """Picks a few variables, resists contaminated rows, and needs no tuning.

    As a selector it keeps the chosen columns. **As a classifier it uses all columns by default**:
    the unselected ones show whether a row is contaminated, and may each carry a little about the
    class. If you will measure only the selected variables, use `selected_model_` or
    `predict_from="selected"`.

    Parameters
    ----------
    criterion : "bic", "accuracy", "log_loss" or "validation"
        The shared-flag BIC; accuracy or log-loss under `cv`; or the paper's criterion, accuracy
        on the rows passed to `fit` as `X_val` and `y_val`.
    cv : int, splitter or list of splits
        The resamples of the training rows. The search is repeated on each, which gives
        `selection_frequency_` and held-out rows for choosing the covariance and the blend.
        An integer gives stratified folds, or whole groups if `fit` gets `groups`.
    max_features : int
        The most variables to select, the forced ones included.
    forced : column names or numbers that are always selected.
    removal : bool
        Whether a variable leaves once later ones have made it useless.
    covariance : "auto" or one of `ContaminatedDA`'s names
        "auto" chooses among EEE, EEI, VVI and VVV by held-out log-loss.
    predict_from : "all" or "selected"
    random_state : int, RandomState or None
        Deals the rows into folds when `cv` is an integer.

    Attributes
    ----------
    selected_ : the selected columns' names, or numbers, in the order of the columns.
    path_ : table of each step's `action`, `variable`, `gain`, and the candidates `tried`.
    selection_frequency_ : (n_features,), the share of the resamples that select each variable.
    contaminated_ : mask of the training rows that are flagged as contaminated.
    covariance_model_ : the chosen model's name.
    uses_unselected_ : whether `predict` reads unselected columns.
    blend_ : the exponent of each model in the prediction, by name.
    selected_model_ : a classifier that takes the selected columns only.
    """

    def __init__(
        self,
        criterion: str = "bic",
        *,
        cv: Any = 5,
        max_features: int = 30,
        forced: Sequence[int | str] = (),
        removal: bool = True,
        covariance: str = "auto",
        predict_from: str = "all",
        random_state: Any = 0,
    ) -> None:
        self.criterion = criterion
        self.cv = cv
        self.max_features = max_features
        self.forced = forced
        self.removal = removal
        self.covariance = covariance
        self.predict_from = predict_from
        self.random_state = random_state

    def fit(
        self,
        X: ArrayLike,
        y: ArrayLike,
        groups: ArrayLike | None = None,
        X_val: ArrayLike | None = None,
        y_val: ArrayLike | None = None,
    ) -> Self:
        rows = check_rows(self, X, as_fitted=False)
        classes, codes = np.unique(check_labels(y, len(rows), X), return_inverse=True)
        if len(classes) < 2:
            raise ValueError("y has only one class, so no variable can separate: give two or more.")
        columns = column_names(X) or list(range(rows.shape[1]))
        use_all = one_of("predict_from", self.predict_from, ["all", "selected"]) == "all"
        procedure = Procedure(
            criterion=one_of("criterion", self.criterion, CRITERIA),
            covariance=one_of("covariance", self.covariance, ["auto", *NAMES]),
            forced=(forced := self._forced(columns)),
            max_size=count("max_features", self.max_features, minimum=max(len(forced), 1)),
            removal=one_of("removal", self.removal, [True, False]),
            validation=self._validation(X, X_val, y_val, classes),
        )
        check_row_order(X, groups, "groups")
        numbers = group_codes(groups, codes)
        splits = make_splits(self.cv, rows, codes, numbers, self.random_state)
        with _thread_pools().limit(limits=1):  # on matrices this small, more threads only spin
            fitted = procedure.run(rows, codes, numbers, splits)
        if self.covariance not in ("auto", fitted.covariance):
            raise SingularCovarianceError(
                f"The {self.covariance} covariance is singular in the selected variables. "
                'Use covariance="auto", or lower max_features.'
            )

        remember_columns(self, X)
        self._adopt(fitted, classes, column_names(X), use_all)
        return self

    def _adopt(self, fitted: Fitted, classes: Any, names: list[Any] | None, use_all: bool) -> None:
        """Set the public attributes from what was fitted."""
        self.classes_, self._fitted, self._names = classes, fitted, names
        self._column_names = names
        columns = names or list(range(self.n_features_in_))
        self.selected_ = [columns[j] for j in fitted.columns]
        self.path_ = fitted.search.path.assign(
            variable=[columns[j] for j in fitted.search.path["variable"]]
        )
        self.selection_frequency_, self.contaminated_ = fitted.frequency, fitted.bad > 0.5
        self.covariance_model_ = fitted.covariance
        weights = fitted.weights if use_all else fitted.sharpness * np.eye(len(MEMBERS))[0]
        self.blend_ = dict(zip(MEMBERS, weights.tolist(), strict=True))
        self._blended = use_all
        self.uses_unselected_ = use_all and len(self.selected_) < len(columns)
        self.selected_model_ = model = SelectedModel()
        model.classes_, model.n_features_in_ = classes, len(fitted.columns)
        model.scaling_, model.parameters_ = fitted.scaling.of(fitted.columns), fitted.model
        model.sharpness_ = fitted.sharpness
        model.columns_ = self.selected_ if names else None
        model._levels = getattr(self, "_levels", {})

    def _forced(self, columns: list[Any]) -> list[int]:
        positions = {name: j for j, name in enumerate(columns)}
        positions = dict(enumerate(range(len(columns)))) | positions
        names = [self.forced] if np.isscalar(self.forced) else list(self.forced)
        unknown = [
            name for name in names if name not in positions or isinstance(name, bool | np.bool_)
        ]
        if unknown:
            raise ValueError(f"forced has {unknown}, which is no name or number of a column of X.")
        return list(dict.fromkeys(positions[name] for name in names))

    def _validation(
        self, X: ArrayLike, X_val: ArrayLike | None, y_val: ArrayLike | None, classes: Any
    ) -> tuple[Floats, Ints] | None:
        if (self.criterion == "validation") != (X_val is not None):
            raise ValueError('criterion="validation" and X_val, y_val in fit go only together.')
        if X_val is None:
            return None
        rows = check_same_columns(X, X_val)[1]
        return rows, pd.Index(classes).get_indexer(check_labels(y_val, len(rows), X_val))

    def transform(self, X: ArrayLike) -> Any:
        """The selected columns of `X`."""
        check_columns(self, X)
        return super().transform(for_scikit_learn(X))

    def get_feature_names_out(self, input_features: ArrayLike | None = None) -> Any:
        """The names of the selected columns, as text."""
        if input_features is None and (names := getattr(self, "_column_names", None)):
            input_features = [str(name) for name in names]
        return super().get_feature_names_out(input_features)

    def _get_support_mask(self) -> Bools:
        check_is_fitted(self)
        return np.isin(np.arange(self.n_features_in_), self._fitted.columns)

    def _proba(self, rows: Floats) -> Floats:
        Z, fitted = self._fitted.scaling.apply(rows), self._fitted
        if self._blended:
            return softmax(fitted.blended(Z), axis=1)
        return selected_proba(fitted.model, fitted.sharpness, Z[:, fitted.columns])

    def contamination_proba(self, X: ArrayLike) -> Floats:
        """Each new row's probability of being bad, from the variables that `predict` uses."""
        return self._in_blocks(self._contamination, self._rows(X))

    def _contamination(self, rows: Floats) -> Floats:
        Z, fitted = self._fitted.scaling.apply(rows), self._fitted
        if self._blended:
            (distances,) = fitted.ridge.distances(Z, [fitted.ridge.shrinkage])
            log_distances = fitted.flags.log_distances(distances.min(axis=1))
            return fitted.flags.bad(log_distances, fitted.blended(Z).argmax(axis=1))
        joint, bad = evaluate_selected(fitted.model, Z[:, fitted.columns])
        return bad[np.arange(len(Z)), joint.argmax(axis=1)]

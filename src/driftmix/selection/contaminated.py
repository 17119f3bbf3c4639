"""Discriminant analysis with contaminated normal classes."""

import warnings
from collections.abc import Sequence
from itertools import product
from operator import itemgetter
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from scipy.special import softmax
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils.validation import check_is_fitted

from driftmix.core.arrays import Bools, Floats, Ints
from driftmix.core.classifier import Classifier
from driftmix.core.parameters import between, count, one_of
from driftmix.core.validation import check_labels, check_rows, remember_columns
from driftmix.selection.columns import check_same_columns
from driftmix.selection.fitting import (
    MAX_ALPHA,
    MIN_ETA,
    NAMES,
    STARTS,
    Fit,
    arrange,
    by_column,
    covariance_parameters,
    evaluate,
    fit_model,
)
from driftmix.selection.kernels.ecm import Control, Sample
from driftmix.selection.redundancy import independent_columns, varies_within_classes

ONE_VARIABLE = {"E": "EII", "V": "VII"}


class SingularCovarianceError(ValueError):
    """The rows do not determine the covariance model that was asked for."""


class ContaminatedDA(Classifier):
    """Each class is α N(μ, Σ) + (1 − α) N(μ, ηΣ): good rows, and bad ones that scatter more.

    The model is Punzo and McNicholas's (2016), fitted by ECM. Nothing is regularised.

    Parameters
    ----------
    covariance : "auto", a name such as "VVV", or a list of names
        The letters say whether volume, shape and orientation are Equal across classes, Variable
        or the Identity. "auto" chooses among all 14 models. Given a choice, the model ignores
        columns that are constant within the classes, or that repeat or combine earlier ones.
    contaminated : bool or "auto"
        False fits plain normal classes. "auto" fits both kinds and chooses.
    criterion : "bic" or "aic"
        What chooses among the models.
    alpha : float or None
        A known share of good rows, the same in all classes. None estimates one per class.
    min_alpha, max_eta : float
        Bounds on the estimates. α is also at most 0.999, and η at least 1.001.
    n_starts : int
        How many of three fixed starts to try; the best likelihood wins.
    tol, max_iter : float, int
        ECM stops when the log-likelihood gains less than `tol`, or after `max_iter` iterations.

    Attributes
    ----------
    priors_, means_, covariances_, alpha_, eta_ : one entry per class, in the order of `classes_`.
    covariance_model_ : the chosen model's name.
    log_likelihood_, n_parameters_, bic_ : BIC is 2ℓ − k log n, so larger is better.
    log_likelihood_path_, n_iter_, converged_ : the course of the chosen fit.
    candidates_ : table of every model tried; those that could not be fitted have −∞.
    used_features_ : mask of the columns in the model. The others have zero covariance.
    """

    def __init__(
        self,
        covariance: str | Sequence[str] = "auto",
        *,
        contaminated: bool | str = True,
        criterion: str = "bic",
        alpha: float | None = None,
        min_alpha: float = 0.5,
        max_eta: float = 1000.0,
        n_starts: int = 3,
        tol: float = 1e-5,
        max_iter: int = 1000,
    ) -> None:
        self.covariance = covariance
        self.contaminated = contaminated
        self.criterion = criterion
        self.alpha = alpha
        self.min_alpha = min_alpha
        self.max_eta = max_eta
        self.n_starts = n_starts
        self.tol = tol
        self.max_iter = max_iter

    def fit(self, X: ArrayLike, y: ArrayLike, X_unlabelled: ArrayLike | None = None) -> Self:
        """Fit to labelled rows and, if given, to rows whose class is unknown."""
        rows = check_rows(self, X, as_fitted=False)
        classes, codes = np.unique(check_labels(y, len(rows), X), return_inverse=True)
        unlabelled = None
        if X_unlabelled is not None and np.shape(X_unlabelled)[0]:
            unlabelled = check_same_columns(X, X_unlabelled)[1]
        choosing = not isinstance(self.covariance, str) or self.covariance == "auto"
        used = _usable_columns(rows, codes) if choosing else np.ones(rows.shape[1], bool)
        if not used.any():
            raise ValueError(f"No column of X varies (n_samples={len(rows)}): give more rows.")

        sample = arrange(rows, codes, unlabelled)
        setting = one_of("contaminated", self.contaminated, [True, False, "auto"])
        criterion, subset = (
            one_of("criterion", self.criterion, ["bic", "aic"]),
            np.flatnonzero(used),
        )
        kinds = [False, True] if setting == "auto" else [bool(setting)]
        candidates, fit = self._fit_candidates(sample, subset, len(rows), kinds)
        tied = _collapsed_column(fit, rows, codes, subset, self.max_eta)
        if tied is not None:
            warnings.warn(
                f"Column {tied} (counted from 0) has so many equal values that every other value "
                "looks contaminated, so plain normal classes were fitted. Drop it to model "
                "contamination, or set contaminated=False.",
                stacklevel=2,
            )
            candidates, fit = self._fit_candidates(sample, subset, len(rows), [False])
        chosen = candidates.iloc[candidates[criterion].argmax()]
        if fit.failed:
            raise _explain(chosen["covariance"], rows[:, used], codes, classes, fit.status)

        remember_columns(self, X)
        self.classes_, self.used_features_, self.candidates_ = classes, used, candidates
        self._parameters = fit.parameters
        self.priors_, means, _, self.alpha_, self.eta_ = fit.parameters
        self.means_ = np.array([rows[codes == g].mean(axis=0) for g in range(len(classes))])
        self.means_[:, used] = means
        self.covariance_model_, self.n_parameters_ = (
            chosen["covariance"],
            int(chosen["n_parameters"]),
        )
        self.log_likelihood_, self.bic_ = fit.log_likelihood, float(chosen["bic"])
        self.log_likelihood_path_, self.n_iter_ = fit.path.copy(), len(fit.path) - 1
        self.converged_ = bool(fit.path[-1] - fit.path[-2] < self.tol)
        if not self.converged_:
            message = f"ECM still gained after {self.n_iter_} iterations: raise max_iter or tol."
            warnings.warn(message, ConvergenceWarning, stacklevel=2)
        return self

    def _names(self, p: int) -> list[str]:
        names = [self.covariance] if isinstance(self.covariance, str) else list(self.covariance)
        if names == ["auto"]:
            return NAMES[:2] if p == 1 else NAMES
        aliases = ONE_VARIABLE if p == 1 else {}
        return [one_of("covariance", aliases.get(n, n), NAMES) for n in names or [""]]

    def _starts(self, contaminated: bool) -> list[Control]:
        stop = between("tol", self.tol, high=np.inf), count("max_iter", self.max_iter)
        if not contaminated:
            return [Control(1.0, 1.0, 1.0, 1.0, 1.0, 1.0, *stop)]
        low, high = between("min_alpha", self.min_alpha, 0.001, MAX_ALPHA), MAX_ALPHA
        if self.alpha is not None:
            low = high = between("alpha", self.alpha, 0.001, MAX_ALPHA)
        max_eta = between("max_eta", self.max_eta, MIN_ETA, 1e12)
        return [
            Control(
                min(max(alpha, low), high), min(eta, max_eta), low, high, MIN_ETA, max_eta, *stop
            )
            for alpha, eta in STARTS[: one_of("n_starts", self.n_starts, [1, 2, 3])]
        ]

    def _fit_candidates(
        self, sample: Sample, subset: Ints, n_labelled: int, kinds: list[bool]
    ) -> tuple[pd.DataFrame, Fit]:
        """The table of all models, and the fit of the best: the others would fill the memory."""
        n_classes, p = len(sample.bounds) - 1, len(subset)
        log_n, lines = np.log(n_labelled + sample.n_unlabelled), []
        for contaminated, name in product(kinds, self._names(p)):
            fit = fit_model(sample, subset, name, self._starts(contaminated))
            k = n_classes - 1 + n_classes * p + covariance_parameters(name, n_classes, p)
            k += contaminated * n_classes * (2 if self.alpha is None else 1)
            value = fit.log_likelihood
            line = {"covariance": name, "contaminated": contaminated, "log_likelihood": value}
            line |= {"n_parameters": k, "bic": 2 * value - k * log_n, "aic": 2 * value - 2 * k}
            lines.append(line)
            if max(lines, key=itemgetter(self.criterion)) is line:
                best = fit
        return pd.DataFrame(lines), best

    @property
    def covariances_(self) -> Floats:
        """The good rows' covariance, class × variable × variable."""
        check_is_fitted(self)
        factors, used = self._parameters.factors, np.flatnonzero(self.used_features_)
        full = np.zeros((len(factors), self.n_features_in_, self.n_features_in_))
        if factors.shape[2] == 1:
            full[:, used, used] = factors[:, :, 0] ** 2
        else:
            full[:, used[:, None], used] = factors @ np.swapaxes(factors, 1, 2)
        return full

    def _evaluate(self, rows: Floats) -> tuple[Floats, Floats]:
        joint, bad = evaluate(
            self._parameters, by_column(rows), np.flatnonzero(self.used_features_)
        )
        return joint.T, bad.T

    def _proba(self, rows: Floats) -> Floats:
        return softmax(self._evaluate(rows)[0], axis=1)

    def _contamination(self, rows: Floats, codes: Ints | None = None) -> Floats:
        joint, bad = self._evaluate(rows)
        return bad[np.arange(len(bad)), joint.argmax(axis=1) if codes is None else codes]

    def contamination_proba(self, X: ArrayLike, y: ArrayLike | None = None) -> Floats:
        """Each row's probability of being bad, in its class `y` or else in its predicted class."""
        rows = self._rows(X)
        if y is None:
            return self._in_blocks(self._contamination, rows)
        labels = check_labels(y, len(rows), X)
        codes = pd.Index(self.classes_).get_indexer(labels)
        if (codes < 0).any():
            raise ValueError(
                f"The label {labels[codes < 0][0]} is not among {self.classes_.tolist()}. "
                "Leave y out to use the predicted classes."
            )
        return self._in_blocks(self._contamination, rows, codes)


def _usable_columns(X: Floats, codes: Ints) -> Bools:
    used, varies = independent_columns(X), varies_within_classes(X, codes)
    if (used & varies).any() and (used & ~varies).any():
        warnings.warn(
            f"Columns {np.flatnonzero(used & ~varies).tolist()} (counted from 0) are constant "
            "within each class, so they are ignored. They may give the label away.",
            stacklevel=3,
        )
        return used & varies
    return used


def _collapsed_column(fit: Fit, X: Floats, codes: Ints, subset: Ints, max_eta: float) -> int | None:
    """A column in which a class's good rows all tie. Only η's bound keeps ℓ finite."""
    if fit.failed or fit.parameters.eta.max() < max_eta:
        return None
    for g in np.flatnonzero(fit.parameters.eta >= max_eta):
        bad = evaluate(fit.parameters, by_column(X[codes == g]), subset)[1][g]
        good = X[codes == g][bad < 0.5][:, subset]
        if len(good) > 1:
            tied = (np.ptp(good, axis=0) == 0) & (np.ptp(X[codes == g][:, subset], axis=0) > 0)
            if tied.any():
                return int(subset[tied.argmax()])
    return None


def _explain(name: str, X: Floats, codes: Ints, classes: NDArray[Any], g: int) -> ValueError:
    rows, p = X[codes == g], X.shape[1]
    constant = np.flatnonzero(np.ptp(rows, axis=0) == 0)
    if len(constant) == p:
        cause = "its rows do not differ"
    elif name[1:] == "EE" and len(X) < p + len(classes):
        cause = f"the classes share it, and have {len(X)} of the {p + len(classes)} rows it needs"
    elif name[2] != "I" and name[1:] != "EE" and len(rows) <= p:
        cause = f"it has only {len(rows)} rows for {p} variables"
    elif len(constant):
        cause = f"column {constant[0]} (counted from 0) is constant in it"
    else:
        cause = "some columns repeat or combine others in it"
    remedy = "Give more rows that differ within a class."
    if name != "EII":
        remedy = (
            'Use covariance="auto", a simpler model such as "EEI" or "EII", or fewer variables.'
        )
    return SingularCovarianceError(
        f"The {name} covariance of class {classes.tolist()[g]!r} is singular: {cause}. {remedy}"
    )

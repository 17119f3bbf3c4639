"""The scikit-learn peers, each scaled as HeadlongDA is and tuned within its training rows."""

import warnings
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import expit, log_expit, softmax
from sklearn.base import BaseEstimator, ClassifierMixin, TransformerMixin, clone
from sklearn.cross_decomposition import PLSRegression
from sklearn.decomposition import PCA
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.ensemble import ExtraTreesClassifier, RandomForestClassifier
from sklearn.impute import SimpleImputer
from sklearn.linear_model import Lasso
from sklearn.model_selection import GridSearchCV, StratifiedGroupKFold, StratifiedKFold
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC
from sklearn.utils.metaestimators import available_if

from driftmix.core.arrays import Bools, Floats
from driftmix.selection.scaling import Scaling

INNER_FOLDS = 3
NEWTON_STEPS, SWEEPS = 15, 50  # the most of each, for the L1 logistic regression


class LogScaler(TransformerMixin, BaseEstimator):
    """Takes logarithms of the skewed variables, by HeadlongDA's rule."""

    def fit(self, X: Floats, y: ArrayLike) -> Self:
        self.scaling_ = Scaling.fit(np.asarray(X, float), np.unique(y, return_inverse=True)[1])
        return self

    def transform(self, X: Floats) -> Floats:
        return self.scaling_.apply(np.asarray(X, float))


class PLSDA(ClassifierMixin, BaseEstimator):
    """Partial least squares on the class indicators. The largest fitted indicator wins."""

    def __init__(self, n_components: int = 2) -> None:
        self.n_components = n_components

    def fit(self, X: Floats, y: ArrayLike) -> Self:
        self.classes_, codes = np.unique(y, return_inverse=True)
        size = min(self.n_components, np.linalg.matrix_rank(X - X.mean(axis=0)))
        self.pls_ = PLSRegression(size, scale=False).fit(X, np.eye(len(self.classes_))[codes])
        return self

    def predict(self, X: Floats) -> Any:
        return self.classes_[self.pls_.predict(X).argmax(axis=1)]


class L1Logistic(ClassifierMixin, BaseEstimator):
    """For each class against the rest, the least of C times the log-loss plus the slopes' sizes.

    Each Newton step is a weighted lasso, as in glmnet. scikit-learn's own logistic regression has
    no quick solver, and no name for the penalty, that all its supported versions accept.
    """

    def __init__(self, C: float = 1.0) -> None:
        self.C = C

    def fit(self, X: Floats, y: ArrayLike) -> Self:
        self.classes_, codes = np.unique(y, return_inverse=True)
        targets = [1] if len(self.classes_) == 2 else range(len(self.classes_))
        lines = np.array([self._against_rest(X, codes == target) for target in targets])
        self.intercept_ = lines[:, 0]
        self.coef_ = lines[:, 1:]
        return self

    def _against_rest(self, X: Floats, members: Bools) -> Floats:
        """The intercept, and then the slopes."""
        lasso = Lasso(
            alpha=1 / (self.C * len(X)),
            fit_intercept=False,
            warm_start=True,
            max_iter=SWEEPS,
            tol=1e-3,
            copy_X=False,
            precompute=False,
        )
        scores = np.zeros(len(X))
        loss = np.inf
        for _ in range(NEWTON_STEPS):
            proba = expit(scores)
            weights = np.maximum(proba * (1 - proba), 1e-5)
            working = scores + (members - proba) / weights
            centre = np.average(X, axis=0, weights=weights)
            level = np.average(working, weights=weights)
            roots = np.sqrt(weights)
            rows = np.multiply(X - centre, roots[:, None], order="F")
            slopes = lasso.fit(rows, (working - level) * roots, check_input=False).coef_
            intercept = level - centre @ slopes
            scores = intercept + X @ slopes
            before = loss
            loss = (
                np.abs(slopes).sum() - self.C * log_expit(np.where(members, scores, -scores)).sum()
            )
            if abs(before - loss) < 0.01 * loss:
                break
        return np.append(intercept, slopes)

    def predict_proba(self, X: Floats) -> Floats:
        scores = X @ self.coef_.T + self.intercept_
        if len(self.classes_) == 2:
            scores = np.hstack([-scores, scores])
        return softmax(log_expit(scores), axis=1)

    def predict(self, X: Floats) -> Any:
        return self.classes_[self.predict_proba(X).argmax(axis=1)]


def _accuracy(model: Any, X: Floats, y: ArrayLike) -> float:
    """As `score`, whose checks of the labels cost as much as a small fit."""
    return float(np.mean(model.predict(X) == np.ravel(y)))


class Tuned(ClassifierMixin, BaseEstimator):
    """A pipeline whose last step is tuned over `grid`, on shuffled folds that keep groups whole."""

    def __init__(self, pipeline: Pipeline, grid: dict[str, Any]) -> None:
        self.pipeline = pipeline
        self.grid = grid

    def fit(self, X: ArrayLike, y: ArrayLike, groups: ArrayLike | None = None) -> Self:
        kind = StratifiedKFold if groups is None else StratifiedGroupKFold
        n_folds = INNER_FOLDS if groups is None else min(INNER_FOLDS, len(np.unique(groups)))
        folds = kind(n_folds, shuffle=True, random_state=0).split(X, y, groups)
        *steps, model = (step for _, step in clone(self.pipeline).steps)
        # A tiny class, and the corners of the grid, draw warnings that no user can act on.
        with warnings.catch_warnings(action="ignore", category=UserWarning):
            usable = [fold for fold in folds if all(map(len, fold))]
            search = GridSearchCV(model, self.grid, scoring=_accuracy, cv=usable)
            self.pipeline_ = make_pipeline(*steps, search).fit(X, y)
        self.classes_ = search.classes_
        return self

    def predict(self, X: ArrayLike) -> Any:
        return self.pipeline_.predict(X)

    @available_if(lambda self: hasattr(self.pipeline, "predict_proba"))
    def predict_proba(self, X: ArrayLike) -> Any:
        return self.pipeline_.predict_proba(X)


def _prepared(*steps: Any) -> Pipeline:
    imputer = SimpleImputer(strategy="median", keep_empty_features=True)
    return make_pipeline(imputer, LogScaler(), StandardScaler(), *steps)


def peers() -> dict[str, Any]:
    lda = LinearDiscriminantAnalysis(solver="lsqr")
    rotation = PCA(svd_solver="full")  # all components lose nothing, and spare a p × p matrix
    return {
        "PLS-DA": Tuned(_prepared(rotation, PLSDA()), {"n_components": [1, 2, 4, 8, 12, 16, 24]}),
        "Shrinkage LDA": Tuned(
            _prepared(rotation, lda), {"shrinkage": [1e-6, 0.001, 0.01, 0.1, 0.5, 0.9]}
        ),
        "L1 logistic": Tuned(_prepared(L1Logistic()), {"C": np.logspace(-2, 2, 5)}),
        "RBF SVM": Tuned(_prepared(SVC()), {"C": [1, 10, 100, 1000]}),
        "Random forest": _prepared(RandomForestClassifier(random_state=0)),
        "Extra trees": _prepared(ExtraTreesClassifier(random_state=0)),
    }

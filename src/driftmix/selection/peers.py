"""The scikit-learn peers, each tuned within its training rows."""

from typing import Any

import numpy as np
from sklearn.decomposition import PCA
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, StratifiedKFold
from sklearn.multiclass import OneVsRestClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC


def _tuned(model: Any, grid: dict[str, Any], *steps: Any) -> Any:
    search = GridSearchCV(model, grid, cv=StratifiedKFold(3, shuffle=True, random_state=0))
    return make_pipeline(StandardScaler(), *steps, search)


def peers() -> dict[str, Any]:
    lasso = OneVsRestClassifier(LogisticRegression(l1_ratio=1, solver="liblinear", random_state=0))
    lda = LinearDiscriminantAnalysis(solver="lsqr")
    return {
        # Keeping every component loses nothing, and spares a p × p matrix.
        "Shrinkage LDA": _tuned(
            lda, {"shrinkage": [0.001, 0.01, 0.1, 0.5, 0.9]}, PCA(svd_solver="full")
        ),
        "L1 logistic": _tuned(lasso, {"estimator__C": np.logspace(-2, 2, 5)}),
        "RBF SVM": _tuned(SVC(), {"C": [1, 10, 100, 1000]}),
        "Random forest": RandomForestClassifier(random_state=0),
    }

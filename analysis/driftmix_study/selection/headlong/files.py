"""The real tables."""

import warnings

import numpy as np
import pandas as pd
import rdata
from sklearn.datasets import load_breast_cancer, load_digits, load_iris

from driftmix.core.arrays import Ints
from driftmix_study.pipeline.datasets import raw_folder

MEAT_WAVELENGTHS = 400 + 2 * np.arange(1050)  # nm


def read_tables() -> dict[str, tuple[pd.DataFrame, Ints]]:
    """Those that the fetch stage could get, and those that ship with scikit-learn."""
    tables = {}
    layouts = {
        "Meats": (
            "Meat.RData",
            lambda r: (pd.DataFrame(np.asarray(r["x"]), columns=MEAT_WAVELENGTHS), r["y"]),
        ),
        "Wine": ("wine.rda", lambda r: (r.drop(columns="Type"), r["Type"])),
        "Colon": ("Colon.rda", lambda r: (pd.DataFrame(np.asarray(r["X"])), r["Y"])),
    }
    for name, (file, split) in layouts.items():
        if (path := raw_folder("tables") / file).exists():
            with warnings.catch_warnings(action="ignore"):  # about R classes that need no converter
                tables[name] = split(rdata.read_rda(path)[path.stem])
    digits = load_digits(return_X_y=True, as_frame=True)
    tables["WDBC"] = load_breast_cancer(return_X_y=True, as_frame=True)
    tables["Iris"] = load_iris(return_X_y=True, as_frame=True)
    tables["Digits"] = digits[0][:500], digits[1][:500]
    return {
        name: (
            X.astype(float).rename(columns=str),
            np.unique(np.asarray(y), return_inverse=True)[1],
        )
        for name, (X, y) in tables.items()
    }

import numpy as np
import pandas as pd
import pytest

from driftmix import DriftMixture, MajorityClass, PreviousLabel
from driftmix.app.reports.scored_stream import ScoredStream
from driftmix.app.tables.reading import Table


def test_only_labelled_rows_after_the_warm_up_are_scored():
    X = pd.DataFrame(np.random.default_rng(0).normal(size=(600, 2)), columns=["a", "b"])
    y = pd.Series(np.where(X["a"] > 0, "up", "down")).mask(X.index % 6 == 0)
    methods = {kind.title: kind() for kind in [MajorityClass, PreviousLabel]}
    methods["DriftMixture"] = DriftMixture()
    scored = ScoredStream(methods, Table(X, y, np.arange(2, 602), []), delay=0, resumed=False)
    lines = scored.predictions().query("scored")
    assert lines["row"].tolist() == (np.flatnonzero(y.notna())[100:] + 2).tolist()
    errors = scored.errors().dropna()
    assert (errors.index + 2).tolist() == lines["row"].tolist()
    assert errors.tolist() == (lines["DriftMixture"] != lines["label"]).tolist()
    accuracy = scored.accuracy.loc["DriftMixture"]
    assert scored.recall().loc["DriftMixture"].mean() == pytest.approx(
        accuracy["balanced_accuracy"]
    )
    assert scored.verdict().startswith("DriftMixture beats")
    assert "100 in all" in scored.unlabelled_note()

"""The custom stages, on a tiny protocol."""

import joblib
import numpy as np
import pandas as pd
import pytest

from driftmix_study.custom.items import publish_all
from driftmix_study.custom.selection import CustomSelection
from driftmix_study.custom.streams import CustomStreams
from driftmix.drawing.style import Style
from driftmix_study.pipeline.project import read_params, write_results
from driftmix.comparison.runs import run_all
from driftmix_study.selection.replication import trials
from driftmix_study.selection.replication.settings import Settings
from driftmix_study.streams.replication.experiments import Study, run_trials

TREE = {"label": "50%_$x$", "import": "river.tree.HoeffdingTreeClassifier"}
NB = "sklearn.naive_bayes.GaussianNB"


@pytest.fixture(autouse=True)
def own_file(project):
    X = np.random.default_rng(0).normal(size=(500, 2))
    table = pd.DataFrame(X, columns=["a", "b"]).assign(y=np.where(X[:, 0] > 0, "p", "q"))
    table.mask(table == X[3, 1]).to_csv(project / "own.csv", index=False)
    with joblib.parallel_config("sequential"):
        yield


def cached(project):
    return len(list(project.glob(".cache/runs/*")))


def test_only_new_stream_runs_are_computed_and_drawn_apart(project):
    study = Study(read_params("stream_methods"), read_params("stream_protocol") | {"runs": 2}, {})
    write_results("stream_comparison", comparison=run_trials(study.comparison(), "Stored"))
    before = cached(project)
    CustomStreams([TREE]).run(study.protocol)
    assert cached(project) - before == 2 * 7  # the tree and DriftMixture
    runs = CustomStreams([TREE], [{"path": "own.csv"}]).run(study.protocol)
    assert cached(project) - before == 2 * 7 + 7
    means = runs.pivot_table("accuracy", "stream", "method")
    assert means.shape == (8, 7) and means.notna().all(axis=None)
    assert means.loc["own", "DriftMixture"] > 0.9

    assert len(list(publish_all(Style().apply(), runs, runs[:0], runs[:0]))) == 3
    assert r"50\%\_\$x\$" in (project / "figures/partial/custom/stream_ranks.tex").read_text()
    assert {path.name for path in (project / "figures").iterdir()} == {"custom", "partial"}


def test_a_method_joins_the_simulation_and_leaves_with_its_entry(project):
    design = read_params("selection_design")
    design["factors"] |= {"n_features": [4], "n_classes": [2], "distance": ["VD"]}
    settings, protocol = Settings(**design), trials.Protocol(1, 2, 0.75, 200, "VVV")
    write_results(
        "selection_simulation", runs=run_all(trials.simulate, settings.tasks(protocol), "")
    )
    runs = CustomSelection([NB]).simulate(settings, protocol)
    means = runs.groupby("method")["accuracy"].mean()
    assert means["GaussianNB"] == pytest.approx(means["True variables"], abs=0.03)
    list(publish_all(Style().apply(), runs[:0], runs, runs[:0]))
    assert "simulation_ranks.png" in (project / "figures/custom/README.md").read_text()
    list(publish_all(Style(), runs[:0], runs[:0], runs[:0]))
    assert [path.name for path in (project / "figures/custom").iterdir()] == ["README.md"]


def test_a_file_with_gaps_meets_every_method(project):
    stored = {"table": "WDBC", "method": "HeadlongDA", "repeat": 0, "fold": 0, "accuracy": 1.0}
    write_results("selection_contest", folds=pd.DataFrame([stored | {"kind": "none"}]))
    folds = CustomSelection([NB], [{"path": "own.csv", "target": "y"}]).cross_validate(1)
    means = folds.pivot_table("accuracy", "method", "table")
    assert means["own"].min() > 0.9 and len(means) == 6
    assert means["WDBC"].dropna().index.tolist() == ["GaussianNB", "HeadlongDA"]

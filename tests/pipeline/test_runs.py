import joblib
import pandas as pd
import pytest

import driftmix.pipeline.runs
import driftmix.sources
from driftmix import GMMVRD
from driftmix.pipeline.runs import Task, run_all
from driftmix.streams.study.trials import Protocol, evaluate


@pytest.fixture
def counted(project):
    """An experiment that records its calls and fails on a negative number."""
    calls = []

    def square(value, model=None):
        calls.append(value)
        if value < 0:
            raise RuntimeError("interrupted")
        return pd.DataFrame({"square": [value**2]})

    def run(*values, model=None):
        return run_all(square, [Task({"value": v}, (v, model)) for v in values], "Squares")

    with joblib.parallel_config("sequential"):
        yield run, calls


def test_an_interrupted_stage_resumes(counted):
    run, calls = counted
    with pytest.raises(RuntimeError):
        run(1, 2, -1, 3)
    assert run(3, 2, 1).to_dict("list") == {"square": [9, 4, 1], "value": [3, 2, 1]}
    assert calls == [1, 2, -1, 3]


def test_pins_parameters_and_code_are_part_of_the_key(counted, project, monkeypatch):
    run, calls = counted
    run(1, model=GMMVRD())
    run(1, model=GMMVRD())
    assert len(calls) == 1
    run(1, model=GMMVRD(60))
    (project / "requirements.txt").write_text("numpy==3\n")
    run(1, model=GMMVRD())
    monkeypatch.setattr(driftmix.pipeline.runs, "source_digest", lambda module: "edited")
    run(1, model=GMMVRD())
    assert len(calls) == 4


def test_workers_give_the_same_results_as_a_plain_call(project):
    arguments = [(GMMVRD(), name, None, Protocol(1, 2, 200, 250)) for name in ["V5", "SEA"]]
    parallel = run_all(evaluate, [Task({}, a) for a in arguments], "Trials")
    assert parallel["accuracy"].tolist() == [x for a in arguments for x in evaluate(*a)["accuracy"]]


def test_nothing_is_cached_from_code_that_was_edited_after_import(counted, monkeypatch):
    run, calls = counted
    file = driftmix.sources.PACKAGE / "streams/kernels/mixture.py"
    monkeypatch.setitem(driftmix.sources._SOURCES, file, "# what was imported")
    with pytest.raises(RuntimeError, match="restart the kernel"):
        run(1, model=GMMVRD())
    assert not calls

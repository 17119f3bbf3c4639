import joblib
import pandas as pd
import pytest

import driftmix.comparison.runs
import driftmix.core.sources
from driftmix import GMMVRD
from driftmix.comparison.runs import Task, run_all
from driftmix_study.streams.replication.trials import Protocol, evaluate
from tests.core.test_compiling import python

CALLS = []


def square(value, model=None):
    """An experiment that records its calls and fails on a negative number."""
    CALLS.append(value)
    if value < 0:
        raise RuntimeError("interrupted")
    return pd.DataFrame({"square": [value**2]})


@pytest.fixture
def counted(project):
    def run(*values, model=None):
        return run_all(square, [Task({"value": v}, (v, model)) for v in values], "Squares")

    CALLS.clear()
    with joblib.parallel_config("sequential"):
        yield run, CALLS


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
    monkeypatch.setattr(driftmix.comparison.runs, "source_digest", lambda module: "edited")
    run(1, model=GMMVRD())
    assert len(calls) == 4


def test_workers_give_the_same_results_as_a_plain_call(project):
    arguments = [(GMMVRD(), name, None, Protocol(1, 2, 200, 250)) for name in ["V5", "SEA"]]
    parallel = run_all(evaluate, [Task({}, a) for a in arguments], "Trials")
    assert parallel["accuracy"].tolist() == [x for a in arguments for x in evaluate(*a)["accuracy"]]


def test_nothing_is_cached_from_code_that_was_edited_after_import(counted, project, monkeypatch):
    run, calls = counted
    monkeypatch.setattr(driftmix.core.sources, "_STARTED", 0)
    assert run(2, model=GMMVRD())["square"].tolist() == [4]
    assert calls == [2] and not (project / ".cache").exists()


def test_a_function_of_a_notebook_is_keyed_by_its_code_and_its_globals(project):
    def run(helper):
        cell = {"__name__": "__main__", "pd": pd}
        exec(f"def helper(): return {helper}\ndef trial(): return pd.DataFrame([helper()])", cell)
        with joblib.parallel_config("sequential"):
            return run_all(cell["trial"], [Task({}, ())], "Cell").iloc[0, 0]

    assert [run(1), run(2), run(1)] == [1, 2, 1]
    assert len(list(project.glob(".cache/runs/*"))) == 2


def test_editing_a_helper_of_the_users_module_runs_it_again(project):
    (project / "mine.py").write_text(
        "import pandas, helper\ndef trial(): return pandas.DataFrame([helper.VALUE])"
    )
    code = (
        "import joblib, mine; from driftmix.comparison.runs import Task, run_all\n"
        "with joblib.parallel_config('sequential'):\n"
        "    print(run_all(mine.trial, [Task({}, ())], '').iloc[0, 0])"
    )
    for value in ["1", "22"]:
        (project / "helper.py").write_text(f"VALUE = {value}")
        assert python(code) == value

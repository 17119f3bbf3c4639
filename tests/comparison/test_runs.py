import numpy as np
import pytest
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import driftmix.comparison.runs
import driftmix.core.sources
from driftmix import GMMVRD, Runner, compare_tables, seed_for
from tests.core.test_compiling import python

CALLS = []
CONSTANT = """
class Constant(ClassifierMixin, BaseEstimator):
    def fit(self, X, y):
        self.classes_ = np.unique(y)
        return self

    def predict(self, X):
        return np.full(len(X), {})
"""


def square(value, model=None):
    """An experiment that records its calls and fails on a negative number."""
    CALLS.append(value)
    if value < 0:
        raise RuntimeError("interrupted")
    return value**2


@pytest.fixture
def run(tmp_path):
    CALLS.clear()
    runner = Runner(cache=tmp_path, progress=None)
    return lambda *values, model=None: runner.map(square, [(value, model) for value in values])


def notebook(source, **names):
    cell = {"__name__": "__main__", **names}
    exec("import numpy as np\nfrom sklearn.base import BaseEstimator, ClassifierMixin", cell)
    exec(source, cell)
    return cell


def test_a_seed_depends_on_each_part_of_the_identity():
    seeds = [seed_for(1, "a", 0), seed_for(2, "a", 0), seed_for(1, "b", 0), seed_for(1, "a", 1)]
    assert len(set(seeds)) == 4
    assert python("from driftmix import seed_for; print(seed_for(1, 'a', 0))") == str(seeds[0])


def test_interrupted_work_resumes(run):
    with pytest.raises(RuntimeError):
        run(1, 2, -1, 3)
    assert run(3, 2, 1) == [9, 4, 1]
    assert CALLS == [1, 2, -1, 3]


def test_parameters_versions_and_code_are_part_of_the_key(run, monkeypatch):
    run(1, model=GMMVRD())
    run(1, model=GMMVRD())
    assert len(CALLS) == 1
    run(1, model=GMMVRD(60))
    monkeypatch.setattr(driftmix.comparison.runs, "_versions", lambda: {"numpy": "3"})
    run(1, model=GMMVRD())
    monkeypatch.setattr(driftmix.comparison.runs, "source_digest", lambda module: "edited")
    run(1, model=GMMVRD())
    assert len(CALLS) == 4


def test_nothing_is_cached_from_code_that_was_edited_after_import(run, tmp_path, monkeypatch):
    monkeypatch.setattr(driftmix.core.sources, "_STARTED", 0)
    assert run(2, model=GMMVRD()) == [4]
    assert CALLS == [2] and not any(tmp_path.iterdir())


def test_a_function_of_a_notebook_is_keyed_by_its_code_and_its_globals(tmp_path):
    def run(helper):
        cell = notebook(f"def helper(): return {helper}\ndef trial(): return helper()")
        return Runner(cache=tmp_path).map(cell["trial"], [()])[0]

    assert [run(1), run(2), run(1)] == [1, 2, 1]
    assert len(list(tmp_path.iterdir())) == 2


@pytest.mark.parametrize("answers", [("0", "1"), ("ANSWER", "ANSWER")], ids=["code", "global"])
def test_a_notebooks_class_inside_a_pipeline_is_keyed_by_what_it_does(tmp_path, answers):
    table = {"table": (np.arange(40.0)[:, None], np.repeat([0, 1], [30, 10]))}
    for value, answer in enumerate(answers):
        kind = notebook(CONSTANT.format(answer), ANSWER=value)["Constant"]
        for _ in range(2):
            methods = {"mine": make_pipeline(StandardScaler(), kind())}
            result = compare_tables(methods, table, cache=tmp_path)
            assert result.scores["accuracy"].item() == [0.75, 0.25][value]
            assert len(list(tmp_path.iterdir())) == value + 1


def test_other_data_under_the_same_name_are_run_again(tmp_path):
    methods = {"mine": notebook(CONSTANT.format(0))["Constant"]()}
    for zeros in [30, 10]:
        table = (np.arange(40.0)[:, None], np.repeat([0, 1], [zeros, 40 - zeros]))
        result = compare_tables(methods, {"table": table}, cache=tmp_path)
        assert result.scores["accuracy"].item() == zeros / 40


def test_editing_a_helper_of_the_users_module_runs_it_again(tmp_path):
    (tmp_path / "mine.py").write_text("import helper\ndef trial(): return helper.VALUE")
    code = "import mine, driftmix; print(*driftmix.Runner(cache='runs').map(mine.trial, [()]))"
    for value in ["1", "22"]:
        (tmp_path / "helper.py").write_text(f"VALUE = {value}")
        assert python(code, cwd=tmp_path) == value

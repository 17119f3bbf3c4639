import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

from driftmix.reports.entries import parse_files, parse_methods
from driftmix.reports.preparing import standardised

NB = "sklearn.naive_bayes.GaussianNB"


def test_an_entry_is_a_path_a_mapping_or_its_yaml():
    entries = [
        NB,
        {"import": NB, "label": "a"},
        f"{{label: b, import: {NB}, arguments: {{var_smoothing: 1e-3}}}}",
    ]
    methods = parse_methods(entries, [])
    assert list(methods) == ["GaussianNB", "a", "b"]
    assert methods["b"].build().var_smoothing == 0.001


@pytest.mark.parametrize(
    ("entry", "message"),
    [
        ("sklearn.naive_bayes.Gausian", "Cannot import"),
        ({"import": NB, "argumnts": {}}, "may have only"),
        ({"import": NB, "arguments": {"prior": 1}}, "cannot be built"),
        ("sklearn.preprocessing.StandardScaler", "no classifier"),
        ("sklearn.linear_model.Ridge", "no classifier"),
        ({"import": NB, "label": "Dynse"}, "in use"),
    ],
)
def test_a_bad_entry_names_its_cause(entry, message):
    with pytest.raises(ValueError, match=message):
        parse_methods([entry], ["Dynse"])


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(FileNotFoundError, match=r"gone\.csv"):
        parse_files([{"path": "gone.csv"}], tmp_path, [])


def test_scaling_a_stream_never_looks_ahead():
    X = pd.DataFrame(np.random.default_rng(0).normal(1000, 50, (300, 3)))
    X.iloc[::7, 0], X.iloc[:150, 1], X.iloc[:120, 2] = np.nan, 3.0, np.nan
    whole = standardised(X, 100)
    for n in [50, 130, 152]:
        assert_frame_equal(standardised(X[:n], 100), whole[:n])
    assert whole.notna().all(axis=None)
    assert whole[0].std() == pytest.approx(1, abs=0.2)


def test_a_module_beside_the_parameters_is_found_from_the_notebooks(project, monkeypatch):
    (project / "beside.py").write_text("from sklearn.naive_bayes import GaussianNB as Mine\n")
    (project / "notebooks").mkdir()
    monkeypatch.chdir("notebooks")
    assert list(parse_methods(["beside.Mine"], [])) == ["Mine"]

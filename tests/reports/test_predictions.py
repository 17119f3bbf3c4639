import json
import pickle
from pathlib import Path
from zipfile import ZipFile

import numpy as np
import pandas as pd
import pytest

from driftmix import GMMVRD, ContaminatedDA, DriftMonitor, HeadlongDA, load, save
from driftmix.app.cli import main
from driftmix.app.reports.predictions import as_file, predict_unlabelled, typicality_note
from driftmix.app.tables.reading import read_with_notes

VERSION_1 = Path(__file__).parents[1] / "saving/version_1"


@pytest.fixture(scope="module")
def samples():
    rng, y = np.random.default_rng(0), np.arange(120) % 2
    X = rng.normal(size=(120, 1)) + 0.2 * rng.normal(size=(120, 6)) + 5
    X[:, 0] += y
    table = pd.DataFrame(X.round(3), columns=list("abcdef"))
    table.insert(0, "jar", [f"{k:03}" for k in range(120)])
    return table.assign(site=rng.choice(["n", "s", "w"], 120), kind=np.array(["elm", "=oak"])[y])


@pytest.fixture(scope="module")
def fitted(samples, tmp_path_factory):
    file = tmp_path_factory.mktemp("training") / "old.csv"
    samples.to_csv(file, sep=";", decimal=",", index=False)
    table = read_with_notes(file)
    model = HeadlongDA().fit(table.X, table.y)
    return model, table.X


@pytest.fixture(autouse=True)
def folder(fitted, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("model.driftmix").write_bytes(as_file(fitted[0], pd.Series(name="jar")))


def predict(table, *options, model="model.driftmix", **written):
    table.to_csv("new.csv", index=False, **written)
    main(["predict", str(model), "new.csv", "--out", "out.csv", "--overwrite", *options])
    return pd.read_csv("out.csv", dtype=str, keep_default_na=False)


def probabilities(lines):
    return lines.filter(regex="^p_").astype(float).to_numpy()


@pytest.mark.parametrize("n_rows", [1, 2, 120])
@pytest.mark.parametrize("labels", [{}, {"kind": "?"}, {"kind": 0.5, "remark": "fine"}])
def test_columns_are_matched_by_name(samples, fitted, n_rows, labels):
    new = samples.drop(columns="kind").assign(**labels).iloc[:n_rows, ::-1]
    lines, (model, X) = predict(new), fitted
    assert lines["jar"].tolist() == new["jar"].tolist()
    assert lines["prediction"].str.lstrip("'").tolist() == model.predict(X[:n_rows]).tolist()
    assert probabilities(lines) == pytest.approx(model.predict_proba(X[:n_rows]), abs=1e-5)


def test_a_lone_row_gets_the_decimal_mark_of_the_training_file(samples, fitted):
    row = samples[:1].assign(**dict.fromkeys("abcdef", 5.125))
    expected = fitted[0].predict_proba(fitted[1][:1].assign(**dict.fromkeys("abcdef", 5.125)))
    assert probabilities(predict(row, sep="\t", decimal=",")) == pytest.approx(expected, abs=1e-5)


def test_a_model_fitted_in_python_is_saved_with_a_coding_that_it_does_not_hold(samples, fitted):
    X = fitted[1][list("abc")]
    model = GMMVRD(random_state=0).fit(X, samples["kind"])
    assert b"decimal" not in pickle.dumps(model)
    save(model, "first.driftmix")
    save(load("first.driftmix"), "again.driftmix")
    row = X[:1].assign(**dict.fromkeys("abc", 5.125))
    lines = predict(row, model="again.driftmix", sep="\t", decimal=",")
    assert probabilities(lines) == pytest.approx(model.predict_proba(row), abs=1e-5)


def test_every_row_has_a_line_that_says_what_is_suspect(samples):
    new = samples[:8].astype(object).assign(jar=["007", "=A1", "NA", "a", "b", "c", "d", "Total"])
    new.loc[1, "c"], new.loc[2, "site"], new.loc[3, "d"], new.loc[4, "e"] = 60, "x", "<LOD", None
    new.loc[5, list("abcdef")] = [3.5, 6.5] * 3
    new.loc[6, [*"abcdef", "site", "kind"]] = None
    new.loc[7, "f"] = 1e300
    lines = predict(new)
    assert lines.loc[7, "unknown_values"] == "f: 1e+300"
    assert lines["jar"].tolist() == ["007", "'=A1", "NA", "a", "b", "c", "d", "Total"]
    assert lines["row"].astype(int).tolist() == list(range(2, 10))
    assert lines.loc[[0, 1], "suspect"].tolist() == ["", "unlike any class; bad cell"]
    assert lines.loc[1, "bad_cells"] == "c" and "bad row" in lines.loc[5, "suspect"]
    assert lines.loc[2:4, "missing_cells"].tolist() == ["site", "d", "e"]
    assert lines.loc[2:4, "unknown_values"].tolist() == ["site: x", "d: <LOD", ""]
    assert lines.index[lines["prediction"] == ""].tolist() == [6]


def test_the_identifier_may_be_absent_or_another(samples):
    assert list(predict(samples[:2].drop(columns="jar")))[:2] == ["row", "prediction"]
    assert predict(samples[:2].assign(lot=[7, 7]), "--id", "lot")["lot"].tolist() == ["7", "7"]


def test_the_selected_model_needs_only_its_own_columns(samples, fitted):
    model, X = fitted
    Path("selected.driftmix").write_bytes(as_file(model.selected_model_, samples["jar"]))
    lines = predict(samples[["jar", *model.selected_]], model="selected.driftmix")
    assert probabilities(lines) == pytest.approx(model.selected_model_.predict_proba(X), abs=1e-5)


@pytest.mark.parametrize("file", sorted(VERSION_1.glob("*.driftmix")), ids=lambda file: file.stem)
def test_a_model_of_version_1_predicts(file):
    rows = pd.read_parquet(VERSION_1 / "rows.parquet")[:6]
    rows.iloc[5, :5] = [1, 1, np.nan, 1, 1]
    lines = predict(rows.iloc[:, ::-1], model=file)
    expected = load(file).predict_proba(rows[:5].drop(columns="y"))
    assert probabilities(lines[:5]) == pytest.approx(expected, abs=1e-5)
    assert "typicality" not in lines and lines["missing_cells"][5] == "c"
    assert (lines["prediction"][5] == "") == ("not predicted" in lines["suspect"][5])


@pytest.mark.parametrize("variables", [["site=w"], ["site=n", "site=s", "site=w"]])
def test_categories_are_known_by_their_variables_if_no_levels_were_saved(
    samples, fitted, variables
):
    X = fitted[1][["a", *variables]].copy()
    X.attrs = {}
    save(model := GMMVRD(random_state=0).fit(X, samples["kind"]), "bare.driftmix")
    for rows in [slice(None), slice(0, 1), slice(1, 2)]:
        lines = predict(samples[rows], model="bare.driftmix")
        assert probabilities(lines) == pytest.approx(model.predict_proba(X[rows]), abs=1e-5)
        assert lines["jar"].tolist() == samples["jar"][rows].tolist()


def test_a_model_without_names_takes_the_columns_in_order(samples):
    X = samples[list("abc")].to_numpy()
    save(model := GMMVRD(random_state=0).fit(X, samples["kind"]), "array.driftmix")
    for columns in [list("abc"), ["jar", *"abc", "kind"]]:
        lines = predict(samples[columns], model="array.driftmix")
        assert probabilities(lines) == pytest.approx(model.predict_proba(X), abs=1e-5)
    with pytest.raises(SystemExit, match="exactly 3 columns"):
        predict(samples[list("abcd")], model="array.driftmix")


def test_errors_name_their_cause_and_write_nothing(samples):
    with pytest.raises(SystemExit, match="lacks 'b'"):
        predict(samples.drop(columns="b"))
    save(DriftMonitor().fit(samples[["a"]]), "monitor.driftmix")
    with pytest.raises(SystemExit, match="predicts no classes"):
        predict(samples, model="monitor.driftmix")
    assert not Path("out.csv").exists()


def test_no_file_is_replaced_unasked_and_the_input_never(samples):
    predict(samples)
    Path("link.csv").symlink_to("new.csv")
    before = {path: path.read_bytes() for path in Path().iterdir()}
    with pytest.raises(SystemExit, match="--overwrite"):
        main(["predict", "model.driftmix", "new.csv", "--out", "out.csv"])
    for out in ["new.csv", "link.csv", "model.driftmix"]:
        with pytest.raises(SystemExit, match="is the input"):
            main(["predict", "model.driftmix", "new.csv", "--out", out, "--overwrite"])
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


@pytest.mark.parametrize("damage", [{"decimal": "]"}, {"id": 3}, {"times": {"t": "x"}}])
def test_a_damaged_coding_is_refused(damage):
    with ZipFile("model.driftmix") as whole, ZipFile("damaged.driftmix", "w") as damaged:
        content = json.loads(whole.read("model.json"))
        content["coding"] |= damage
        for name in whole.namelist():
            damaged.writestr(name, json.dumps(content) if ".json" in name else whole.read(name))
    with pytest.raises(ValueError, match="damaged"):
        load("damaged.driftmix")


@pytest.mark.parametrize("kind", ["whole", "selected", "contaminated"])
def test_a_row_of_no_known_class_is_marked(samples, fitted, kind, capsys):
    model, X = fitted
    if kind == "contaminated":
        model = ContaminatedDA().fit(X := X[list("abc")], samples["kind"])
    save(model := model.selected_model_ if kind == "selected" else model, "own.driftmix")
    lines = predict(pd.concat([samples, samples[:1].assign(a=12)]), model="own.driftmix")
    p = lines["typicality"].astype(float)
    assert p[:-1].tolist() == pytest.approx(model.typicality(X), abs=1e-5)
    assert lines["suspect"].str.contains("unlike any class").equals(p <= 0.05)
    assert p[120] < 0.01 and f"smallest p is about {p[120]:.2g}" in capsys.readouterr().err


def test_too_few_rows_for_the_mark_are_told(samples):
    assert "can ever" in typicality_note(
        HeadlongDA().fit(samples[["a"]][:18], samples["kind"][:18])
    )


def test_rows_without_a_label_are_predicted(samples, fitted):
    samples.assign(kind=samples["kind"].drop([3, 119])).to_csv("some.csv", index=False)
    model, X = fitted
    lines = predict_unlabelled(model, Path("some.csv"), read_with_notes("some.csv").left_out, {})
    assert lines["jar"].tolist() == ["003", "119"]
    assert probabilities(lines) == pytest.approx(model.predict_proba(X.loc[[3, 119]]))

import numpy as np
import pandas as pd
import pytest

from driftmix import DriftMixture, read_chunks, read_table, save
from driftmix.app.cli import main
from driftmix.app.tables import blocks
from driftmix.app.tables.reading import read_with_notes

pytestmark = pytest.mark.filterwarnings("ignore::driftmix.app.tables.reading.TableWarning")
RNG = np.random.default_rng(0)
CLEAN = pd.DataFrame(RNG.normal(size=(200, 2)).round(2), columns=["a", "b"])
CLEAN["y"] = RNG.integers(2, size=200)
FOURTH = CLEAN.index % 4 == 1


def coded(code, rows=FOURTH):
    return CLEAN.assign(b=CLEAN["b"].mask(rows, code))


@pytest.mark.parametrize("code", [-999, 65535, 9.9e37])
@pytest.mark.parametrize("suffix", [".csv", ".xlsx", ".parquet"])
def test_a_code_is_a_gap_and_is_told(saved, code, suffix):
    path = saved(coded(code), "t" + suffix)
    table = read_with_notes(path)
    pd.testing.assert_frame_equal(table.X, coded(np.nan)[["a", "b"]])
    assert f"{code:g} in 'b'" in " ".join(table.notes)
    assert read_table(path, keep=["b"])[0]["b"][1] == code


def test_named_codes_spare_identifiers_and_true_classes(saved):
    frame = coded(0).astype(object).assign(id=range(200))[["id", "a", "b", "y"]]
    frame.loc[0, "a"] = "n.d."
    frame.loc[2, "y"] = 7
    table = read_with_notes(saved(frame), missing=[0, "n.d.", "7"])
    assert table.X["b"].isna().sum() == (frame["b"] == 0).sum() and np.isnan(table.X["a"][0])
    assert set(table.y) == {0, 1} and len(table.y) == 199 and table.identifiers["id"][0] == "0"


def test_named_codes_in_an_arff_file(saved):
    head = "@relation r\n@attribute a numeric\n@attribute y {p,q}\n@data\n"
    X, _ = read_table(saved(head + "1.5,p\nERR,q\n-1,q\n", "t.arff"), missing=["ERR", -1])
    np.testing.assert_array_equal(X["a"], [1.5, np.nan, np.nan])


def test_a_code_is_no_class_and_a_dead_sensor_follows_the_others(saved):
    X, y = read_table(saved(coded(-999).assign(a=-999, y=CLEAN["y"].mask(CLEAN.index < 5, -999))))
    assert set(y) == {0, 1} and len(y) == 195 and X["a"].isna().all()


def test_a_later_file_of_one_row_gets_the_codes(saved):
    earlier = coded(-999.9).astype({"b": "float32"})
    X, _ = read_table(saved(earlier, "t.parquet"), missing="ERR")
    assert read_table(saved("a,b\nERR,-999.9\n"), like=X)[0].isna().all(axis=None)
    assert read_table(saved("a,b\n65535,1\n"), like=X)[0]["a"].isna().all()
    kept, _ = read_table(saved(coded(-999)), keep="b")
    assert read_table(saved(coded(-999)), like=kept)[0]["b"][1] == -999


@pytest.mark.parametrize("code", [-999, -200])
def test_a_code_past_the_surveyed_rows_is_found_in_chunks_too(saved, monkeypatch, code):
    monkeypatch.setattr(blocks, "GROUP_CELLS", 120)
    monkeypatch.setattr("driftmix.app.tables.survey.MAX_KEPT_LEVELS", 10)
    path = saved(coded(code, CLEAN.index.isin([100, 150, 151])))
    whole = read_table(path)[0]
    assert whole["b"].isna().sum() == 3
    pd.testing.assert_frame_equal(pd.concat(X for X, _ in read_chunks(path, chunk_size=7)), whole)


def test_a_saved_model_reads_new_files_with_its_codes(saved, tmp_path, capsys):
    model, out = tmp_path / "m.driftmix", tmp_path / "out.csv"
    save(DriftMixture(random_state=0).fit(*read_table(saved(coded(-200)))), model)
    new = saved("a,b\n0.5,-200\n-4e5,1\n")
    main(["predict", str(model), str(new), "--out", str(out), "--missing", "-4e5"])
    lines = pd.read_csv(out)
    assert lines["missing_cells"].tolist() == ["b", "a"] and lines["unknown_values"].isna().all()
    assert "-200 in 'b'" in capsys.readouterr().err

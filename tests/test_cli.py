import re

import numpy as np
import pandas as pd
import pytest

from driftmix import make_changing_stream
from driftmix.cli import main
from driftmix.core.sources import PACKAGE

NAMES, LABELS = ["<b>", r"50%_$x\y$", "=A1", "_d", "e"], np.array(["=SUM(A1)", "<i>"])


@pytest.fixture(autouse=True)
def file(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    X, y, _ = make_changing_stream("rotation", 0, n_concepts=2, concept_size=250)
    X[:, 2] += 3 * y
    X[100, 4], X[300] = np.nan, 40
    table = pd.DataFrame(X, columns=NAMES).assign(kind=LABELS[y])
    table.loc[5, "kind"] = ""
    table.to_csv("my data.csv", sep=";", decimal=",")


def check_report(folder):
    page = (folder / "report.html").read_text(encoding="utf-8")
    assert "<b>" not in page and "<i>" not in page
    assert (
        "Set aside as identifiers" in page and "missing label" in page and "Missing cells" in page
    )
    assert all(source.startswith("data:") for source in re.findall(r'(?:src|href)="(.{9})', page))
    assert not any(re.search(r"(^|,)=", path.read_text(), re.M) for path in folder.glob("*.csv"))
    predictions = pd.read_csv(folder / "predictions.csv")
    assert predictions["row"].tolist() == [row for row in range(2, 502) if row != 7]
    scored = predictions[predictions.get("scored", predictions["row"] > 0)]
    accuracy = pd.read_csv(folder / "accuracy.csv", index_col="method")["accuracy"]
    for method, value in accuracy.items():
        assert (scored[method] == scored["label"]).mean() == pytest.approx(value, abs=1e-5)
    return accuracy


def test_stream_writes_a_report_and_never_overwrites_unasked(tmp_path):
    main(["stream", "my data.csv", "--method", "river.naive_bayes.GaussianNB"])
    folder = tmp_path / "my data_stream"
    assert len(check_report(folder)) == 8
    assert {"stream_report.ipynb", "drifts.pdf"} <= {path.name for path in folder.iterdir()}
    assert str(PACKAGE.parents[1]) not in (folder / "stream_report.ipynb").read_text()
    before = {path: path.read_bytes() for path in folder.iterdir()}
    with pytest.raises(SystemExit, match="--overwrite"):
        main(["stream", "--out", str(folder)])
    assert {path: path.read_bytes() for path in folder.iterdir()} == before


def test_select_writes_a_report(tmp_path):
    (tmp_path / "out").mkdir()
    (tmp_path / "out/mine.txt").write_text("kept")
    entry = "{label: $k$, import: sklearn.neighbors.KNeighborsClassifier}"
    main(
        [
            "select",
            "my data.csv",
            "--target",
            "Kind",
            "--method",
            entry,
            "--out",
            "out",
            "--overwrite",
        ]
    )
    assert check_report(tmp_path / "out")["HeadlongDA"] > 0.85
    assert pd.read_csv("out/path.csv")["variable"][0] == "'=A1"
    assert 302 in pd.read_csv("out/suspect_rows.csv")["row"].tolist()
    assert (tmp_path / "out/mine.txt").read_text() == "kept"


def test_replicates_of_noise_do_not_score_as_signal(tmp_path):
    rng, sample = np.random.default_rng(0), np.repeat(np.arange(30), 4)
    X = rng.normal(size=(30, 40))[sample] + 0.1 * rng.normal(size=(120, 40))
    table = pd.DataFrame(X.round(4)).add_prefix("w").assign(kind=np.where(sample % 2, "oak", "elm"))
    table.insert(0, "jar", [f"S{i}" for i in sample])
    table.to_csv("t.csv", index=False)
    main(["select", str(tmp_path / "t.csv"), "--out", str(tmp_path / "t_select")])
    assert str(tmp_path) not in (tmp_path / "t_select/select_report.ipynb").read_text()
    assert pd.read_csv("t_select/accuracy.csv")["accuracy"].max() < 0.75


def test_a_failure_names_its_cause_and_leaves_nothing(tmp_path):
    with pytest.raises(SystemExit, match="looks continuous"):
        main(["select", "my data.csv", "--target", "e"])
    assert [path.name for path in tmp_path.iterdir()] == ["my data.csv"]

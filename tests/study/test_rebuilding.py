"""`make reproduce` on a toy pipeline whose committed results match its lock."""

import shutil
import subprocess
from pathlib import Path

import pytest

from driftmix_study.pipeline.rebuilding import dvc, rebuild

PIPELINE = """
stages:
  runs:
    cmd: echo runs >> log && cut -d ' ' -f 2 params.yaml > runs.txt
    params: [size]
    outs: [runs.txt: {cache: false, persist: true}]
  table:
    cmd: echo table >> log && sh table.sh
    deps: [runs.txt]
    outs: [figures/streams: {cache: false, persist: true}]
"""
TABLE = """
test -e interrupted && exit 1
mkdir -p figures/streams
test -e data/raw || (echo size; cat runs.txt) > figures/streams/table.csv
"""


def ran():
    log = Path("log")
    stages = log.read_text().split()
    log.write_text("")
    return stages


@pytest.fixture
def download(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("DRIFTMIX_CACHE", raising=False)
    Path(".dvc").mkdir()
    Path(".dvc/config").write_text("[core]\nno_scm = true\nanalytics = false\ncheck_update = false")
    Path("dvc.yaml").write_text(PIPELINE)
    Path("table.sh").write_text(TABLE)
    Path("params.yaml").write_text("size: 1\n")
    assert dvc(["repro"]) == 0 and ran()
    shutil.rmtree(".dvc/tmp")


def test_it_computes_all_once_and_resumes(download, capsys):
    lock = Path("dvc.lock").read_text()
    Path("interrupted").touch()
    assert rebuild() != 0 and ran() == ["runs", "table"]
    Path("interrupted").unlink()
    for stages in [["table"], []]:
        assert rebuild() == 0 and ran() == stages
        assert capsys.readouterr().out.endswith("agree with the committed ones: 1 identical.\n")
    assert Path("dvc.lock").read_text() == lock


@pytest.mark.parametrize("git", [False, True])
def test_changed_parameters_are_named_beside_the_differences(download, capsys, git):
    author = "-c user.name=A -c user.email=a@example.org -c commit.gpgsign=false"
    for command in ["init -q", "add .", f"{author} commit -qm Results"] if git else []:
        subprocess.run(["git", *command.split()], check=True)
    Path("params.yaml").write_text("size: 2\n")
    for _ in range(2):
        assert rebuild() == 0
        said = capsys.readouterr().out
        assert "size is 2 on line 2, not 1" in said and "you have changed size." in said
    assert dvc(["status", "--quiet"]) == 0


def test_results_that_arrive_from_elsewhere_are_computed_here(download):
    rebuild()
    Path("params.yaml").write_text("size: 2\n")
    assert dvc(["repro"]) == 0 and ran()  # as a pull would, this leaves no record
    assert rebuild() == 0 and ran() == ["runs", "table"]


def test_a_table_that_lacks_its_data_does_not_count_as_reproduced(download, capsys):
    Path("data/raw/streams").mkdir(parents=True)
    Path("data/raw/streams/status.csv").write_text("file,available\nelec.csv,False\n")
    assert rebuild() == 0
    said = capsys.readouterr().out
    assert "missing: elec.csv" in said and said.endswith("committed ones: 1 not rebuilt.\n")

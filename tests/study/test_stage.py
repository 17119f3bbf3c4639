import sys

import nbformat
import pytest
from nbformat.v4 import new_code_cell, new_notebook

from driftmix_study.pipeline.separate_folder import overlay
from driftmix_study.pipeline.stage import run_stage


def write_notebook(project, parameter):
    cells = [
        new_code_cell(f"{parameter} = None", metadata={"tags": ["parameters"]}),
        new_code_cell(f"import sys; open('out', 'w').write(f'{{{parameter}}} {{sys.executable}}')"),
    ]
    kernel = {"name": "someone-elses", "language": "python", "display_name": "Other"}
    (project / "notebooks").mkdir()
    notebook = new_notebook(cells=cells, metadata={"kernelspec": kernel})
    nbformat.write(notebook, project / "notebooks/toy.ipynb")
    (project / "params.yaml").write_text("size: 5\n")


def test_a_stage_uses_this_interpreter_and_the_parameters(project):
    write_notebook(project, "size")
    run_stage("toy")
    assert (project / "out").read_text() == f"5 {sys.executable}"


def test_a_misspelt_section_fails_before_computing(project):
    write_notebook(project, "sise")
    with pytest.raises(KeyError, match="sise"):
        run_stage("toy")
    assert not (project / "out").exists()


def test_the_preview_changes_only_known_parameters():
    assert overlay({"a": {"b": 1, "c": 2}}, {"a": {"b": 3}}) == {"a": {"b": 3, "c": 2}}
    with pytest.raises(KeyError, match="'d'"):
        overlay({"a": {"b": 1}}, {"a": {"d": 3}})

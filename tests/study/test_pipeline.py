"""The pipeline's definition agrees with the code, the notebooks and the index of figures."""

import re

import nbformat
import papermill
import pytest

from driftmix_study.pipeline.project import read_yaml
from driftmix.core.sources import PACKAGE, modules_behind
from tests.conftest import CHECKOUT

STAGES = read_yaml(CHECKOUT / "dvc.yaml")["stages"]
SUBJECTS = ["streams", "selection"]
NOTEBOOKS = {path.stem: path for path in (CHECKOUT / "notebooks").glob("*.ipynb")}


def imported_files(source):
    modules = modules_behind(*re.findall(r"^\s*(?:from|import) (driftmix\.[\w.]+)", source, re.M))
    return {PACKAGE.parent / f"{module.replace('.', '/')}.py" for module in modules}


def code_of(notebook):
    cells = nbformat.read(notebook, 4).cells
    return "\n".join(cell.source for cell in cells if cell.cell_type == "code")


@pytest.mark.parametrize("name", STAGES)
def test_a_stage_depends_on_exactly_the_code_that_it_uses(name):
    used = imported_files(code_of(NOTEBOOKS[name]) + "\nimport driftmix_study.pipeline.stage")
    deps = [CHECKOUT / dep for dep in STAGES[name]["deps"]]
    listed = {file for dep in deps for file in [dep, *dep.rglob("*")] if file.suffix == ".py"}
    assert {file for file in listed if file.name != "__init__.py"} == used
    assert {NOTEBOOKS[name], CHECKOUT / "requirements.txt"} <= set(deps)


@pytest.mark.parametrize("name", STAGES)
def test_a_stage_tracks_the_parameters_of_its_notebook(name):
    assert set(papermill.inspect_notebook(NOTEBOOKS[name])) == set(STAGES[name].get("params", []))


def test_other_peoples_files_stay_out_of_what_dvc_pushes():
    assert all(
        flags == {"cache": False} for out in STAGES["fetch"]["outs"] for flags in out.values()
    )


def test_every_section_of_the_parameters_is_used():
    used = {section for stage in STAGES.values() for section in stage.get("params", [])}
    assert used == set(read_yaml(CHECKOUT / "params.yaml"))


def test_imports_name_modules_in_full():
    """`driftmix.core.sources` finds dependencies only in this form."""
    sources = [path.read_text(encoding="utf-8") for path in PACKAGE.rglob("*.py")]
    for source in sources + [code_of(NOTEBOOKS[name]) for name in STAGES]:
        assert not re.search(r"^\s*(from \.|from driftmix import|import driftmix$)", source, re.M)
        assert all(file.exists() for file in imported_files(source))


@pytest.mark.parametrize("name", NOTEBOOKS)
def test_notebooks_are_stored_without_outputs(name):
    assert not any(cell.get("outputs") for cell in nbformat.read(NOTEBOOKS[name], 4).cells)


def test_the_index_lists_every_item_under_the_stage_that_writes_it():
    index = (CHECKOUT / "figures/README.md").read_text(encoding="utf-8")
    listed = set()
    for section in index.split("\n## ")[1:]:
        stage = re.search(r"[Ss]tage `(\w+)`", section)[1]
        for item in re.findall(r"\]\((\w+/(\w+))\.(?:png|md)\)", section):
            assert f'"{item[1]}"' in code_of(NOTEBOOKS[stage])
            listed.add(item[0])
    files = [path for path in CHECKOUT.glob("figures/*/*.*") if path.parent.name in SUBJECTS]
    assert listed == {f"{path.parent.name}/{path.stem}" for path in files}


def test_the_committed_findings_are_complete():
    """A claim whose rule asks for a column that does not exist would show as not tested."""
    for page in CHECKOUT.glob("analysis/*.md"):
        assert not re.search("not tested|PARTIAL", page.read_text(encoding="utf-8")), page.name

import os
import shutil
import signal
from pathlib import Path

import nbformat
import pytest
from hypothesis import settings

from driftmix_study.pipeline.datasets import fetch

settings.register_profile("quick", max_examples=25, deadline=None, derandomize=True, database=None)
settings.load_profile("quick")
signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job starts out ignoring it

CHECKOUT = Path(__file__).parents[1]


def run_cells(name):
    """Run a notebook in this process, which is quicker than in its own, and return its names."""
    names = {"__name__": "__main__"}
    for cell in nbformat.read(CHECKOUT / f"notebooks/{name}.ipynb", 4).cells:
        if cell.cell_type == "code":
            exec(cell.source, names)
    return names


@pytest.fixture
def project(tmp_path, monkeypatch):
    """An empty compendium as the working directory."""
    for name in ["dvc.yaml", "params.yaml", "requirements.txt"]:
        shutil.copy(CHECKOUT / name, tmp_path)
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.fixture
def fetched(project):
    """The same with the published data, for tests that are skipped without them."""
    if not os.environ.get("DRIFTMIX_DATA"):
        pytest.skip("DRIFTMIX_DATA does not name a folder with the published data")
    if not fetch()["available"].all():
        pytest.skip("DRIFTMIX_DATA lacks some of the published data")
    return project

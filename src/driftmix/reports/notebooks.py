"""Finding the compendium's notebooks, and running one."""

import os
import sys
from pathlib import Path
from typing import Any

import papermill

from driftmix.core.sources import PACKAGE

# A wheel carries the compendium's files. Otherwise the package lies in a checkout.
COMPENDIUM = PACKAGE / "compendium" if (PACKAGE / "compendium").exists() else PACKAGE.parents[1]

NotebookError = papermill.PapermillExecutionError


def execute(notebook: Path, executed: Path | None, parameters: dict[str, Any], cwd: Path) -> Any:
    """Run a notebook in this interpreter, with what it prints going to the terminal."""
    os.environ["JUPYTER_PREFER_ENV_PATH"] = "1"  # this interpreter, not a user-level kernel
    return papermill.execute_notebook(
        notebook,
        executed,
        parameters=parameters,
        kernel_name="python3",
        cwd=cwd,
        progress_bar=False,
        request_save_on_cell_execute=False,
        stdout_file=sys.stdout,
        stderr_file=sys.stderr,
        extra_arguments=["--log-level=CRITICAL"],
    )

"""Runs one notebook as a stage: `python -m driftmix.pipeline.stage NAME`.

Each name in the notebook's parameters cell gets the section of that name in `params.yaml`.
"""

import os
import sys
from pathlib import Path
from typing import Any

from driftmix.pipeline.project import read_params, root

# papermill would load this optional checker of web addresses, which takes two seconds a stage.
sys.modules.setdefault("rfc3987_syntax", None)  # type: ignore[arg-type]
import papermill  # noqa: E402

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


def run_stage(name: str) -> None:
    notebook = root() / "notebooks" / f"{name}.ipynb"
    executed = root() / "analysis/notebooks" / notebook.name
    executed.parent.mkdir(parents=True, exist_ok=True)
    parameters = {name: read_params(name) for name in papermill.inspect_notebook(notebook)}
    execute(notebook, executed, parameters, root())


if __name__ == "__main__":
    try:
        run_stage(sys.argv[1])
    except NotebookError as error:
        sys.exit(
            f"{error.ename}: {error.evalue}\n"
            f"The traceback is in analysis/notebooks/{sys.argv[1]}.ipynb."
        )

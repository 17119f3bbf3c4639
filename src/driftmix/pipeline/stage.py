"""Runs one notebook as a stage: `python -m driftmix.pipeline.stage NAME`.

Each name in the notebook's parameters cell gets the section of that name in `params.yaml`.
"""

import os
import sys

import papermill

from driftmix.pipeline.project import read_params, root


def run_stage(name: str) -> None:
    notebook = root() / "notebooks" / f"{name}.ipynb"
    executed = root() / "analysis/notebooks" / notebook.name
    executed.parent.mkdir(parents=True, exist_ok=True)
    os.environ["JUPYTER_PREFER_ENV_PATH"] = "1"  # this interpreter, not a user-level kernel
    papermill.execute_notebook(
        notebook,
        executed,
        parameters={name: read_params(name) for name in papermill.inspect_notebook(notebook)},
        kernel_name="python3",
        cwd=root(),
        progress_bar=False,
        request_save_on_cell_execute=False,
        stdout_file=sys.stdout,
        stderr_file=sys.stderr,
        extra_arguments=["--log-level=ERROR"],
    )


if __name__ == "__main__":
    try:
        run_stage(sys.argv[1])
    except papermill.PapermillExecutionError as error:
        sys.exit(
            f"{error.ename}: {error.evalue}\n"
            f"The traceback is in analysis/notebooks/{sys.argv[1]}.ipynb."
        )

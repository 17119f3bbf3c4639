import os
import shutil
import subprocess
import sys

from driftmix.sources import PACKAGE

HEAD = "from driftmix.compiling import kernel\n"
INNER = HEAD + "VALUE = {}\n@kernel\ndef inner():\n    return VALUE\n"
OUTER = HEAD + "from driftmix.inner import inner\n@kernel\ndef outer():\n    return inner() + 1\n"
CALL = "from driftmix.outer import outer; print(outer(), len(outer.stats.cache_hits))"


def python(code, **options):
    run = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, **options)
    assert run.returncode == 0, run.stderr
    return run.stdout.strip()


def test_editing_an_inner_kernel_recompiles_its_callers(tmp_path):
    package = tmp_path / "driftmix"
    package.mkdir()
    for name in ["compiling.py", "sources.py"]:
        shutil.copy(PACKAGE / name, package)
    (package / "__init__.py").touch()
    (package / "outer.py").write_text(OUTER)
    (package / "inner.py").write_text(INNER.format(10))
    assert [python(CALL, cwd=tmp_path) for _ in range(2)] == ["11 0", "11 1"]
    (package / "inner.py").write_text(INNER.format(5000))
    assert python(CALL, cwd=tmp_path) == "5001 0"


def test_importing_loads_no_pipeline_tools():
    tools = {"dvc", "papermill", "IPython", "nbformat"}
    assert python(f"import sys, driftmix; print({tools} & set(sys.modules))") == "set()"


def test_kernels_stay_inside_their_arrays():
    """Uncompiled, an index out of range is an error instead of a silent fault."""
    command = [sys.executable, "-m", "pytest", "-q", "-x", "tests/streams/test_kernels.py"]
    run = subprocess.run(
        [*command, "-k", "not SEA and not stale"],
        env=os.environ | {"NUMBA_DISABLE_JIT": "1"},
        cwd=PACKAGE.parents[1],
        capture_output=True,
        text=True,
    )
    assert run.returncode == 0, run.stdout

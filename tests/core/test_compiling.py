import os
import shutil
import subprocess
import sys

import pytest

from driftmix.core.sources import PACKAGE

HEAD = "from driftmix.core.compiling import kernel\n"
INNER = HEAD + "VALUE = {}\n@kernel\ndef inner():\n    return VALUE\n"
OUTER = HEAD + "from driftmix.inner import inner\n@kernel\ndef outer():\n    return inner() + 1\n"
CALL = "from driftmix.outer import outer; print(outer(), len(outer.stats.cache_hits))"


def python(code, **options):
    run = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, **options)
    assert run.returncode == 0, run.stderr
    return run.stdout.strip()


@pytest.fixture
def package(tmp_path, monkeypatch):
    """A tiny package with this one's cache, and a kernel that calls another module's."""
    package = tmp_path / "driftmix"
    (package / "core").mkdir(parents=True)
    for name in ["__init__.py", "compiling.py", "sources.py"]:
        shutil.copy(PACKAGE / "core" / name, package / "core")
    (package / "__init__.py").touch()
    (package / "outer.py").write_text(OUTER)
    (package / "inner.py").write_text(INNER.format(10))
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "home"))
    monkeypatch.delenv("NUMBA_CACHE_DIR", raising=False)
    return package


@pytest.mark.parametrize("read_only", [False, True])
def test_editing_an_inner_kernel_recompiles_its_callers(package, read_only):
    if read_only:
        (package / "__pycache__").touch()  # unlike a permission, this also stops root
    assert [python(CALL) for _ in range(2)] == ["11 0", "11 1"]
    (package / "inner.py").write_text(INNER.format(5000))
    assert python(CALL) == "5001 0"


def test_a_model_says_once_that_it_is_compiling_and_nothing_when_cached(package):
    model = "class Model:\n    def fit(self):\n        return outer()\n"
    (package / "outer.py").write_text(OUTER + model)
    fit = "import sys; sys.stderr = sys.stdout; from driftmix.outer import Model; Model().fit()"
    assert python(fit).count("is compiling Model") == 1
    assert python(fit) == ""


def test_kernels_run_without_any_writable_folder(package, tmp_path):
    (package / "__pycache__").touch()
    (tmp_path / "home").touch()
    assert python(CALL) == "11 0"


@pytest.mark.parametrize("reloaded", ["inner", "inner, outer"])
def test_a_reload_leaves_the_cache_sound(package, reloaded):
    python(
        "import importlib, pathlib, driftmix.inner as inner, driftmix.outer as outer\n"
        f"pathlib.Path(inner.__file__).write_text({INNER.format(5000)!r})\n"
        f"list(map(importlib.reload, [{reloaded}])); assert outer.outer() == 5001"
    )
    (package / "inner.py").write_text(INNER.format(10))
    assert python(CALL) == "11 0"


def test_the_public_names_load_no_pipeline_tools():
    tools = {"dvc", "papermill", "IPython", "nbformat"}
    loaded = set(python("import sys; from driftmix import *; print(*sys.modules)").split())
    assert "numba" in loaded and not tools & loaded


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

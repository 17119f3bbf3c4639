"""Rebuilds the compendium apart, and compares its tables with the committed ones: `make verify`."""

import re
import subprocess
from io import BytesIO
from pathlib import Path

import numpy as np
import pandas as pd

from driftmix_study.pipeline.project import cache_folder, root
from driftmix_study.pipeline.separate_folder import run_apart

# A number agrees if it is within the absolute tolerance plus the relative one times its size.
ABSOLUTE, RELATIVE = 0.002, 0.01
TIMINGS = {"complexity", "endurance", "one_row"}  # copies of what `make bench` measured
_VERDICT = re.compile(rb"\| (holds|does not hold|not tested) ")


def differences(committed: pd.DataFrame, rebuilt: pd.DataFrame) -> list[str]:
    """For each column that differs beyond the tolerances, its worst line."""
    if committed.shape != rebuilt.shape or list(committed) != list(rebuilt):
        return ["its rows or columns differ"]
    found = []
    for name in committed:
        old, new = committed[name], rebuilt[name]
        excess = np.where((old == new) | (old.isna() & new.isna()), 0, np.inf)
        if old.dtype.kind in "if" and new.dtype.kind in "if":
            excess = np.fmin(excess, (new - old).abs() / (ABSOLUTE + RELATIVE * old.abs()))
        if len(old) and excess.max() > 1:
            line = excess.argmax()
            found.append(f"{name} is {new[line]} on line {line + 2}, not {old[line]}")
    return found


def _committed(path: Path) -> bytes:
    """From git's last commit, since `make reproduce` rewrites the file. A ZIP has only the file."""
    if not (root() / ".git").exists():
        return (root() / path).read_bytes()
    return subprocess.run(["git", "show", f"HEAD:{path.as_posix()}"], capture_output=True).stdout


def _outcome(path: Path, old: bytes, new: bytes) -> list[str]:
    if path.suffix == ".md":
        return [] if _VERDICT.findall(old) == _VERDICT.findall(new) else ["a verdict has changed"]
    return differences(pd.read_csv(BytesIO(old)), pd.read_csv(BytesIO(new)))


def compare(rebuilt: Path) -> bool:
    """Print the outcome for each table and each page of verdicts, and return whether all agree."""
    tables = {
        file.relative_to(folder)
        for folder in [root(), rebuilt]
        for pattern in ["figures/streams/*.csv", "figures/selection/*.csv", "analysis/*.md"]
        for file in folder.glob(pattern)
        if file.stem not in TIMINGS
    }
    failures = 0
    for path in sorted(tables):
        if not (rebuilt / path).exists():
            problems = ["not rebuilt; were all the data fetched?"]
        elif not (root() / path).exists() or not (old := _committed(path)):
            problems = ["not committed"]
        elif old == (rebuilt / path).read_bytes():
            print(f"identical  {path}")
            continue
        else:
            problems = _outcome(path, old, (rebuilt / path).read_bytes())
        print(f"DIFFERS    {path}: {'; '.join(problems)}" if problems else f"close      {path}")
        failures += bool(problems)
    print(f"{len(tables) - failures} of {len(tables)} files agree.")
    return bool(tables) and not failures


def verify() -> int:
    folder = cache_folder() / "verify"
    return run_apart(folder, preview=False) or int(not compare(folder))

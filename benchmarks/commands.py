"""Each command's CPU time on 5,000 rows, against Python loading the libraries and the file."""

import os
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd

from driftmix import make_changing_stream

BASELINE = "import matplotlib.figure, numba, pandas, sklearn; pandas.read_csv('t.csv')"
MAIN = "from driftmix.app.cli import main; main()"
COMMANDS = ["stream", "monitor", "select", "predict t_stream/model.driftmix --out new.csv"]


def _seconds(folder: str, program: str, *arguments: str) -> float:
    """The faster of two runs, so that compiling is not counted."""
    seconds = []
    for _ in range(2):
        start = os.times()
        command = [sys.executable, "-c", program, *arguments]
        subprocess.run(command, cwd=folder, check=True, capture_output=True)
        end = os.times()
        user = end.children_user - start.children_user
        seconds.append(user + end.children_system - start.children_system)
    return min(seconds)


def measure() -> pd.DataFrame:
    X, y, _ = make_changing_stream("rotation", 0, n_concepts=5)
    with TemporaryDirectory() as folder:
        table = pd.DataFrame(X.round(4)).add_prefix("x").assign(label=y)
        table.to_csv(Path(folder, "t.csv"), index=False)
        baseline = _seconds(folder, BASELINE)
        lines = [
            [words[0], _seconds(folder, MAIN, *words, "t.csv", "--overwrite"), baseline]
            for words in map(str.split, COMMANDS)
        ]
    times = pd.DataFrame(lines, columns=["command", "seconds", "baseline_seconds"])
    return times.assign(ratio=times["seconds"] / baseline, rows=len(y), variables=X.shape[1])

"""Other people's streams, beyond those published with the GMM-VRD paper."""

import warnings
import zipfile
from collections.abc import Callable
from functools import partial
from io import StringIO
from pathlib import Path

import numpy as np
import pandas as pd
import rdata

from driftmix_study.pipeline.datasets import raw_folder

MAX_ROWS = 50_000


def _arff(path: Path | zipfile.Path) -> pd.DataFrame:
    lines = path.read_text(encoding="latin-1").partition("@data")[2].split()[:MAX_ROWS]
    text = "\n".join(line.rstrip(",") for line in lines)  # one row of Power supply ends in a comma
    return pd.read_csv(StringIO(text), header=None, na_values="?")


def _zipped_arff(member: str, path: Path) -> pd.DataFrame:
    return _arff(zipfile.Path(path, member))


def _side_by_side(*paths: Path) -> pd.DataFrame:
    return pd.DataFrame(np.column_stack([np.loadtxt(path, max_rows=MAX_ROWS) for path in paths]))


def _letter(path: Path) -> pd.DataFrame:
    with warnings.catch_warnings(action="ignore"):  # the file names no encoding
        table = rdata.read_rda(path)["LetterRecognition"]
    return table.assign(letter=table["lettr"].astype(str)).drop(columns="lettr")


def _occupancy(*paths: Path) -> pd.DataFrame:
    return pd.concat(map(pd.read_csv, paths), ignore_index=True).drop(columns="date")


# Each stream's reader and files, by group.
Source = tuple[Callable[..., pd.DataFrame], list[str]]
GROUPS: dict[str, dict[str, Source]] = {
    "further": {
        "Keystroke": (_side_by_side, ["keystroke.data", "keystroke.labels"]),
        "Outdoor": (_side_by_side, ["outdoorStream.data", "outdoorStream.labels"]),
        "Phishing": (pd.read_csv, ["phishing.csv"]),
        "Elec2": (_side_by_side, ["elec2_data.dat", "elec2_label.dat"]),
    },
    "long": {
        "Letter": (_letter, ["LetterRecognition.rda"]),
        "Insects": (partial(pd.read_csv, header=None), ["insects_gradual_balanced_24150.zip"]),
        "Rialto": (partial(_zipped_arff, "Rialto.arff"), ["Rialto.zip"]),
        "GMSC": (partial(_zipped_arff, "GMSC.arff"), ["GMSC.arff.zip"]),
        "Poker": (partial(_zipped_arff, "poker-lsn.arff"), ["poker-lsn.arff.zip"]),
        "Occupancy": (
            _occupancy,
            ["occupancy_datatest.txt", "occupancy_datatraining.txt", "occupancy_datatest2.txt"],
        ),
        "Chessboard": (_side_by_side, ["transientChessboard.data", "transientChessboard.labels"]),
        "Squares": (_side_by_side, ["movingSquares.data", "movingSquares.labels"]),
    },
    "confirmation": {
        "Nomao": (partial(_zipped_arff, "nomao.arff"), ["nomao.zip"]),
        "Spam": (partial(_zipped_arff, "spam_filtering/spam_data.arff"), ["spam_filtering.zip"]),
        "Power supply": (_arff, ["powersupply.arff"]),
    },
}
SOURCES = {name: source for group in GROUPS.values() for name, source in group.items()}


def read_stream(name: str) -> pd.DataFrame | None:
    """Up to `MAX_ROWS` rows with the label last, or None if the fetch stage lacks a file."""
    read, files = SOURCES[name]
    paths = [raw_folder("further") / file for file in files]
    return read(*paths) if all(path.exists() for path in paths) else None

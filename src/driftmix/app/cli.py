"""The `driftmix` command."""

import argparse
import gc
import re
import subprocess
import sys
from collections.abc import Callable
from importlib.metadata import version
from pathlib import Path
from typing import Any

from driftmix.app.reports.folder import ReportFolder
from driftmix.app.reports.notebooks import COMPENDIUM, executed

REPORTS = {
    "stream": "compare the stream methods on a file whose rows are in time order",
    "monitor": "report the changes in a file whose rows are in time order; it needs no labels",
    "select": "select variables in a table, and cross-validate the choice",
}
TIME = {"time": "the column that orders the rows (default: the one with dates or times)"}
ROLES = {
    "stream": TIME,
    "monitor": TIME | {"group": "the column that names devices, which are watched apart"},
    "select": {
        "group": "the column that marks replicates or sites (default: an identifier that repeats)",
        "id": "the column that names the rows",
    },
}


def _add_reading_options(add: Callable[..., Any]) -> None:
    add("--keep", metavar="NAME", action="append", help="a column to use, whatever it looks like")
    add("--ignore", metavar="NAME", action="append", help="a column to leave out")
    codes = "a further code for a gap, such as -1 or n.d."
    add("--missing", metavar="CODE", action="append", help=codes)
    add("--header", action=argparse.BooleanOptionalAction, help="whether there is a header")
    add("--decimal", choices=[".", ","], metavar="MARK", help="the decimal mark: . or ,")
    add("--encoding", metavar="NAME", help="that of the text files, such as cp1252")


def _add_search_options(add: Callable[..., Any]) -> None:
    add("--class-weight", choices=["balanced"], help="count every class alike, however rare")
    expected = "the number of irrelevant variables that may be expected to enter"
    add("--false-selections", metavar="NUMBER", type=float, help=expected)
    most = "the most variables to select (default: %(default)s)"
    add("--max-features", metavar="NUMBER", type=int, default=30, help=most)
    folds = "the folds, at most one for each group (default: 5, or 3 above 3,000 rows)"
    add("--folds", metavar="NUMBER", type=int, help=folds)


def _add_predict_options(add: Callable[..., Any]) -> None:
    def path(text: str) -> Path:
        return Path(text).expanduser()

    add("model_file", metavar="MODEL", type=path, help="such as a report's model.driftmix")
    add("file", metavar="FILE", type=path, help="CSV, TSV, ARFF, Excel or Parquet")
    add("--out", metavar="CSV", type=path, required=True, help="the file for the predictions")
    add("--overwrite", action="store_true", help="replace that file if it exists")
    add("--id", metavar="NAME", help="the column that names the rows (default: the model's)")
    _add_reading_options(add)
    limit = "the memory that the model may take (default: %(default)s)"
    add("--max-megabytes", metavar="MB", type=float, default=250, help=limit)


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="driftmix")
    parser.add_argument("--version", action="version", version=version("driftmix"))
    commands = parser.add_subparsers(dest="command", required=True)
    for name, purpose in REPORTS.items():
        add = commands.add_parser(name, help=purpose, description=purpose).add_argument
        add("file", nargs="?", help="CSV, TSV, ARFF, Excel or Parquet (default: an example)")
        _add_reading_options(add)
        add("--like", metavar="FILE", help="an earlier file, whose variables and coding to use")
        for option, meaning in ROLES[name].items():
            add(f"--{option}", metavar="NAME", help=meaning)
        add("--out", metavar="DIR", help=f"the folder for the results (default: NAME_{name})")
        add("--overwrite", action="store_true", help="replace earlier results in that folder")
        if name != "select":
            earlier = "an earlier file, or its report's model.driftmix, to go on from"
            add("--after", metavar="EARLIER", help=earlier)
            rate = "the false events to expect for each row (default: %(default)s)"
            add("--false-alarm-rate", metavar="RATE", type=float, default=1e-5, help=rate)
        if name == "stream":
            add("--delay", metavar="ROWS", type=int, default=0, help="how late each label arrives")
        if name == "monitor":
            continue
        if name == "select":
            _add_search_options(add)
        add("--target", metavar="NAME", help="the column of classes (default: the last)")
        add(
            "--method",
            action="append",
            default=[],
            dest="methods",
            metavar="ENTRY",
            help="a classifier to add, as sklearn.naive_bayes.GaussianNB, or as "
            "'{label: NB, import: sklearn.naive_bayes.GaussianNB, arguments: {priors: null}}'",
        )
    purpose = "apply a saved model to each row of a new file"
    add = commands.add_parser("predict", help=purpose, description=purpose).add_argument
    _add_predict_options(add)
    purpose = "run the whole compendium in a folder of yours"
    add = commands.add_parser("reproduce", help=purpose, description=purpose).add_argument
    add("--preview", action="store_true", help="at a small scale, in a few minutes")
    add("folder", metavar="DIR", type=Path, help="new or empty, or one to go on with")
    return parser


def _report(options: argparse.Namespace) -> None:
    out = Path(options.out or f"{Path(options.file or 'example').stem}_{options.command}")
    names = ["keep", "ignore", "header", "decimal", "encoding", "missing", "like"]
    names += ROLES[options.command]
    parameters = {name: value for name, value in vars(options).items() if name != "command"}
    reading = {name: value for name in names if (value := parameters.pop(name)) is not None}
    parameters |= {"reading": reading, "out": str(out)}
    name = f"{options.command}_report.ipynb"
    folder = ReportFolder(out.expanduser(), source=None)
    folder.check(options.overwrite, name)
    folder.write({name: executed(COMPENDIUM / "notebooks" / name, parameters)}, drop_earlier=False)


def _predict(options: argparse.Namespace) -> None:
    from driftmix.app.reports.predictions import (
        predict_file,  # slow, and only this command needs it
    )

    given = {name: value for name, value in vars(options).items() if value is not None}
    del given["command"]
    print(*predict_file(**given), sep="\n", file=sys.stderr)


def _with_codes_attached(arguments: list[str]) -> list[str]:
    """argparse would take a code such as -9.9e37 or -999,0 for an option."""
    words: list[str] = []
    for word in arguments:
        if words[-1:] == ["--missing"] and not re.match(r"--\w", word):
            words[-1] += f"={word}"
        else:
            words.append(word)
    return words


def main(arguments: list[str] | None = None) -> None:
    """Run a command. Given `arguments`, it is a guest in its caller's process."""
    own_process = arguments is None
    words = sys.argv[1:] if arguments is None else arguments
    options = _parser().parse_args(_with_codes_attached(words))
    if own_process:
        gc.set_threshold(100_000)  # or Python keeps searching the libraries for garbage
    try:
        if options.command == "reproduce":
            more = ["--preview"] * options.preview + ["--", options.folder]
            sys.exit(subprocess.call([sys.executable, "-m", "driftmix_study", "reproduce", *more]))
        (_predict if options.command == "predict" else _report)(options)
    except (OSError, ValueError) as error:
        sys.exit(f"driftmix: {error}")
    except Exception as error:  # such as one from a user's method
        sys.exit(f"driftmix: {type(error).__name__}: {error}")
    except KeyboardInterrupt:
        sys.exit(130)
    finally:
        if own_process:
            gc.freeze()  # which spares another search on the way out

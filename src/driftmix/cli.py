"""The `driftmix` command."""

import argparse
import sys
from importlib.metadata import version
from pathlib import Path
from tempfile import TemporaryDirectory

from driftmix.atomic import write_text
from driftmix.pipeline.copies import INSTALLED, reproduce_in
from driftmix.pipeline.stage import NotebookError, execute

REPORTS = {
    "stream": "compare the stream methods on a file whose rows are in time order",
    "select": "select variables in a table, and cross-validate the choice",
}


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="driftmix")
    parser.add_argument("--version", action="version", version=version("driftmix"))
    commands = parser.add_subparsers(dest="command", required=True)
    for name, purpose in REPORTS.items():
        add = commands.add_parser(name, help=purpose, description=purpose).add_argument
        add("file", nargs="?", help="CSV, TSV, ARFF, Excel or Parquet (default: an example)")
        add("--target", metavar="NAME", help="the column of classes (default: the last)")
        add(
            "--keep",
            metavar="NAME",
            action="append",
            help="a column to use, whatever it looks like",
        )
        add("--ignore", metavar="NAME", action="append", help="a column to leave out")
        add("--header", action=argparse.BooleanOptionalAction, help="whether there is a header")
        add("--decimal", choices=[".", ","], metavar="MARK", help="the decimal mark: . or ,")
        add("--out", metavar="DIR", help=f"the folder for the results (default: NAME_{name})")
        add("--overwrite", action="store_true", help="replace earlier results in that folder")
        add(
            "--method",
            action="append",
            default=[],
            help="a classifier to add, as sklearn.naive_bayes.GaussianNB, or as "
            "'{label: NB, import: sklearn.naive_bayes.GaussianNB, arguments: {priors: null}}'",
        )
    purpose = "run the whole compendium in a folder of yours"
    add = commands.add_parser("reproduce", help=purpose, description=purpose).add_argument
    add("--preview", action="store_true", help="at a small scale, in a few minutes")
    add("folder", metavar="DIR", type=Path, help="new or empty, or one to go on with")
    return parser


def _report(options: argparse.Namespace) -> None:
    out = Path(options.out or f"{Path(options.file or 'example').stem}_{options.command}")
    reading = {name: getattr(options, name) for name in ["keep", "ignore", "header", "decimal"]}
    parameters = {
        "file": options.file,
        "target": options.target,
        "reading": {name: value for name, value in reading.items() if value is not None},
        "methods": options.method,
        "out": str(out),
        "overwrite": options.overwrite,
    }
    name = f"{options.command}_report.ipynb"
    with TemporaryDirectory() as folder:  # a run that fails leaves nothing in the way of the next
        execute(INSTALLED / "notebooks" / name, Path(folder, name), parameters, Path.cwd())
        write_text(out.expanduser() / name, Path(folder, name).read_text(encoding="utf-8"))


def main(arguments: list[str] | None = None) -> None:
    options = _parser().parse_args(arguments)
    try:
        if options.command == "reproduce":
            sys.exit(reproduce_in(options.folder.expanduser(), options.preview))
        _report(options)
    except NotebookError as error:
        sys.exit(f"driftmix: {error.ename}: {error.evalue}")
    except OSError as error:
        sys.exit(f"driftmix: {error}")
    except KeyboardInterrupt:
        sys.exit(130)

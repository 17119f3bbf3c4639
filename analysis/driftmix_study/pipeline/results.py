"""The experiments' tidy results in `data/generated`, and how their runs are carried out."""

import hashlib
import os
import shutil
from functools import cache
from typing import Any

import joblib
import pandas as pd

from driftmix.core.atomic import replacing
from driftmix_study.pipeline.project import COMPLETE_ONLY, cache_folder, root


@cache
def _use_cluster(address: str) -> Any:
    from distributed import Client

    client = Client(address)
    joblib.parallel_config("dask", wait_for_workers_timeout=600)
    return client


def running(title: str) -> dict[str, Any]:
    """The arguments of `Runner` for an experiment: every core, and a cache for these pins.

    If `DRIFTMIX_SCHEDULER` names a Dask cluster, the runs go there.
    """
    if address := os.environ.get("DRIFTMIX_SCHEDULER"):
        _use_cluster(address)
    pins = hashlib.sha256((root() / "requirements.txt").read_bytes()).hexdigest()[:16]
    return {"n_jobs": -1, "cache": cache_folder() / "runs" / pins, "progress": title}


def write_results(stage: str, complete: bool = True, **tables: pd.DataFrame) -> None:
    """Store a stage's tables, without their timings, which differ from run to run.

    Results that lack some data go to the folder `partial`, and leave the complete ones alone.
    """
    folder = root() / "data/generated" / stage
    shutil.rmtree(folder / "partial", ignore_errors=True)
    for name, table in tables.items():
        with replacing(folder / ("" if complete else "partial") / f"{name}.parquet") as temporary:
            stable = table.drop(columns="cpu_seconds", errors="ignore")
            stable.to_parquet(temporary, index=False, compression="zstd")


def read_results(stage: str, name: str) -> pd.DataFrame:
    """A table of the stage's latest run."""
    folder = root() / "data/generated" / stage
    if (folder / "partial").exists() and not os.environ.get(COMPLETE_ONLY):
        folder /= "partial"
    if not (path := folder / f"{name}.parquet").exists():
        raise FileNotFoundError(f"{path} has not been computed yet: run `dvc repro {stage}`.")
    return pd.read_parquet(path)

"""A real scheduler and two workers on loopback, none of which can see the compendium."""

import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import joblib
import pytest
from distributed import Client
from pandas.testing import assert_frame_equal

from driftmix import GMMVRD, compare_streams, make_stream
from driftmix_study.pipeline.results import running

STREAMS = {f"draw {seed}": make_stream("V5", seed) for seed in range(24)}


def scores(**options):
    result = compare_streams({"GMM-VRD": GMMVRD()}, STREAMS, runs=5, **options)
    return result.scores.drop(columns="cpu_seconds")


@pytest.fixture
def cluster(tmp_path_factory):
    folder = tmp_path_factory.mktemp("cluster")
    shared = ["--scheduler-file", "scheduler.json", "--host", "127.0.0.1", "--no-dashboard"]
    commands = [["scheduler", "--port", "0", "--dashboard-address", "127.0.0.1:0"]]
    commands += 2 * [["worker", "--nthreads", "1", "--no-nanny"]]
    processes = [
        subprocess.Popen([sys.executable, "-m", "dask", *command, *shared], cwd=folder)
        for command in commands
    ]
    try:
        with Client(scheduler_file=str(folder / "scheduler.json"), set_as_default=False) as client:
            client.wait_for_workers(2, timeout=120)
            yield client.scheduler.address, processes[1:]
    finally:
        for process in processes:
            process.kill()
            process.wait()


def test_results_equal_the_local_ones_although_a_worker_dies(project, cluster, monkeypatch):
    local = scores()
    address, workers = cluster
    monkeypatch.setenv("DRIFTMIX_SCHEDULER", address)
    monkeypatch.setenv("DRIFTMIX_CACHE", "other")

    def kill_midway():
        for _ in range(12_000):
            if (done := len(list(project.glob("other/runs/*/[!.]*")))) >= 3:
                workers[0].kill()
                return done
            time.sleep(0.01)

    with ThreadPoolExecutor() as pool, joblib.parallel_config("sequential"):  # undoes the cluster
        done_at_kill = pool.submit(kill_midway)
        remote = scores(**running("Cluster"))
    assert done_at_kill.result() < len(STREAMS)
    assert_frame_equal(remote, local, check_exact=True)

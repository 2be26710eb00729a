"""A real scheduler and two worker processes, on loopback."""

import json
import os
import socket
import subprocess
import sys
import threading

import numpy as np
import pytest
from experiments import toys
from experiments.checks import scores_of, wait_for

import vadframe
from vadframe import UserError

distributed = pytest.importorskip("distributed")
cloudpickle = pytest.importorskip("cloudpickle")


@pytest.fixture
def cluster(tmp_path):
    """The scheduler's address, and the processes with the scheduler first."""
    started, file = [], tmp_path / "scheduler.json"

    def start(*words):
        local = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
        with (tmp_path / f"dask{len(started)}.log").open("w") as log:
            command = [sys.executable, "-m", "dask", *words, *local, "--scheduler-file", str(file)]
            started.append(subprocess.Popen(command, stdout=log, stderr=log))

    # The workers cannot import the toys, just as they cannot import a notebook.
    cloudpickle.register_pickle_by_value(toys)
    try:
        start("scheduler", "--port", "0")
        for _ in range(2):
            start("worker", "--nthreads", "1", "--no-nanny", "--local-directory", str(tmp_path))
        wait_for(lambda: file.exists() and file.read_text().endswith("}"))
        address = json.loads(file.read_text())["address"]
        with distributed.Client(address, timeout=60) as client:
            client.wait_for_workers(2, timeout=120)
        yield address, started
    finally:
        cloudpickle.unregister_pickle_by_value(toys)
        for process in started:
            process.kill()
            process.wait()


def test_a_cluster_gives_the_local_scores_also_when_a_worker_is_killed(street, out, cluster):
    address, (scheduler, *workers) = cluster
    grid = {"model.noise": [0, 30], "partition.size": [[8, 8, 1], [12, 12, 1]]}
    local = vadframe.sweep("toy.yaml", street, grid, cache=False)
    local_flows = sorted(toys.logged("flow"))
    toys.forget()

    toys.order("surprise", "SIGKILL")
    remote = vadframe.sweep("toy.yaml", street, grid, out, scheduler=address, report=False)
    wait_for(lambda: any(worker.poll() is not None for worker in workers))
    assert {worker.poll() for worker in workers} == {-9, None}
    for ours, theirs in zip(remote.rows, local.rows, strict=True):
        np.testing.assert_array_equal(scores_of(ours.runs[0]), scores_of(theirs.runs[0]))
    assert remote.metrics == local.metrics
    assert sorted(toys.logged("flow")) == local_flows
    assert str(os.getpid()) not in toys.logged("process")

    toys.order("fit2", "fail")
    mixed = vadframe.sweep(
        "toy.yaml", street, {"model.tag": [1, 2]}, scheduler=address, cache=False
    )
    assert mixed.rows[0].metrics == local.rows[0].metrics
    assert "told to fail" in mixed.rows[1].error

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("vadframe.experiments.cluster.core_digest", lambda: "edited")
        with pytest.raises(OSError, match="another version of vadframe"):
            vadframe.run("toy.yaml", street, scheduler=address)

    waiting = toys.order("fit3", "wait")
    killer = threading.Thread(target=lambda: (wait_for(waiting.exists), scheduler.kill()))
    killer.start()
    with pytest.raises(OSError, match="scheduler was lost"):
        vadframe.sweep("toy.yaml", street, {"model.tag": [3]}, scheduler=address)
    killer.join()


def test_a_scheduler_that_does_not_answer_is_named(street, out, monkeypatch):
    monkeypatch.setattr("vadframe.experiments.cluster.CONNECT_SECONDS", 0.2)
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{closed.getsockname()[1]}"
        with pytest.raises(UserError, match=f"Cannot reach a Dask scheduler at {address}"):
            vadframe.run("toy.yaml", street, out, scheduler=address)
    assert not out.exists()

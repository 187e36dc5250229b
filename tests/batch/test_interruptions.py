"""Real processes, really killed."""

import os
import random
import signal
import subprocess
import sys
import time

import numpy as np
import pytest
from samples import COMMAND, files_in, photo, run, saved

from foveate.batch.record import RECORD_NAME

pytestmark = pytest.mark.skipif(os.name != "posix", reason="sends POSIX signals")
KILLS = int(os.environ.get("FOVEATE_KILLS", 4))


def contents(folder):
    return {name: (folder / name).read_bytes() for name in files_in(folder) if name != RECORD_NAME}


@pytest.fixture(scope="module")
def job(tmp_path_factory):
    """A folder of inputs, and what an undisturbed run makes of it."""
    root = tmp_path_factory.mktemp("job")
    for index in range(30):
        saved(
            root / "in" / f"{index}.{('jpg', 'png', 'tif')[index % 3]}",
            np.roll(photo(220, 160), index, 0),
        )
    assert run("upscale", root / "in", "-o", root / "out").returncode == 0
    return root / "in", contents(root / "out")


def wait_for(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.002)


def started(source, out, made, *more):
    process = subprocess.Popen(
        [*COMMAND, "upscale", source, "-o", out, *more],
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: signal.signal(
            signal.SIGINT, signal.SIG_DFL
        ),  # background jobs ignore it
    )
    wait_for(lambda: out.exists() and len(list(out.glob("*_x2.*"))) >= made)
    return process


@pytest.mark.parametrize("seed", range(KILLS))
def test_after_a_kill_a_rerun_finishes_exactly(job, tmp_path, seed):
    (source, expected), out, chance = job, tmp_path / "out", random.Random(seed)
    originals = contents(source)
    with started(source, out, chance.randrange(22)) as process:
        time.sleep(chance.uniform(0, 0.05))
        process.kill()
    assert all(
        data == expected[name] for name, data in contents(out).items() if not name.startswith(".")
    )
    assert run("upscale", source, "-o", out).returncode == 0
    assert (contents(out), contents(source)) == (expected, originals)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_ctrl_c_leaves_whole_results_and_no_draft(job, tmp_path, number):
    (source, expected), out = job, tmp_path / "out"
    with started(source, out, 2) as process:
        process.send_signal(number)
        said = process.stderr.read()
    assert (process.returncode, "Traceback" in said, "run it again" in said) == (130, False, True)
    assert contents(out).items() < expected.items()


def test_two_runs_on_one_folder_both_finish_it(job, tmp_path):
    (source, expected), out = job, tmp_path / "out"
    with started(source, out, 1) as process:
        second = run("upscale", source, "-o", out)
        said = process.stderr.read()
    assert (process.returncode, second.returncode) == (0, 0), said + second.stderr
    assert contents(out) == expected


@pytest.fixture
def cluster(tmp_path):
    """Its address, and the processes of its scheduler and two workers."""
    contact = tmp_path / "scheduler.json"
    shared = [
        "--host",
        "127.0.0.1",
        "--scheduler-file",
        contact,
        "--no-dashboard",
        "--dashboard-address",
        "127.0.0.1:0",
    ]

    def dask(*arguments):
        return subprocess.Popen(
            [sys.executable, "-m", "dask", *arguments, *shared], stderr=subprocess.DEVNULL
        )

    processes = [dask("scheduler", "--port", "0")]
    processes += [
        dask("worker", "--nthreads", "1", "--no-nanny", "--local-directory", tmp_path / "dask")
        for _ in "ab"
    ]
    try:
        from distributed import Client

        with Client(scheduler_file=contact, timeout=60) as client:
            client.wait_for_workers(2, timeout=60)
            address = client.scheduler.address
        yield address, processes
    finally:
        for other in processes:
            other.kill()
            other.wait()


def test_a_cluster_finishes_the_batch_though_a_worker_is_killed(job, cluster, tmp_path):
    (source, expected), (address, processes), out = job, cluster, tmp_path / "out"
    with started(source, out, 3, "--scheduler", address) as process:
        processes[1].kill()
        assert len(list(out.glob("*_x2.*"))) < len(expected)
        said = process.stderr.read()
    assert process.returncode == 0, said
    assert contents(out) == expected


def test_a_lost_scheduler_is_named_once(job, cluster, tmp_path):
    address, processes = cluster
    with started(job[0], tmp_path / "out", 1, "--scheduler", address) as process:
        processes[0].kill()
        said = process.stderr.read()
    assert (process.returncode, "Error" in said, "failed" in said) == (1, False, False), said
    assert said.splitlines()[-1].startswith(f"foveate: the scheduler at {address} was lost")

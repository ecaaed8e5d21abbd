"""Running a recipe in a process of its own, and cutting it short."""

import re
import signal
import subprocess
import sys
import time
from contextlib import ExitStack

import distributed

RESULTS = ("cache/posteriors.h5", "adapt/model/weights.safetensors", "report/results.json", "report/index.html")


def started(*arguments, **options):
    command = [sys.executable, "-m", "phonetrack", *map(str, arguments)]
    return subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True, **options)


def reaches(process, stage):
    """Wait until the run begins a stage, or finds it done. Return whether it began."""
    return next(line for line in process.stderr if line.startswith(stage)).startswith(f"{stage} ...")


def interrupted(arguments, stage, seconds, how=signal.SIGKILL):
    """Signal a run some time after it reaches a stage. Return its exit status and its later messages."""
    with started(*arguments) as process:
        reaches(process, stage)
        time.sleep(seconds)
        process.send_signal(how)
        messages = process.stderr.read()
    return process.returncode, messages


def on_a_cluster_that_loses_a_worker(arguments, stage):
    """Run with a real scheduler and two worker processes on loopback. One is killed while it has a job of `stage`."""

    def dask(program, *options):
        local = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
        command = [sys.executable, "-m", f"distributed.cli.dask_{program}", *options, *local]
        process = stack.enter_context(subprocess.Popen(command, stderr=subprocess.PIPE, text=True))
        stack.callback(process.kill)
        return process

    with ExitStack() as stack:
        log = dask("scheduler", "--port", "0").stderr
        address = next(found[1] for line in log if (found := re.search(r"at: +(tcp\S+)", line)))
        workers = [dask("worker", address, "--nthreads", "1", "--no-nanny") for _ in range(2)]
        client = stack.enter_context(distributed.Client(address))
        client.wait_for_workers(2, timeout=120)
        process = stack.enter_context(started(*arguments, "--scheduler", address))
        assert reaches(process, stage)
        while not all(client.processing().values()):
            assert process.poll() is None
        workers[0].kill()
        messages = process.stderr.read()
        assert (process.wait(), len(client.nthreads())) == (0, 1), messages


def differences(run, other, names=RESULTS):
    return [name for name in names if (run / name).read_bytes() != (other / name).read_bytes()]

"""Kills, full disks and a cluster: `python -m tests.benchmarks.kills WORK SMALL_DISK RECIPE [OPTION ...]`.

Each run must end in the same bytes as an undisturbed one. WORK is a new folder. SMALL_DISK is an empty folder on a
file system of its own, such as a tmpfs with room for two runs, which this fills while each stage is at work.
"""

import os
import shutil
import signal
import sys
import time
from contextlib import suppress
from pathlib import Path

import numpy as np

from tests.interruptions import differences, interrupted, on_a_cluster_that_loses_a_worker, reaches, started

KILLS = 20


def undisturbed(command):
    """How many seconds each stage takes."""
    with started(*command) as process:
        stages = {line.split(":")[0]: float(line.split()[-2]) for line in process.stderr if ": done in " in line}
    assert process.returncode == 0
    return stages


def main(work, small_disk, *arguments):
    calm, killed, filled = Path(work, "calm"), Path(work, "killed"), Path(small_disk, "run")
    stages, rng = undisturbed(["run", *arguments, "--out", calm]), np.random.default_rng(0)
    long = [name for name, seconds in stages.items() if seconds > 0.1]
    plan = sorted([*long, *rng.choice(long, KILLS - len(long))], key=long.index)
    for stage in plan:
        delay = rng.uniform(0, stages[stage] / (1 + plan.count(stage) / 4))
        status, _ = interrupted(["run", *arguments, "--out", killed], stage, delay)
        print(
            f"{'killed' if status == -signal.SIGKILL else 'ended'} {delay:.1f} s after it reached {stage}", flush=True
        )
    undisturbed(["run", *arguments, "--out", killed])
    print("After the kills these differ:", differences(killed, calm))

    for stage in long:
        with started("run", *arguments, "--out", filled) as process, Path(small_disk, "ballast").open("wb") as ballast:
            reaches(process, stage)
            time.sleep(rng.uniform(0, stages[stage] / 3))
            while process.poll() is None:
                with suppress(OSError):
                    free = shutil.disk_usage(small_disk).free
                    os.posix_fallocate(ballast.fileno(), os.fstat(ballast.fileno()).st_size, free)
                time.sleep(0.05)
            print(f"full in {stage}: status {process.returncode}, {process.stderr.read()!r}", flush=True)
        Path(ballast.name).unlink()
    undisturbed(["run", *arguments, "--out", filled])
    print("After the full disks these differ:", differences(filled, calm))

    undisturbed(["run", *arguments, "--out", Path(work, "alone"), "--jobs", 1])
    print("With one job these differ:", differences(Path(work, "alone"), calm))
    on_a_cluster_that_loses_a_worker(["run", *arguments, "--out", Path(work, "cluster")], "features")
    print("On the cluster these differ:", differences(Path(work, "cluster"), calm))


if __name__ == "__main__":
    main(*sys.argv[1:])

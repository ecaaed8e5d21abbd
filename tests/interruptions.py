"""Running a recipe in a process of its own, and cutting it short."""

import signal
import subprocess
import sys
import time

RESULTS = ("cache/posteriors.h5", "adapt/model/weights.safetensors", "report/results.json", "report/index.html")


def started(*arguments, **options):
    command = [sys.executable, "-m", "recipes.cli", *map(str, arguments)]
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


def differences(run, other, names=RESULTS):
    return [name for name in names if (run / name).read_bytes() != (other / name).read_bytes()]

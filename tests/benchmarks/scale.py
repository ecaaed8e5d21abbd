"""Time, memory and disk of each stage of a run: `python -m tests.benchmarks.scale OUT RECIPE [OPTION ...]`.

Memory is the greatest resident size, and disk the greatest size of the whole folder OUT, which must be new.
"""

import subprocess
import sys
import threading
import time
from collections import defaultdict

import psutil

from tests.interruptions import started


def measure(out, *arguments):
    process, stage = started("run", *arguments, "--out", out), "start-up"
    began, memory, disk = {stage: time.perf_counter()}, defaultdict(int), defaultdict(int)

    def watch():
        watched = psutil.Process(process.pid)
        while process.poll() is None:
            memory[stage] = max(memory[stage], watched.memory_info().rss)
            size = subprocess.run(["du", "-sb", out], capture_output=True).stdout.split()
            disk[stage] = max(disk[stage], int(size[0]) if size else 0)
            time.sleep(0.25)

    threading.Thread(target=watch, daemon=True).start()
    for line in process.stderr:
        print(line, end="", file=sys.stderr, flush=True)
        if line.endswith(" ...\n"):
            began[stage := line.split()[0]] = time.perf_counter()
    assert process.wait() == 0
    times = [*began.values(), time.perf_counter()]
    for name, start, end in zip(began, times, times[1:], strict=False):
        print(
            f"{name:9} {end - start:7.1f} s {memory[name] / 1e9:5.2f} GB of memory {disk[name] / 1e9:6.2f} GB of disk"
        )
    print(f"{'all':9} {times[-1] - times[0]:7.1f} s")


if __name__ == "__main__":
    measure(*sys.argv[1:])

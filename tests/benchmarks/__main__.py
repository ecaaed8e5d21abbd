"""Every command and main library call on a small and a large input, beside its peer where there is one.

    python -m tests.benchmarks DATA WORK [PATTERN]

DATA is the test data, and Kaldi must be on PATH. Later cases use what earlier ones leave in the new folder WORK.
After one whole run, a PATTERN repeats only the cases whose names it matches.
"""

import re
import shutil
import subprocess
import sys
import time
from pathlib import Path

from tests.benchmarks.cases import cases, inputs

SHORTEST = 0.3  # seconds; a quicker call is repeated


def seconds(work, out):
    """Of a call, or of a command in which `{}` stands for `out`."""
    shutil.rmtree(out, ignore_errors=True)
    began, count = time.perf_counter(), 0
    if callable(work):
        while time.perf_counter() - began < SHORTEST:
            work()
            count += 1
    else:
        out.mkdir(parents=True)
        command = [sys.executable, "-m", "phonetrack", *(str(part).replace("{}", str(out)) for part in work)]
        done = subprocess.run(command, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
    return (time.perf_counter() - began) / max(count, 1)


def main(data, work, pattern=""):
    print("| Case | Input | Seconds | Peer | Its seconds | Times as fast |\n|---|---|---|---|---|---|")
    for size, given in inputs(Path(data).resolve(), Path(work).resolve()).items():
        for name, ours, *peer in cases(given):
            if re.search(pattern, f"{name} {size}"):
                out = given.folder / re.sub(r"\W+", "-", name).strip("-")
                own = seconds(ours, out)
                theirs = seconds(peer[1], out.with_name("peer")) if peer else 0
                against = f"{peer[0]} | {theirs:.3g} | {theirs / own:.1f}" if peer else "| |"
                print(f"| `{name}` | {size} | {own:.3g} | {against} |", flush=True)


main(*sys.argv[1:])

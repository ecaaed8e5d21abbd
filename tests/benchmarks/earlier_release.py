"""Commands timed by turns beside an earlier release, each on what that release stored itself.

    python -m tests.benchmarks.earlier_release ITS_PHONETRACK DATA WORK [PATTERN]

Training is cut to one epoch, which does not change the time of these commands. Each figure is the best of three.
"""

import re
import shutil
import subprocess
import sys
import time
from pathlib import Path


def seconds(*command):
    began = time.perf_counter()
    subprocess.run(list(map(str, command)), check=True, capture_output=True)
    return time.perf_counter() - began


def commands(program, speech, work):
    corpus, words = speech / "impaired-all.csv", ["--lexicon", speech / "commands-lexicon.txt"]
    run = [program, "run", "commands", "--corpus", corpus, *words, "--to", "train", "--out", work / "run"]
    run += ["--set=preset=fast", "--set=train.epochs=1"]
    model, system = work / "run/train/model", work / "system"
    if not system.exists():
        seconds(*run)
        seconds(
            program, "enrol", corpus, "--speakers", "s02", "--model", model, "--set=adapt.epochs=1", "--out", system
        )
    file = speech / corpus.read_text().splitlines()[1].split(",")[0]
    return {
        "recognize one file": [program, "recognize", model, file],
        "talk, to its answer to one file": [program, "talk", system, file],
        "run, up to date": run,
        "export kaldi": [program, "export", "kaldi", work / "run", "--out", work / "export"],
    }


def main(earlier, data, work, pattern=""):
    programs = {Path(work, "earlier"): earlier, Path(work, "ours"): Path(sys.executable).with_name("phonetrack")}
    cases = {folder: commands(program, Path(data, "speech"), folder) for folder, program in programs.items()}
    for name in filter(re.compile(pattern).search, cases[Path(work, "ours")]):
        times = {folder: [] for folder in cases}
        for _ in range(3):
            for folder, own in cases.items():
                times[folder].append(seconds(*own[name]))
                shutil.rmtree(folder / "export", ignore_errors=True)
        theirs, ours = map(min, times.values())
        print(f"| `{name}` | {theirs:.2f} s | {ours:.2f} s | {theirs / ours:.1f} |", flush=True)


main(*sys.argv[1:])

"""`enrol` with the largest ontology allowed: `python -m tests.benchmarks.large_ontology DATA MODEL`."""

import resource
import subprocess
import sys
import time
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory

import tomli_w

SIZES = (2, 5, 10, 10, 10)  # values of each slot, which make 10,000 goals

speech, model = Path(sys.argv[1], "speech"), sys.argv[2]
lines = (speech / "commands-lexicon.txt").read_text().splitlines()
words = (word for word in dict.fromkeys(line.split()[0] for line in lines) if word not in ("yes", "no"))
goals, *earlier = (list(islice(words, size)) for size in SIZES)
for values in earlier:
    goals = dict.fromkeys(values, goals)
with TemporaryDirectory() as folder:
    Path(folder, "home.toml").write_text(tomli_w.dumps({"slots": list("abcde"), "goals": goals}))
    enrol = ["enrol", speech / "impaired-all.csv", "--speakers", "s02", "--model", model, "--ontology", "home.toml"]
    began = time.perf_counter()
    subprocess.run([sys.executable, "-m", "phonetrack", *enrol, "--out", "system"], cwd=folder, check=True)
print(f"{time.perf_counter() - began:.0f} s, {resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 2**20:.2f} GB")

"""Our front end beside lhotse's: `python -m tests.benchmarks.front_end TABLE LEXICON`.

Both read every file of the table, make five time scales, compute 40 filterbanks and store them in HDF5, on all
cores. "Work" is that alone, after the manifests are made. "Command" is a whole process, imports and manifests too.
"""

import csv
import os
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

from phonetrack.parts import Parts
from phonetrack.workers import cores

REPEATS = 3


def lhotse_work(table, out):
    import torch
    from lhotse import CutSet, Fbank, FbankConfig, Recording
    from lhotse.features.io import NumpyHdf5Writer

    torch.set_num_threads(1)
    with table.open() as file:
        paths = [row["path"] for row in csv.DictReader(file)]
    cuts = CutSet.from_cuts(Recording.from_file(table.parent / path, path.replace("/", "-")).to_cut() for path in paths)
    began = time.perf_counter()
    scaled = sum((cuts.perturb_speed(rate) for rate in (0.8, 0.9, 1.1, 1.2)), cuts).to_eager()
    extractor = Fbank(FbankConfig(num_mel_bins=40))
    scaled.compute_and_store_features(extractor, out, cores(), storage_type=NumpyHdf5Writer, progress_bar=False)
    return time.perf_counter() - began


def our_work(table, lexicon, out):
    from acoustics.corpora.corpus import read_corpus
    from acoustics.frontend.extract import extract_features
    from acoustics.frontend.settings import FeatureSettings, PerturbSettings

    cuts = read_corpus(table, lexicon).cuts
    began = time.perf_counter()
    extract_features(cuts, Parts(out), FeatureSettings().resolved(cuts), PerturbSettings())
    return time.perf_counter() - began


def timed(*arguments, **environment):
    """A fresh process's wall time and output. It is given a scratch folder as its last argument."""
    with TemporaryDirectory() as out:
        began = time.perf_counter()
        done = subprocess.run(
            [sys.executable, "-m", *arguments, out], check=True, capture_output=True, env=os.environ | environment
        )
        return time.perf_counter() - began, done.stdout


def compare(table, lexicon):
    command = ["phonetrack", "run", "commands", "--corpus", table, "--lexicon", lexicon, "--to", "features", "--out"]
    timed(*command)  # fills the caches of compiled code and of files
    rounds = []
    for _ in range(REPEATS):
        # Without this setting lhotse's workers fight over the cores, and the ratio flatters us.
        their_command, their_work = timed(__spec__.name, "--lhotse", table, OMP_NUM_THREADS="1")
        ours = float(timed(__spec__.name, "--ours", table, lexicon)[1])
        rounds.append((float(their_work), ours, their_command, timed(*command)[0]))
    best = [min(column) for column in zip(*rounds, strict=True)]
    for name, (theirs, ours) in (("work", best[:2]), ("command", best[2:])):
        print(f"{name}: lhotse {theirs:.2f} s, phonetrack {ours:.2f} s, {theirs / ours:.1f} times as fast")


if __name__ == "__main__":
    if side := {"--lhotse": lhotse_work, "--ours": our_work}.get(sys.argv[1]):
        print(side(*map(Path, sys.argv[2:])))
    else:
        compare(*sys.argv[1:])

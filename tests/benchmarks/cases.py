"""What `python -m tests.benchmarks` times. A case is a name, our command or call, and any peer's name and call."""

import csv
import subprocess
import sys
from functools import partial
from pathlib import Path
from typing import NamedTuple

import librosa
import numpy as np
import torch
from torchaudio.compliance.kaldi import fbank

from acoustics.audio import read_audio
from acoustics.cache import Cache
from acoustics.corpora.corpus import read_corpus
from acoustics.corpora.importers import list_corpus
from acoustics.frontend.filterbank import filterbank
from acoustics.frontend.tempo import time_scale
from acoustics.lexicon import lexicon_for
from acoustics.recognition import api
from acoustics.recognition.model import Model
from phonetrack.workers import cores
from recipes.live.controller import Controller
from recipes.pipeline import run_recipe
from recipes.recipe import load_recipe
from tests import kaldi
from tests.benchmarks.front_end import timed
from tests.benchmarks.kaldi import write_data
from tests.toy import write_table, write_toy_corpus
from tracking.dataset import DialogueDataset
from tracking.dialogue_files import read_sets
from tracking.trackers.catalogue import load_tracker

LHOTSE_CHECK = """
import csv, sys, lhotse
for row in csv.DictReader(open(sys.argv[1])):
    lhotse.validate(lhotse.Recording.from_file(row["path"]), read_data=True)
"""


class Inputs(NamedTuple):
    folder: Path  # with all.csv, train.csv, test.csv and one.csv, which has one speaker's training takes
    lexicon: Path
    speaker: str
    recipe: list
    home: list  # how `enrol` gets its ontology
    calls: Path
    copies: int  # of one recording, end to end


def inputs(data, work):
    if not (toy := work / "toy").exists():
        toy.mkdir(parents=True)
        write_toy_corpus(toy)
        (toy / "home.toml").write_text('slots = ["thing", "do"]\n[goals]\nlamp = ["up", "down"]\ndoor = ["open"]\n')
    speech, lists = data / "speech", "scripts/config"
    cut_down = ["commands", *(f"--set={each}" for each in ("preset=fast", "track.seeds=1", "track.epochs=18"))]
    sizes = {
        "small": Inputs(
            work / "small",
            toy / "lexicon.txt",
            "bob",
            [toy / "recipe.toml"],
            ["--ontology", toy / "home.toml"],
            data / f"dstc/dstc3/{lists}/dstc3_seed.flist",
            1,
        ),
        "large": Inputs(
            work / "large",
            speech / "commands-lexicon.txt",
            "s02",
            cut_down,
            [],
            data / f"dstc/dstc2/{lists}/dstc2_test.flist",
            60,
        ),
    }
    for given, table in zip(sizes.values(), (toy / "table.csv", speech / "impaired-all.csv"), strict=True):
        given.folder.mkdir(exist_ok=True)
        header, *rows = csv.reader(table.read_text().splitlines())
        rows = [[table.parent / path, *rest] for path, *rest in rows]
        train, test = ([row for row in rows if row[4] == split] for split in ("train", "test"))
        one = [row for row in train if row[1] == given.speaker]
        for name, own in {"all": rows, "train": train, "test": test, "one": one}.items():
            write_table(given.folder / f"{name}.csv", own, header)
    return sizes


def cases(given):
    yield from recogniser_commands(given)
    yield from tracker_commands(given)
    yield from library_calls(given)


def recogniser_commands(given):
    here, words, model = given.folder, ["--lexicon", given.lexicon], given.folder / "train"
    everything, train, test, one = (here / f"{name}.csv" for name in ("all", "train", "test", "one"))
    files, run = (
        [each.path for each in list_corpus(test).entries],
        ["run", *given.recipe, "--corpus", everything, *words],
    )
    theirs = KaldiSystem(here, given.lexicon)
    yield "--help", ["--help"]
    check = partial(subprocess.run, [sys.executable, "-c", LHOTSE_CHECK, everything], check=True)
    yield "check", ["check", everything, *words], "lhotse's `validate`", check
    features = partial(timed, "tests.benchmarks.front_end", "--lhotse", everything, OMP_NUM_THREADS="1")
    command = ["run", "commands", "--corpus", everything, *words, "--to", "features", "--out", "{}"]
    yield "run --to features", command, "lhotse", features
    yield "run", [*run, "--out", "{}"]
    yield "run, up to date", [*run, "--out", here / "run"]
    yield "train", ["train", train, *words, "--preset", "fast", "--out", "{}"], "Kaldi's monophones", theirs.train
    yield "adapt", ["adapt", model, one, "--out", "{}"]
    yield "recognize", ["recognize", model, test], "Kaldi's monophones", theirs.recognise
    yield "recognize one file", ["recognize", model, files[0]]
    yield "align", ["align", model, train, "--out", "{}"], "Kaldi's monophones", theirs.align
    yield "commands", ["commands", model, train, "--speaker", given.speaker]
    yield "enrol", ["enrol", one, "--model", model, *given.home, "--out", "{}"]
    yield "talk", ["talk", here / "enrol", *files[: 3 * given.copies]]
    for form in ("kaldi", "lhotse", "dialogues", "dstc"):
        yield f"export {form}", ["export", form, here / "run", "--out", "{}"]
    output = ["--nbest", theirs.test / "nbest", "--acoustic-costs", theirs.test / "costs"]
    output += ["--symbols", theirs.system / "words.txt", "--trained-on", theirs.system]
    yield "import kaldi", ["import", "kaldi", theirs.test, *output, *words, "--out", "{}"]


def tracker_commands(given):
    here, calls = given.folder, given.calls
    for kind in ("lstm", "joint"):
        yield f"tracker train {kind}", ["tracker", "train", kind, here / "run", "--out", "{}"]
    for kind in ("partition", "maxent"):
        yield f"tracker train {kind}", ["tracker", "train", kind, calls, "--out", "{}"]
    for kind, dialogues in (("lstm", here / "run"), ("joint", here / "run"), ("partition", calls), ("maxent", calls)):
        yield (
            f"tracker run {kind}",
            ["tracker", "run", here / f"tracker-train-{kind}", dialogues, "--out", "{}/out.json"],
        )
    yield "tracker run focus", ["tracker", "run", "focus", calls, "--out", "{}/out.json"]
    yield "tracker score calls", ["tracker", "score", here / "tracker-run-focus/out.json", calls]
    yield "tracker score dialogues", ["tracker", "score", here / "tracker-run-joint/out.json", here / "run"]
    dictionary = ["--lexicon", given.lexicon] * (given.copies == 1)
    yield "tracker encoder", ["tracker", "encoder", *dictionary, "--set", "steps=200", "--out", "{}"]


def library_calls(given):
    """In a process that has loaded its libraries and compiled code."""
    here = given.folder
    entries = list_corpus(here / "test.csv").entries
    word, rate = read_audio(entries[0].path)
    samples, model, controller = np.tile(word, given.copies), Model.load(here / "train"), Controller(here / "enrol")
    train, one = (read_corpus(here / f"{name}.csv", given.lexicon) for name in ("train", "one"))
    stretch = partial(librosa.effects.time_stretch, samples, rate=0.9)
    stretch(), time_scale(word, rate, 0.9)
    yield "time_scale()", partial(time_scale, samples, rate, 0.9), "librosa", stretch
    theirs = partial(fbank, torch.from_numpy(samples)[None], num_mel_bins=40)
    yield "filterbank()", partial(filterbank, samples, rate), "torchaudio", theirs
    yield "read_corpus()", partial(read_corpus, here / "all.csv", given.lexicon)
    yield "run_recipe(), up to date", partial(run_recipe, load_recipe(here / "run/recipe.toml"), here / "run")
    yield "api.train()", partial(api.train, train, preset="fast")
    yield "api.adapt()", partial(api.adapt, model, one)
    yield "api.recognize_all()", lambda: list(api.recognize_all(model, entries))
    yield "api.align()", lambda: list(api.align(model, train))
    yield "api.commands()", partial(api.commands, model, train, given.speaker)
    yield "Model.load()", partial(Model.load, here / "train")
    yield "Model.recognize()", partial(model.recognize, samples, rate)
    yield "Controller.hear()", partial(controller.hear, word, rate)
    yield "Cache.read()", partial(Cache.read, here / "run/cache/posteriors.h5")
    yield "read_sets()", partial(read_sets, here / "run/simulate", ["test"])
    tests = read_sets(here / "run/simulate", ["test"])[0].dialogues
    for kind in ("lstm", "joint"):
        yield f"Tracker.track() of {kind}", partial(load_tracker(here / f"tracker-train-{kind}").track, tests)
    yield "DialogueDataset", lambda: list(DialogueDataset(here / "run/simulate", "train"))


class KaldiSystem:
    """Each step includes its features, but not the conversion of the audio to WAV."""

    def __init__(self, folder, lexicon):
        self.system, self.test, self._lexicon = folder / "kaldi-train", folder / "kaldi-test", lexicon_for([], lexicon)
        for data, table in ((self.system, "train.csv"), (self.test, "test.csv")):
            if not data.exists():
                data.mkdir()
                write_data(data, folder / table)

    def train(self):
        kaldi.write_features(self.system, cores())
        kaldi.train_monophones(self.system, self._lexicon, cores(), iterations=40)

    def recognise(self):
        kaldi.write_features(self.test, cores())
        kaldi.decode(self.test, self.system, cores(), "--beam=13 --lattice-beam=6")  # as in its standard script

    def align(self):
        kaldi.write_features(self.system, cores())
        graphs = "compile-train-graphs tree final.mdl L.fst ark:text.JOB ark:-"
        align = f"gmm-align-compiled --retry-beam=400 final.mdl ark:- {kaldi.FEATURES} ark:-"
        kaldi.shell(self.system, f"{graphs} | {align} | ali-to-phones --ctm-output final.mdl ark:- ctm.JOB", cores())

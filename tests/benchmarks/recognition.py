"""The recogniser's figures: `python -m tests.benchmarks.recognition DATA WORK PART [CASE ...]`.

DATA is the test data, and WORK a folder in which models are kept for the next call. PART is `errors`, `adaptation`,
`english`, `confidence` or `latency`. A CASE of `errors` is a benchmark and a preset, such as `digits:pretrained`.
The variable SEEDS, such as `0,1`, chooses other seeds than 0, 1 and 2.
"""

import csv
import os
import sys
import time
from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np

from acoustics.audio import read_audio
from acoustics.corpora.corpus import read_corpus
from acoustics.corpora.importers import list_corpus
from acoustics.evaluation.figures import calibration_error
from acoustics.lexicon import Lexicon, lexicon_for
from acoustics.recognition import api
from acoustics.recognition.model import Model
from phonetrack.workers import in_parallel, using
from tests.benchmarks import rushed
from tests.benchmarks.conditions import RATE, across_a_room, over_talk, read, sentences

SEEDS = [int(seed) for seed in os.environ.get("SEEDS", "0,1,2").split(",")]
CASES = [f"{name}:default" for name in ("halting", "impaired", "typical", "digits", "unseen", "rushed")]
CASES += [f"{name}:pretrained" for name in ("halting", "impaired", "digits")]
CONDITIONS = {"typical": (across_a_room, over_talk), "impaired": (across_a_room, over_talk)}
COMMANDS, PHRASES = 19, 20


def table(name):
    if not name.startswith("rushed"):
        return SPEECH / f"{name}.csv"
    if not (WORK / "rushed").exists():
        rushed.write_tables(SPEECH.resolve(), WORK.resolve() / "rushed")
    return WORK / f"rushed/{name}.csv"


def corpus(name):
    return read_corpus(table(name), SPEECH / f"{'digits' if 'digits' in name else 'commands'}-lexicon.txt")


def model(name, seed=0, preset="default"):
    if not (folder := WORK / f"{name}-{preset}-{seed}").exists():
        began = time.perf_counter()
        api.train(corpus(f"{name}-train"), preset=preset, changes={"seed": seed}).save(folder)
        print(f"  {folder.name} trained in {time.perf_counter() - began:.0f} s", flush=True)
    return Model.load(folder)


@cache
def recordings(name, condition=None):
    rng, entries = np.random.default_rng(0), list_corpus(table(f"{name}-test")).entries
    return [(it, condition(read(it.path), SPEECH, rng) if condition else read(it.path)) for it in entries]


def alone(recogniser, name, condition=None):
    """The word error in % and the calibration error, one file at a time."""
    takes = recordings(name, condition)
    scores = np.array(list(in_parallel(lambda take: recogniser.hear(take[1], RATE, take[0].speaker).scores, takes)))
    said = np.array([recogniser.lexicon.index[entry.word] for entry, _ in takes])
    return 100 * np.mean(scores.argmax(axis=1) != said), calibration_error(scores, said)


def as_a_corpus(recogniser, name):
    results = api.recognize_all(recogniser, list_corpus(table(f"{name}-test")).entries)
    return 100 * np.mean([result.nbest[0][0] != entry.word for entry, result in results])


def show(title, figures, more=""):
    print(f"{title}: {np.mean(figures):.2f} {np.round(figures, 2)}{more}", flush=True)


def errors(*cases):
    for case in cases or CASES:
        name, preset = case.split(":")
        models = [model(name, seed, preset) for seed in SEEDS]
        for condition in (None, *(CONDITIONS.get(name, ()) if preset == "default" else ())):
            found, calibration = np.transpose([alone(each, name, condition) for each in models])
            show(f"{case}, {condition.__name__ if condition else 'alone'}", found, f", ECE {calibration.mean():.3f}")
        if name in ("typical", "digits"):  # whose speakers are new to the model
            show(f"{case}, as a corpus", [as_a_corpus(each, name) for each in models])


def adaptation():
    bases, enrol = [model("typical", seed) for seed in SEEDS], corpus("impaired-enrol")
    show("no takes", [alone(base, "impaired")[0] for base in bases])
    for takes in (1, 2):
        some = replace(enrol, cuts=type(enrol.cuts)([cut for cut in enrol.cuts if cut.supervisions[0].take <= takes]))
        began = time.perf_counter()
        adapted = [api.adapt(base, some) for base in bases]
        seconds = (time.perf_counter() - began) / sum(len(reports) for _, reports in adapted)
        show(f"{takes} takes", [alone(each, "impaired")[0] for each, _ in adapted], f", {seconds:.1f} s a speaker")


def english():
    """The phrases are the short sentences of speakers whom it never heard, whose texts nobody said in training."""
    bundled = Model.load("english")
    for name in ("english", "digits"):
        error, calibration = alone(bundled.for_words(entry.word for entry, _ in recordings(name)), name)
        print(f"{name}-test with no takes: {error:.2f}, ECE {calibration:.3f}")
    trained = {row["text"] for row in sentences(SPEECH, reported=False)}
    rows = [row for row in sentences(SPEECH) if 2 <= len(row["text"].split()) <= 4 and row["text"] not in trained]
    known, rng = bundled.for_words(row["text"] for row in rows), np.random.default_rng(0)
    wrong = []
    for row in (row for row in rows if row["text"] in known.lexicon.index):
        scores, said = known.hear(read(SPEECH / row["path"]), RATE).scores, known.lexicon.index[row["text"]]
        rivals = [rng.choice(np.delete(scores, said), PHRASES - 1, replace=False) for _ in range(100)]
        wrong.append(np.mean(np.max(rivals, axis=1) >= scores[said]))
    print(f"{len(wrong)} phrases that it never heard, among {PHRASES}: {100 * np.mean(wrong):.2f}")


def confidence():
    entries = list_corpus(SPEECH / "impaired-test.csv").entries
    foreign = [read_audio(entry.path) for entry in list_corpus(SPEECH / "digits-test.csv").entries[::5]]
    rng = np.random.default_rng(0)
    noises = [(0.1 * np.convolve(rng.normal(size=16000), np.hanning(n + 3) / (n + 1)), 16000) for n in range(60)]
    for seed in SEEDS:
        own = model("impaired", seed)
        heard = [own.hear(*read_audio(entry.path), entry.speaker) for entry in entries]
        scores, said = np.array([each.scores for each in heard]), np.array([own.lexicon.index[e.word] for e in entries])
        subset = np.sort(np.random.default_rng(seed).permutation(len(own.lexicon.words))[:COMMANDS])
        inside = np.isin(said, subset)
        narrowed = calibration_error(scores[inside][:, subset], np.searchsorted(subset, said[inside]))
        print(f"seed {seed}: calibration error {calibration_error(scores, said):.3f}, {COMMANDS} words {narrowed:.3f}")

        def unexplained(decodings, subset=subset):
            """Above 1 is rejected."""
            return np.array(
                [(h.background - h.scores[subset].max()) / max(h.background - h.least_score, 1e-9) for h in decodings]
            )

        commands, others = unexplained(heard)[inside], {"the other words": unexplained(heard)[~inside]}
        for kind, sounds in (("English digits", foreign), ("noise", noises)):
            others[kind] = unexplained(
                [own.hear(*sound, entries[7 * n % len(entries)].speaker) for n, sound in enumerate(sounds)]
            )
        for limit in (1, np.quantile(commands, 0.95)):
            shares = {kind: f"{np.mean(each >= limit):.1%}" for kind, each in {"commands": commands, **others}.items()}
            print(f"  rejected at {'the default' if limit == 1 else '5% of commands'}: {shares}")


def latency():
    """UASpeech's 449 words, their pronunciations mapped onto the model's phones."""
    own = model("typical")
    with (SPEECH.parent / "uaspeech-words.tsv").open() as file:
        english = lexicon_for(row["word"].lower() for row in csv.DictReader(file, delimiter="\t"))
    phones = dict(zip(english.phones, [*own.lexicon.phones, *own.lexicon.phones[1:]], strict=False))
    entries = {word: [[phones[p] for p in each] for each in variants] for word, variants in english.entries.items()}
    own = replace(own, lexicon=Lexicon.of(entries, own.lexicon.phones))
    takes = [read_audio(entry.path)[0] for entry in list_corpus(SPEECH / "impaired-test.csv").entries[:3]]
    samples, seconds = np.concatenate(takes)[:32000], []
    for _ in range(200):
        began = time.perf_counter()
        own.recognize(samples, 16000)
        seconds.append(time.perf_counter() - began)
    print(f"2 s against {len(entries)} words: median {1000 * np.median(seconds):.1f} ms")


if __name__ == "__main__":
    SPEECH, WORK = Path(sys.argv[1], "speech"), Path(sys.argv[2])
    with using(device="auto"):
        {part.__name__: part for part in (errors, adaptation, english, confidence, latency)}[sys.argv[3]](*sys.argv[4:])

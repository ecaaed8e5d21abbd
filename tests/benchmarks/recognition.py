"""The recogniser's figures: `python -m tests.benchmarks.recognition DATA WORK PART [CASE ...]`.

DATA is the test data, and WORK a folder in which models are kept for the next call. PART is `errors`,
`adaptation`, `confidence` or `latency`. A CASE of `errors` is a benchmark and a preset, such as `digits:pretrained`.
"""

import csv
import sys
import time
from dataclasses import replace
from pathlib import Path

import numpy as np

from acoustics.audio import read_audio
from acoustics.corpora.corpus import read_corpus
from acoustics.corpora.importers import list_corpus
from acoustics.evaluation.figures import calibration_error
from acoustics.lexicon import Lexicon, lexicon_for
from acoustics.recognition import api
from acoustics.recognition.model import Model

SEEDS = (0, 1, 2)
CASES = ("impaired:default", "typical:default", "unseen:default", "digits:default", "digits:pretrained")
COMMANDS = 19


def corpus(name):
    return read_corpus(SPEECH / f"{name}.csv", SPEECH / f"{'digits' if 'digits' in name else 'commands'}-lexicon.txt")


def model(name, seed=0, preset="default"):
    if not (folder := WORK / f"{name}-{preset}-{seed}").exists():
        api.train(corpus(f"{name}-train"), preset=preset, changes={"seed": seed}).save(folder)
    return Model.load(folder)


def word_error(recogniser, name, alone=True):
    results = api.recognize_all(recogniser, list_corpus(SPEECH / f"{name}-test.csv").entries, alone=alone)
    return 100 * np.mean([result.nbest[0][0] != entry.word for entry, result in results])


def errors(*cases):
    for case in cases or CASES:
        name, preset = case.split(":")
        models = [model(name, seed, preset) for seed in SEEDS]
        for alone in (True, False):
            found = [word_error(each, name, alone) for each in models]
            print(
                f"{case}, {'alone' if alone else 'as a corpus'}: {np.mean(found):.2f} {np.round(found, 2)}", flush=True
            )


def adaptation():
    base, enrol = model("typical"), corpus("impaired-enrol")
    print(f"no takes: {word_error(base, 'impaired'):.1f}")
    for takes, words in ((1, base.lexicon.words[::2]), (1, base.lexicon.words), (2, base.lexicon.words)):
        cuts = [cut for cut in enrol.cuts if (said := cut.supervisions[0]).take <= takes and said.text in words]
        began = time.perf_counter()
        adapted, reports = api.adapt(base, replace(enrol, cuts=type(enrol.cuts)(cuts)))
        seconds = (time.perf_counter() - began) / len(reports)
        print(f"{takes} takes of {len(words)} words: {word_error(adapted, 'impaired'):.1f}, {seconds:.1f} s a speaker")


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
    {part.__name__: part for part in (errors, adaptation, confidence, latency)}[sys.argv[3]](*sys.argv[4:])

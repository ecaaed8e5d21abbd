"""A tiny language of buzzed vowels, which a small network learns in seconds."""

import csv

import numpy as np
import soundfile
import tomli_w
from scipy.signal import iirpeak, lfilter

from acoustics.cache import Cache, Row
from acoustics.lexicon import Lexicon
from phonetrack.settings import assignments

RATE = 16000
FORMANTS = {"a": (750, 1200), "e": (500, 1900), "i": (280, 2400), "o": (480, 800), "s": (2800, 3300), "u": (300, 1300)}
WORDS = {
    "yes": "i e s",
    "no": "a o",
    "lamp": "a s i",
    "door": "o e a",
    "fan": "s a e",
    "radio": "e i o",
    "open": "o s e",
    "shut": "s o i",
    "up": "i a",
    "down": "e o s",
}
UNHEARD = {"tea": "s i a o"}
SPEAKERS = {"ann": 1.06, "bob": 0.95, "<i>c/../$x$": 1.0}  # and how far their formants are moved
TARGETS = list(SPEAKERS)[1:]
QUICK = [
    "network.width=48",
    "network.reaches=[1]",
    "align.iterations=6",
    "align.components=2",
    "train.epochs=8",
    "train.batch=16",
    "adapt.epochs=1",
    "perturb.rates=[0.9, 1]",
]


def say(phones, rng, shift=1.0):
    """The samples of a word with some silence around it, and the sample at which each phone begins or ends."""
    pieces = [np.zeros(int(rng.uniform(0.1, 0.2) * RATE))]
    for phone in phones.split():
        length = int(rng.uniform(0.08, 0.16) * RATE)
        source = rng.normal(size=length) if phone == "s" else np.arange(length) % rng.integers(110, 150) == 0
        sound = sum(lfilter(*iirpeak(hz * shift, 8, RATE), source) for hz in FORMANTS[phone])
        pieces.append(0.08 * sound / sound.std())
    samples = np.concatenate([*pieces, np.zeros(int(rng.uniform(0.1, 0.2) * RATE))])
    return (samples + 0.001 * rng.normal(size=len(samples))).astype("f4"), np.cumsum(list(map(len, pieces)))


def write_table(path, rows, header=("path", "speaker", "word", "take", "split")):
    with path.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([header, *rows])
    return path


def record(folder, speaker, shift, words, takes, rng):
    """Write the takes, and return their rows: path, speaker, word and take."""
    rows = []
    for word, phones in words.items():
        for take in takes:
            path = folder / f"{shift}-{word}-{take}.wav"
            soundfile.write(path, say(phones, rng, shift)[0], RATE)
            rows.append((path.name, speaker, word, take))
    return rows


def write_toy_corpus(folder):
    rng = np.random.default_rng(0)
    rows = []
    for speaker, shift in SPEAKERS.items():
        for row in record(folder, speaker, shift, WORDS, (1, 2, 3, 4), rng):
            rows.append((*row, "test" if speaker in TARGETS and row[3] > 2 else "train"))
    write_table(folder / "table.csv", rows)
    (folder / "lexicon.txt").write_text("".join(f"{w} {p}\n" for w, p in (WORDS | UNHEARD).items()))
    (folder / "ontology.toml").write_text('slots = ["thing", "state"]\n[goals]\nlamp = ["on", "off"]\nfan = ["on"]\n')
    recipe = assignments(QUICK) | {
        "corpus": "table.csv",
        "lexicon": "lexicon.txt",
        "simulate": {"ontology": "ontology.toml", "dialogues": 60, "extra_dialogues": 12, "tuning_dialogues": 6},
        "track": {"epochs": 2, "seeds": 1, "few_seen": ["ValId"]},
    }
    (folder / "recipe.toml").write_text(tomli_w.dumps(recipe))
    return folder


def random_cache(seed=0, words=42, speakers=2, takes=(2, 3), skill=2.5):
    """A cache of made-up scores, with some training and test takes of each word at two rates."""
    rng = np.random.default_rng(seed)
    names = ["yes", "no", *(f"w{number}" for number in range(words - 2))]
    lexicon = Lexicon.of(
        {name: [["abcdefg"[i % 7], "abcdefg"[i // 7 % 7], "abc"[i // 49]]] for i, name in enumerate(names)}
    )
    rows = []
    for speaker in range(speakers):
        for word, column in lexicon.index.items():
            for take in range(sum(takes)):
                scores = skill * (rng.normal(size=words) + skill * (np.arange(words) == column))
                for rate in (0.9, 1):
                    steps = rng.dirichlet(np.ones(len(lexicon.phones)), rng.integers(2, 30))
                    label = f"s{speaker}-{word}-{take}-{rate}", f"s{speaker}", word, take, rate
                    split = "train" if take < takes[0] else "test"
                    rows.append(Row(*label, split, scores + 0.3 * rng.normal(size=words), 0, steps))
    return Cache.of(rows, lexicon)

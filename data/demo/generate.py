"""Synthesise the demo corpus with espeak-ng: `python data/demo/generate.py`.

The "impaired" speakers are a caricature made to be hard for a recogniser. They are not dysarthric speech.
Each speaker's takes go end to end into one Opus file, and `index.csv` says where each lies.
"""

import csv
import io
import subprocess
from pathlib import Path
from typing import NamedTuple

import numpy as np
import soundfile
from scipy.signal import lfilter

from acoustics.audio import resampled
from acoustics.frontend.tempo import time_scale
from acoustics.lexicon import lexicon_for
from phonetrack.workers import in_parallel

RATE = 16000
DIGITS = "zero one two three four five six seven eight nine"
ALPHABET = """alpha bravo charlie delta echo foxtrot golf hotel india juliet kilo lima mike november oscar papa
quebec romeo sierra tango uniform victor whiskey x-ray yankee zulu"""
COMMANDS = """command backspace delete enter tab escape alt control shift line paragraph sentence paste cut copy
upward downward left right"""
COMMON = """23 this 29 word 43 each 51 up 52 other 53 about 54 out 55 many 60 some 63 make 64 like 67 time 69 look
70 more 72 go 73 see 74 number 75 no 76 way 78 people 81 first 82 water 84 call 88 now 89 find 90 long 91 down
92 day 100 yes"""
# UASpeech's code for each word.
WORDS = {
    **{f"D{number}": word for number, word in enumerate(DIGITS.split())},
    **{f"L{word[0].upper()}": word for word in ALPHABET.split()},
    **{f"C{number}": word for number, word in enumerate(COMMANDS.split(), 1)},
    **{f"CW{number}": word for number, word in zip(COMMON.split()[::2], COMMON.split()[1::2], strict=True)},
}

# Each CMUdict phone, espeak-ng's name for it, and the phones that it may slip to ("-" drops it).
PHONE_TABLE = """AA A: AH AO|AE a EH AH|AH V AA EH|AO O: AA OW|AW aU AA AO|AY aI AA AE|EH E AH IH|ER 3: AH UH
EY eI EH IY|IH I EH AH|IY i: IH EY|OW oU AO UH|OY OI AO OW|UH U AH OW|UW u: UH OW|B b M P V|CH tS SH T
D d N T -|DH D D V|F f P HH -|G g D K NG|HH h - F|JH dZ D ZH|K k T G HH -|L l W Y -|M m B N|N n D M -|NG N N G
P p B F -|R r W L -|S s TH SH T -|SH S S CH|T t D K -|TH T F T|V v B W|W w V -|Y j L -|Z z D S|ZH Z Z JH"""
PHONES = {row.split()[0]: row.split()[1:] for row in PHONE_TABLE.replace("\n", "|").split("|")}


class Speaker(NamedTuple):
    name: str
    voice: str
    pitch: int
    severity: float  # 0 for a control


SPEAKERS = (
    Speaker("CF21", "f1", 55, 0),
    Speaker("CF22", "f3", 65, 0),
    Speaker("CF23", "steph", 50, 0),
    Speaker("CM21", "m1", 45, 0),
    Speaker("CM22", "m3", 40, 0),
    Speaker("CM23", "m7", 55, 0),
    Speaker("F21", "f2", 60, 0.8),
    Speaker("F22", "f4", 45, 1.0),
    Speaker("F23", "linda", 50, 0.9),
    Speaker("M21", "m2", 35, 1.0),
    Speaker("M22", "m4", 50, 0.75),
    Speaker("M23", "m6", 45, 0.9),
)
HABIT_SHARE = 0.45  # of phones, at severity 1, that a speaker always replaces in the same way
SLIP_CHANCE = 0.75  # of any other phone slipping in one take


def spoken_phones(phones: tuple[str, ...], habits: dict[str, str], chance: float, rng: np.random.Generator) -> str:
    """One take's phones as espeak-ng writes them, with the first vowel stressed."""
    said = [
        habits.get(phone) or (str(rng.choice(PHONES[phone][1:])) if rng.random() < chance else phone)
        for phone in phones
    ]
    said = [phone for phone in said if phone != "-"]
    stressed = next(place for place, phone in enumerate(said) if phone[0] in "AEIOU")
    return "|".join("'" * (place == stressed) + PHONES[phone][0] for place, phone in enumerate(said))


def synthesised(phones: str, speaker: Speaker, rng: np.random.Generator) -> np.ndarray:
    words_a_minute = round((165 - 45 * speaker.severity) * rng.uniform(0.85, 1.15))
    pitch = round(speaker.pitch + rng.normal(0, 4 + 8 * speaker.severity))
    options = ["-v", f"en-us+{speaker.voice}", "-s", str(words_a_minute), "-p", str(pitch), "-a", "60", "-z"]
    wav = subprocess.run(["espeak-ng", *options, "--stdout", f"[[{phones}]]"], capture_output=True, check=True)
    samples, rate = soundfile.read(io.BytesIO(wav.stdout), dtype="float32")
    loud = np.flatnonzero(np.abs(samples) > 1e-3)
    # A sample rate that is slightly wrong moves the formants, as no two takes have quite the same.
    stated = round(rate * np.exp(rng.normal(0, 0.015 + 0.05 * speaker.severity)))
    return resampled(samples[loud[0] : loud[-1]], stated, RATE)


def unsteady(samples: np.ndarray, severity: float, rng: np.random.Generator) -> np.ndarray:
    """Uneven pace and loudness, a changing timbre, and a room's noise before, during and after."""
    pieces = np.array_split(samples, max(len(samples) // 2400, 1))
    paces = np.exp(rng.normal(-0.1 * severity, 0.05 + 0.3 * severity, len(pieces)))
    samples = np.concatenate([time_scale(piece, RATE, pace) for piece, pace in zip(pieces, paces, strict=True)])
    knots = rng.normal(0, 0.1 + 0.5 * severity, len(pieces) + 2)
    samples = samples * np.exp(np.interp(np.linspace(0, len(knots) - 1, len(samples)), range(len(knots)), knots))
    samples = lfilter([1], [1, -rng.uniform(0, 0.2 + 0.6 * severity)], samples)
    samples = np.pad(samples / samples.std(), rng.integers(RATE // 10, RATE // 4, 2))
    noise = lfilter([0.6], [1, -0.8], rng.normal(size=len(samples)))
    samples += noise * 10 ** (-(rng.uniform(32, 42) - 22 * severity) / 20)
    return (samples * rng.uniform(0.3, 0.7) / np.abs(samples).max()).astype(np.float32)


def record(speaker: Speaker) -> list[tuple[str, int, str, str, int]]:
    """Write one speaker's Opus file, and return its rows of the index."""
    rng = np.random.default_rng(list(speaker.name.encode()))
    lexicon = lexicon_for(WORDS.values())
    habits = {
        phone: str(rng.choice(row[1:]))
        for phone, row in PHONES.items()
        if rng.random() < HABIT_SHARE * speaker.severity
    }
    rows = []
    path = Path(__file__).with_name(f"{speaker.name}.opus")
    with soundfile.SoundFile(path, "w", RATE, 1, "OPUS", format="OGG", compression_level=0.945) as file:
        for block in (1, 2, 3):
            for code, word in WORDS.items():
                phones = spoken_phones(lexicon.entries[word][0], habits, SLIP_CHANCE * speaker.severity, rng)
                take = unsteady(synthesised(phones, speaker, rng), speaker.severity, rng)
                file.write(take)
                rows.append((speaker.name, block, code, word.upper(), len(take)))
    return rows


if __name__ == "__main__":
    with Path(__file__).with_name("index.csv").open("w", newline="") as index:
        writer = csv.writer(index, lineterminator="\n")
        writer.writerow(["speaker", "block", "code", "word", "samples"])
        for rows in in_parallel(record, SPEAKERS):
            writer.writerows(rows)

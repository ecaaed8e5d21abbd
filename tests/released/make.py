"""Write one of everything that users store, with what the installed release makes of it.

Run it with a released phonetrack, in an empty folder: `python make.py ARCHIVE.tar.xz`. It uses only documented
commands. `test_released.py` gives the commands of `ANSWERS` again with today's code, and expects the same answers.
"""

import json
import shutil
import subprocess
import sys
import tarfile
from pathlib import Path

import numpy as np
import soundfile

WORDS = ["yes", "no", "lamp", "fan", "up", "down", "tea", "door", "shut", "volume_up"]
RECIPE = """corpus = "corpus"
lexicon = "letters"
[perturb]
rates = [0.9, 1]
[align]
iterations = 6
components = 2
[network]
width = 24
reaches = [1]
[train]
epochs = 8
batch = 16
[adapt]
epochs = 1
[simulate]
ontology = "home.toml"
dialogues = 30
test_dialogues = 10
extra_dialogues = 4
tuning_dialogues = 4
[track]
unseen = ["ValAcc-PostSeq", "ValPhEnc", "Focus", "MaxEnt", "Partition", "Combined", "Joint"]
phone_encoder = "phone-encoder"
epochs = 1
seeds = 1
"""
CALLS = "calls/scripts/config/{}-1.flist"
TRACKERS = ["Baseline", "ValAcc-PostSeq", "ValPhEnc", "Focus", "MaxEnt", "Partition", "Combined", "Joint"]
SPOKEN = [f"corpus/Ann/{word}/2.flac" for word in ("lamp", "up", "yes", "fan", "down", "yes")]
# Each command prints its answer as lines of JSON, or writes it to answer.json.
ANSWERS = {
    "model": "recognize model corpus --alone --json --nbest 3",
    "model of a run": "recognize run/adapt/model corpus --alone --json --nbest 3",
    "model with an encoder": "recognize encoder-model corpus --speakers Ann --alone --json --nbest 3",
    "commands": "commands model corpus --speaker Bob --best 4 --json",
    "system": f"talk system {' '.join(SPOKEN)}",
    **{name: f"tracker run run/track/unseen/{name}-1 run --out answer.json" for name in TRACKERS},
    "data set": "tracker run wang-lemon dialogues --out answer.json",
    "calls": f"tracker run call-tracker {CALLS.format('test')} --out answer.json",
}


def say(word, rng):
    """Each letter is a buzz with two resonances of its own, at 8 kHz."""
    parts = [np.zeros(600)]
    for letter in word.replace("_", ""):
        time = np.arange(rng.integers(600, 900)) / 8000
        harmonics = np.arange(1, 25)[:, None] * rng.uniform(110, 140)
        peaks = np.array([300 + ord(letter) * 131 % 600, 1000 + ord(letter) * 577 % 2300]) * rng.normal(1, 0.04, 2)
        levels = sum(1 / (1 + ((harmonics - peak) / 90) ** 2) for peak in peaks)
        parts.append(0.002 * (levels * np.sin(2 * np.pi * harmonics * time)).sum(axis=0))
    samples = np.concatenate([*parts, np.zeros(600)])
    return samples + 4e-5 * rng.normal(size=len(samples))


def phonetrack(command):
    program = Path(sys.executable).with_name("phonetrack")
    return subprocess.run([program, *command.split()], check=True, stdout=subprocess.PIPE, text=True).stdout


def answer(command, run=phonetrack):
    printed, path = run(command), Path("answer.json")
    if not path.exists():
        return [json.loads(line) for line in printed.splitlines()]
    written = json.loads(path.read_text())
    path.unlink()
    return written


def write_inputs():
    import transformers

    rng = np.random.default_rng(0)
    for speaker in ("Ann", "Bob"):
        for word in WORDS:
            Path("corpus", speaker, word).mkdir(parents=True)
            for take in (1, 2, 3):
                soundfile.write(f"corpus/{speaker}/{word}/{take}.flac", say(word, rng), 8000)
    Path("home.toml").write_text('slots = ["device", "action"]\n[goals]\nlamp = ["up", "down"]\nfan = ["up", "down"]\n')
    Path("recipe.toml").write_text(RECIPE)
    Path("letters.txt").write_text("".join(f"{word} {' '.join(word.replace('_', ''))}\n" for word in WORDS))
    sizes = {"hidden_size": 8, "num_hidden_layers": 3, "num_attention_heads": 2, "intermediate_size": 8}
    sizes |= {"conv_dim": (4,) * 7, "num_conv_pos_embeddings": 4, "num_conv_pos_embedding_groups": 2}
    config = transformers.Wav2Vec2Config(**sizes, do_stable_layer_norm=True, feat_extract_norm="layer")
    transformers.Wav2Vec2Model(config).save_pretrained("encoder")


if __name__ == "__main__":
    write_inputs()
    small = "--lexicon letters --set network.width=24 --set network.reaches=[1] --set train.epochs=6"
    phonetrack("tracker encoder --out phone-encoder --lexicon letters.txt --set steps=20 --set size=4")
    phonetrack("run recipe.toml --out run")
    phonetrack(f"train corpus --speakers Ann --out base {small}")
    phonetrack("adapt base corpus --speakers Bob --out model --set adapt.epochs=2")
    phonetrack(
        f"train corpus --speakers Ann --out encoder-model {small} --set features.encoder=encoder --set features.layer=2"
    )
    phonetrack(f"enrol corpus --speakers Ann --ontology home.toml --out system {small}")
    phonetrack("export dialogues run --out dialogues")
    phonetrack("export dstc run --out calls")
    phonetrack(f"tracker train best {CALLS.format('train')} --out call-tracker --set epochs=1 --set seeds=1")
    for used in ("base", "encoder", "calls/data/train-1", "calls/data/extra-1"):
        shutil.rmtree(used)
    Path("answers.json").write_text(json.dumps({name: answer(command) for name, command in ANSWERS.items()}))
    with tarfile.open(sys.argv[1], "w:xz") as archive:
        for path in sorted(Path().iterdir()):
            archive.add(path)

"""Our training beside Kaldi's: `python -m tests.benchmarks.kaldi SPEECH_FOLDER [PRESET ...]`, with Kaldi on PATH.

Kaldi's time is for its features and 40 iterations of monophone training on `impaired-train.csv`, with the
schedule of its standard script and one job a core. Ours are whole commands.
"""

import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import soundfile

from acoustics.corpora.importers import list_corpus
from acoustics.lexicon import lexicon_for
from phonetrack.workers import cores
from tests.kaldi import train_monophones, write_features


def write_data(data, table):
    """A data directory of a table's recordings. Kaldi reads WAV only, and is not charged for the conversion."""
    entries = {f"{table.stem}{number:06}": entry for number, entry in enumerate(list_corpus(table).entries)}
    speakers = sorted({entry.speaker for entry in entries.values()})
    for name, entry in entries.items():
        soundfile.write(data / f"{name}.wav", *soundfile.read(entry.path))
    (data / "wav.scp").write_text("".join(f"{name} {data}/{name}.wav\n" for name in entries))
    (data / "text").write_text("".join(f"{name} {entry.word}\n" for name, entry in entries.items()))
    (data / "utt2spk").write_text("".join(f"{name} s{speakers.index(it.speaker)}\n" for name, it in entries.items()))


def kaldi_seconds(table, lexicon):
    with TemporaryDirectory() as scratch:
        write_data(data := Path(scratch), table)
        began = time.perf_counter()
        write_features(data, cores())
        train_monophones(data, lexicon_for([], lexicon), cores(), iterations=40)
        return time.perf_counter() - began


def our_seconds(*commands):
    """`{}` in an argument stands for a scratch folder."""
    with TemporaryDirectory() as scratch:
        began = time.perf_counter()
        for command in commands:
            arguments = [str(part).replace("{}", scratch) for part in command]
            done = subprocess.run([sys.executable, "-m", "phonetrack", *arguments], check=True, capture_output=True)
        return time.perf_counter() - began, done.stderr.decode().splitlines()[-1]


def compare(speech, presets):
    table, lexicon = speech / "impaired-train.csv", speech / "commands-lexicon.txt"
    kaldi = kaldi_seconds(table, lexicon)
    print(f"Kaldi, features and monophones: {kaldi:.1f} s")
    # This is more work than Kaldi's: features at five rates, the test takes' too, and a GMM for each fold.
    run = ["run", "commands", "--corpus", speech / "impaired-all.csv", "--lexicon", lexicon, "--out", "{}"]
    seconds, last = our_seconds([*run, "--to", "align"])
    print(f"run --to align: {seconds:.1f} s, {kaldi / seconds:.1f} times as fast ({last})")
    for preset in presets:
        train = ["train", table, "--lexicon", lexicon, "--preset", preset, "--out", "{}"]
        seconds, last = our_seconds(train, ["recognize", "{}", speech / "impaired-test.csv"])
        print(f"{preset}, train and recognize: {seconds:.1f} s, {seconds / kaldi:.2f} times Kaldi's. {last}")


if __name__ == "__main__":
    compare(Path(sys.argv[1]).resolve(), sys.argv[2:])

"""The bundled synthetic corpus, unpacked to a UASpeech tree."""

import csv
import itertools
from importlib.resources import files
from pathlib import Path

import soundfile

from phonetrack.progress import tracked
from phonetrack.workers import in_parallel

FOLDER = Path(str(files("phonetrack_data") / "demo"))
MICROPHONE = "M5"
DESCRIPTION = "the demo corpus: synthetic speech from espeak-ng, not dysarthric speech"


def unpack_demo(root: Path) -> None:
    """Write `audio/` and `mlf/` under `root`, laid out as in UASpeech's first release."""
    with (FOLDER / "index.csv").open(encoding="utf-8") as index:
        speakers = [list(rows) for _, rows in itertools.groupby(csv.DictReader(index), lambda row: row["speaker"])]

    def unpack(rows: list[dict[str, str]]) -> None:
        speaker = rows[0]["speaker"]
        audio = root / "audio" / ("control" if speaker.startswith("C") else "") / speaker
        audio.mkdir(parents=True)
        labels = ["#!MLF!#"]
        with soundfile.SoundFile(FOLDER / f"{speaker}.opus") as takes:
            for row in rows:
                name = f"{speaker}_B{row['block']}_{row['code']}_{MICROPHONE}"
                soundfile.write(audio / f"{name}.wav", takes.read(int(row["samples"])), takes.samplerate, "PCM_16")
                labels += [f'"*/{name}.lab"', row["word"], "."]
        (root / "mlf" / speaker).mkdir(parents=True)
        (root / "mlf" / speaker / f"{speaker}_word.mlf").write_text("\n".join(labels) + "\n", encoding="utf-8")

    for _ in tracked(in_parallel(unpack, speakers), "unpacking", len(speakers)):
        pass

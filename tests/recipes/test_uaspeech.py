import json

import numpy as np
import soundfile

from tests.toy import QUICK, RATE, UNHEARD, WORDS, say


def test_the_uaspeech_recipe_reports_by_speaker_group_and_heard_words(cli, toy, tmp_path):
    rng, root = np.random.default_rng(0), tmp_path / "UASpeech"
    for speaker in ("CM01", "F02", "M05", "M04"):
        audio, labels = root / "audio/noisereduce" / speaker, root / "mlf" / speaker
        audio.mkdir(parents=True), labels.mkdir(parents=True)
        takes = {f"B{block}_C{code}": word for block in (1, 2, 3) for code, word in enumerate(WORDS, 1)}
        lines = ["#!MLF!#"]
        for take, word in (takes | {"B2_UW1": "tea"}).items():
            samples = say((WORDS | UNHEARD)[word], rng)[0]
            for microphone in (2, 5):
                soundfile.write(audio / f"{speaker}_{take}_M{microphone}.wav", samples / microphone, RATE)
                lines += [f'"*/{speaker}_{take}_M{microphone}.lab"', word.upper(), "."]
        (labels / f"{speaker}_word.mlf").write_text("\n".join(lines))
    (root / "audio/noisereduce/F02/F02_B2_C3_M2.wav").write_bytes(b"")
    changes = [*QUICK, "train.epochs=2", f"simulate.ontology={toy}/ontology.toml", "track.unseen=[]"]
    changes += ["simulate.dialogues=20", "simulate.tuning_dialogues=2"]
    options = ["--corpus", root, "--lexicon", toy / "lexicon.txt", "--out", tmp_path / "run"]
    status, out, _ = cli("run", "uaspeech", *options, *(part for change in changes for part in ("--set", change)))
    results = json.loads((tmp_path / "run/report/results.json").read_text())
    totals = {
        key: {name: it["total"] for name, it in results[key].items()} for key in ("recognition", "groups", "words")
    }
    assert status == 0
    assert totals["recognition"] == {"F02": 21, "M04": 22, "M05": 22}
    assert list(totals["groups"].items()) == [("very low", 22), ("low", 21), ("mid", 22)]
    assert totals["words"] == {"heard": 59, "unheard": 6}
    assert results["dialogues"]["users"] == ["F02", "M05"]
    assert "Faults: 1." in out
    assert "F02_B2_C3_M2.wav</code>: empty file" in (tmp_path / "run/report/index.html").read_text()

"""A small tree with UASpeech's layout, through each of the literature's protocols."""

import json

import numpy as np
import pytest
import soundfile

from acoustics.recognition.model import Model
from recipes.stages.run import Run
from tests.sctk import needs_sctk, sclite
from tests.toy import QUICK, RATE, UNHEARD, WORDS, say

TESTED = ("F02", "M04", "M05")


@pytest.fixture(scope="module")
def tree(tmp_path_factory):
    """Each block has a word of its own, and the one of B2 is "tea". Three test takes are of a wrong word."""
    rng, root = np.random.default_rng(0), tmp_path_factory.mktemp("tree") / "UASpeech"
    for speaker in ("CM01", *TESTED):
        audio, labels = root / "audio/noisereduce" / speaker, root / "mlf" / speaker
        audio.mkdir(parents=True), labels.mkdir(parents=True)
        takes = {f"B{block}_C{code}": word for block in (1, 2, 3) for code, word in enumerate(WORDS, 1)}
        lines = ["#!MLF!#"]
        for take, word in (takes | {"B2_UW1": "tea", "B1_UW1": "sea"}).items():
            spoken = "up" if (speaker, take) in (("M04", "B2_C1"), ("M04", "B2_C2"), ("M05", "B2_C1")) else word
            samples = say((WORDS | UNHEARD | {"sea": "s i a"})[spoken], rng)[0]
            for microphone in (2, 5):
                soundfile.write(audio / f"{speaker}_{take}_M{microphone}.wav", samples / microphone, RATE)
                lines += [f'"*/{speaker}_{take}_M{microphone}.lab"', word.upper(), "."]
        (labels / f"{speaker}_word.mlf").write_text("\n".join(lines))
    (root / "audio/noisereduce/F02/F02_B2_C3_M2.wav").write_bytes(b"")
    (root.parent / "lexicon.txt").write_text(
        "".join(f"{w} {p}\n" for w, p in (WORDS | UNHEARD | {"sea": "s i a"}).items())
    )
    return root


@pytest.fixture
def run(cli, toy, tree, tmp_path):
    def run(*more):
        changes = [*QUICK, "train.epochs=1", "perturb.rates=1", f"simulate.ontology={toy}/ontology.toml"]
        changes += ["track.unseen=[]", "simulate.dialogues=20", "simulate.tuning_dialogues=2", *more]
        options = ["--corpus", tree, "--lexicon", tree.with_name("lexicon.txt"), "--out", tmp_path / "run"]
        status, out, err = cli("run", "uaspeech", *options, *(f"--set={change}" for change in changes))
        assert status == 0, err
        return out, json.loads((tmp_path / "run/report/results.json").read_text())

    return run


@needs_sctk
def test_it_reports_by_speaker_group_and_heard_words_and_sclite_agrees(run, tmp_path):
    out, results = run()
    for own, among in ((results, 12), (results["tested_words"], 11)):
        totals = {
            key: {name: it["total"] for name, it in own[key].items()} for key in ("recognition", "groups", "words")
        }
        assert own["among"] == among
        assert totals["recognition"] == {"F02": 21, "M04": 22, "M05": 22}
        assert list(totals["groups"].items()) == [("very low", 22), ("low", 21), ("mid", 22)]
        assert totals["words"] == {"heard": 59, "unheard": 6}
    ours = results["tested_words"]["recognition"] | {"sum": results["tested_words"]["overall"]}
    assert ours["sum"]["errors"] > 0
    counted = sclite(tmp_path / "run/report/hypotheses.csv", tmp_path, "ours")
    assert counted == {name.lower(): (it["errors"], it["total"]) for name, it in ours.items()}
    assert results["dialogues"]["users"] == ["F02", "M05"]
    assert all(text in out for text in ("Faults: 1.", "among the 11 words tested", "Among all 12", "16.53"))
    assert "F02_B2_C3_M2.wav</code>: empty file" in (tmp_path / "run/report/index.html").read_text()
    tables = tmp_path / "run/report/tables"
    assert {path.stem for path in tables.glob("*.csv")} == {path.stem for path in tables.glob("*.tex")}
    assert (tables / "recognition.csv").read_text().splitlines()[-1].startswith(f"all,{ours['sum']['errors']}/65,")


@pytest.mark.parametrize(
    ("trained_on", "heard_for_f02", "published"),
    [
        ("controls", {"CM01"}, "57.42"),
        ("impaired", set(TESTED), "48.36"),
        ("own", {"F02"}, "This run"),
        ("others", {"CM01", "M04", "M05"}, "This run"),
    ],
)
def test_one_setting_chooses_who_trains(run, tmp_path, trained_on, heard_for_f02, published):
    out, results = run(f"trained_on={trained_on}")
    seen = Model.load(tmp_path / "run/adapt/model").ensemble("F02").final[0].seen
    heard = [each.label for each in Run.open(tmp_path / "run").utterances if each.label.digest in seen]
    assert {(label.speaker, label.split) for label in heard} == {(speaker, "train") for speaker in heard_for_f02}
    assert (results["trained_on"], results["overall"]["total"]) == (trained_on, 65)
    assert published in out
    assert "16.53" not in out

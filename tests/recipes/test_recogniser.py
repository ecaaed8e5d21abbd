"""train, adapt, recognize, align and commands, as a user types them."""

import json
import shutil
from dataclasses import replace

import numpy as np
import pytest
import soundfile
import soxr
from praatio import textgrid

from acoustics.corpora.corpus import read_corpus
from acoustics.decoding.calibration import Calibration
from acoustics.recognition import api
from acoustics.recognition.model import Model
from phonetrack.errors import InputError
from phonetrack.weights import read_weights
from tests.sounds import other_microphone, save_tiny_encoder
from tests.toy import QUICK, RATE, UNHEARD, WORDS, record, say, write_table

STRANGER = 1.24  # formants so far from the training speakers' that the base makes mistakes
HEADER = ("path", "speaker", "word", "take")


def recognised(cli, *arguments):
    status, out, err = cli("recognize", *arguments, "--json")
    assert status == 0, err
    return [json.loads(line) for line in out.splitlines()]


def errors(lines):
    return sum(line["nbest"][0]["word"] != line["id"].split("-")[1] for line in lines)


def stranger(folder, name, words, takes, shift=STRANGER):
    rows = record(folder, "Eve", shift, words, takes, np.random.default_rng(takes[0]))
    return write_table(folder / f"{name}.csv", rows, HEADER)


def test_a_moved_model_recognises_its_test_takes_and_words_it_never_heard(cli, toy, toy_model, tmp_path):
    model = shutil.copytree(toy_model, tmp_path / "moved")
    lines = recognised(cli, model, toy / "table.csv")
    assert errors(lines) <= 2
    assert set(lines[0]) == {"id", "path", "speaker", "rejected", "nbest"}
    assert sum(each["confidence"] for each in lines[0]["nbest"]) == pytest.approx(1)
    assert errors(recognised(cli, model, stranger(tmp_path, "unheard", UNHEARD, range(1, 9), 1.0))) <= 1


def test_words_narrows_the_command_set(cli, toy, toy_model):
    (line,) = recognised(cli, toy_model, toy / "1.0-yes-3.wav", "--words", "NO, yes")
    assert [each["word"] for each in line["nbest"]] == ["yes", "no"]
    assert "Did you mean 'lamp'?" in cli("recognize", toy_model, toy / "1.0-yes-3.wav", "--words", "lamb")[2]


@pytest.mark.parametrize(
    ("name", "rate", "options"),
    [
        ("a.wav", 8000, {}),
        ("a.WAV", 22050, {"format": "WAV", "subtype": "PCM_24"}),
        ("a.wav", 44100, {"subtype": "FLOAT"}),
        ("a.wav", 48000, {"format": "WAVEX"}),
        ("a.flac", 16000, {}),
        ("a.ogg", 16000, {}),
        ("a.mp3", 44100, {}),
    ],
)
def test_any_ordinary_file_is_recognised_as_the_plain_one(cli, toy, toy_model, tmp_path, name, rate, options):
    samples = soxr.resample(soundfile.read(toy / "1.0-door-3.wav")[0], RATE, rate)
    soundfile.write(
        tmp_path / name,
        np.c_[samples, -samples] if rate % 8000 else np.c_[0 * samples, samples, -samples],
        rate,
        **options,
    )
    (line,) = recognised(cli, toy_model, tmp_path / name)
    assert (line["nbest"][0]["word"], line["rejected"]) == ("door", False)


@pytest.mark.parametrize("noise", [0, 0.001])
def test_long_silence_does_no_harm(toy_model, noise):
    model, rng = Model.load(toy_model), np.random.default_rng(0)
    for word, phones in WORDS.items():
        before, after = noise * rng.normal(size=(2, 15 * RATE))
        result = model.recognize(np.r_[before, say(phones, rng)[0], after], RATE)
        assert (result.nbest[0][0], result.rejected) == (word, False)


def test_silence_noise_and_other_speech_are_rejected(toy_model):
    model, rng = Model.load(toy_model), np.random.default_rng(0)
    time = np.arange(RATE) / RATE
    sounds = [0 * time, time[:10], 0.2 * rng.normal(size=RATE), 0.3 * np.sin(700 * time), 1.0 * (time == 0.5)]
    sounds += [say(phones, rng)[0] for phones in ("o i o i o i", "a e a s e a o")]
    assert [model.recognize(sound, RATE).rejected for sound in sounds] == [True] * len(sounds)
    assert model.recognize(say(WORDS["lamp"], rng)[0], RATE, words=["yes", "no"]).rejected


@pytest.mark.parametrize("samples", [np.full(RATE, np.nan), np.zeros((RATE, 2)), np.zeros(601 * RATE)])
def test_samples_that_are_no_recording_are_refused_and_never_accepted(toy_model, samples):
    with pytest.raises(InputError, match="one channel of finite samples"):
        Model.load(toy_model).recognize(samples, RATE)


def test_adapting_without_labels_helps_and_reads_no_label(cli, toy_model, tmp_path):
    table = stranger(tmp_path, "all", WORDS, range(1, 5))
    together = recognised(cli, toy_model, table)
    assert errors(together) < errors(recognised(cli, toy_model, table, "--alone"))
    unlabelled = write_table(tmp_path / "bare.csv", [[line["path"], "Eve"] for line in together[::-1]], HEADER[:2])
    assert [line["nbest"] for line in recognised(cli, toy_model, unlabelled)] == [x["nbest"] for x in together[::-1]]


def test_adapting_helps_forgets_nothing_and_goes_on_with_more_takes(cli, toy, toy_model, tmp_path):
    test = stranger(tmp_path, "test", WORDS, (7, 8, 9))
    words, model, counts = list(WORDS.items()), toy_model, [errors(recognised(cli, toy_model, test, "--alone"))]
    for step, some in enumerate((words[:5], words[5:])):
        table, out = stranger(tmp_path, "takes", dict(some), (1,)), tmp_path / f"model-{step}"
        status, report, _ = cli("adapt", model, table, "--out", out, "--set", "adapt.epochs=8")
        assert (status, report[:22]) == (0, "Eve: held-out accuracy")
        model = out
        counts.append(errors(recognised(cli, model, test)))
    assert counts[0] > counts[1] >= counts[2]
    assert recognised(cli, model, toy / "1.0-up-3.wav") == recognised(cli, toy_model, toy / "1.0-up-3.wav")


def test_the_base_is_kept_when_adapting_would_harm(cli, toy_model, tmp_path):
    table = stranger(tmp_path, "takes", WORDS, (1, 2), 1.01)
    status, report, _ = cli("adapt", toy_model, table, "--out", tmp_path / "m", "--set", "adapt.learning_rate=1")
    assert status == 0
    assert "the base is kept" in report
    assert errors(recognised(cli, tmp_path / "m", table)) == errors(recognised(cli, toy_model, table, "--alone"))


def test_adapting_adds_words_and_phones(cli, toy_model, tmp_path):
    new = {"moon": "u a u", "sea": "s i s i"}
    table = stranger(tmp_path, "takes", WORDS | {"moon": new["moon"]}, (1, 2), 1.0)
    assert "moon PHONE" in cli("adapt", toy_model, table, "--out", tmp_path / "m")[2]
    (tmp_path / "foreign").write_text("moon M UW N")
    assert (
        "other phones" in cli("adapt", toy_model, table, "--out", tmp_path / "m", "--lexicon", tmp_path / "foreign")[2]
    )
    (tmp_path / "new").write_text("".join(f"{word} {phones}\n" for word, phones in new.items()))
    options = ["--out", tmp_path / "m", "--lexicon", tmp_path / "new", "--set", "adapt.epochs=6"]
    assert cli("adapt", toy_model, table, *options)[0] == 0
    lines = recognised(cli, tmp_path / "m", stranger(tmp_path, "test", WORDS | new, (3,), 1.0))
    assert [line["nbest"][0]["word"] for line in lines] == list(WORDS | new)


def test_align_finds_the_true_times_and_keeps_names_inside_its_folder(cli, toy_model, tmp_path):
    samples, bounds = say(WORDS["lamp"], np.random.default_rng(0))
    (tmp_path / "corpus").mkdir()
    soundfile.write(tmp_path / "my take.wav", np.r_[np.zeros(2 * RATE), samples], RATE)
    table = write_table(tmp_path / "corpus/t.csv", [("../my take.wav", "../x", "LAMP", 1)], HEADER)
    assert cli("align", toy_model, table, "--out", tmp_path / "out")[0] == 0
    lines = [line.split() for line in (tmp_path / "out/phones.ctm").read_text().splitlines()]
    assert [line[4] for line in lines] == ["sil", "a", "s", "i", "sil"]
    assert [float(line[2]) for line in lines[1:]] == pytest.approx(2 + bounds / RATE, abs=0.045)
    (path,) = (tmp_path / "out/textgrids").rglob("*.TextGrid")
    grid = textgrid.openTextgrid(path, includeEmptyIntervals=False)
    assert [tuple(each) for each in grid.getTier("words").entries] == [(float(lines[1][2]), float(lines[4][2]), "lamp")]
    assert grid.maxTimestamp == pytest.approx(2 + len(samples) / RATE)


def test_commands_are_not_flattered_by_takes_that_the_model_learnt_by_heart(cli, toy, tmp_path):
    rows = record(tmp_path, "Eve", 1.0, WORDS, (1, 2), np.random.default_rng(0))
    swapped = {("shut", 1): "down", ("down", 1): "shut"}  # nobody could guess these labels, and one fold has both
    table = write_table(tmp_path / "t.csv", [(*r[:2], swapped.get(r[2:], r[2]), r[3]) for r in rows], HEADER)
    changes = [part for change in [*QUICK[:4], "train.epochs=40", "train.augmentation=0"] for part in ("--set", change)]
    assert cli("train", table, "--lexicon", toy / "lexicon.txt", "--out", tmp_path / "m", *changes)[0] == 0
    heard = {line["id"]: line["nbest"][0]["word"] for line in recognised(cli, tmp_path / "m", table)}
    assert [heard[f"1.0-{take}"] for take in ("shut-1", "down-2", "down-1", "shut-2")] == ["down"] * 2 + ["shut"] * 2
    figures = json.loads(cli("commands", tmp_path / "m", table, "--speaker", "Eve", "--json")[1])
    assert max(figures["words"][word]["correct"] for word in ("shut", "down")) <= 1  # of 2, which both look right above
    assert {("shut", "down"), ("down", "shut")} <= {(each["said"], each["heard"]) for each in figures["confusions"]}


def test_commands_prints_tables_and_json(cli, toy, toy_model):
    arguments = ["commands", toy_model, toy / "table.csv", "--speaker", "BOB", "--best", 4, "--keep", "yes,no"]
    assert "The best 4 words" in cli(*arguments)[1]
    figures = json.loads(cli(*arguments, "--json")[1])
    assert figures["overall"]["takes"] == 2 * len(WORDS)  # the test takes stay out
    assert {"yes", "no"} < set(figures["best"])
    assert "tea" in figures["need_takes"]
    assert all(each["interval"][0] < 0.5 for each in figures["words"].values())


@pytest.mark.parametrize(
    ("family", "change"),
    [("whisper", "network.cepstra=0"), ("wavlm", "network.cepstra=24"), ("hubert", "features.tuned=false")],
)
def test_a_pretrained_encoder_travels_inside_the_model(cli, toy, tmp_path, family, change):
    save_tiny_encoder(tmp_path / "encoder", family)
    changes = [*QUICK[:4], "train.epochs=1", "perturb.rates=1", f"features.encoder='{tmp_path}/encoder'", change]
    options = [part for change in changes for part in ("--set", change)]
    options += ["--preset", "pretrained", "--lexicon", toy / "lexicon.txt", "--out", tmp_path / "model"]
    assert cli("train", toy / "table.csv", *options)[0] == 0
    before = recognised(cli, tmp_path / "model", toy / "1.0-up-3.wav")
    shutil.rmtree(tmp_path / "encoder")
    assert recognised(cli, (tmp_path / "model").rename(tmp_path / "moved"), toy / "1.0-up-3.wav") == before
    assert str(tmp_path) not in "".join(path.read_text() for path in (tmp_path / "moved").rglob("*.json"))
    takes = stranger(tmp_path, "takes", WORDS, (1,))
    assert cli("adapt", tmp_path / "moved", takes, "--out", tmp_path / "adapted", "--set", "adapt.epochs=1")[0] == 0
    assert len(recognised(cli, tmp_path / "adapted", takes)) == len(WORDS)
    frozen = [key for key in read_weights(tmp_path / "adapted/weights.safetensors") if "k_proj.weight" in key]
    assert all(key.startswith("0.") for key in frozen)  # stored once


def test_the_pretrained_preset_on_real_digits(speech):
    def takes(name, last):
        corpus = read_corpus(speech / f"digits-{name}.csv", speech / "digits-lexicon.txt")
        return replace(corpus, cuts=corpus.cuts.filter(lambda cut: cut.supervisions[0].take <= last).to_eager())

    model = api.train(takes("train", 3), preset="pretrained", changes={"train": {"epochs": 2}})
    cuts = takes("test", 2).cuts
    heard = [model.recognize(cut.load_audio()[0], cut.sampling_rate).nbest[0][0] for cut in cuts]
    assert np.mean([word != cut.supervisions[0].text for word, cut in zip(heard, cuts, strict=True)]) < 0.14


def test_a_beep_is_rejected_however_tolerant_the_speakers_calibration(toy_model):
    model, time = Model.load(toy_model), np.arange(RATE) / RATE
    model = replace(model, general=replace(model.general, calibration=Calibration(tolerance=9)))
    for pitch in (300, 500, 750, 1900):
        tone = np.sin(2 * np.pi * pitch * time + 0.1) * (abs(time - 0.5) < 0.2)  # no sample lies on a zero crossing
        assert model.recognize(tone, RATE).rejected
        assert model.recognize(np.sign(tone), RATE).rejected


def test_word_error_says_among_which_words_and_which_takes_trained_the_model(cli, toy, toy_model, tmp_path):
    err = cli("recognize", toy_model, toy / "table.csv")[2]
    assert "among 11 words" in err
    assert "trained on the takes of 80 recordings. On the others: " in err
    assert "trained" not in cli("recognize", toy_model, toy / "table.csv", "--split", "test")[2]
    assert "trained on all" in cli("recognize", toy_model, toy / "table.csv", "--split", "train")[2]
    samples = other_microphone(soundfile.read(toy / "0.95-up-1.wav")[0], RATE, np.random.default_rng(0))
    soundfile.write(tmp_path / "far.wav", samples, RATE)
    table = write_table(tmp_path / "t.csv", [(toy / "0.95-up-1.wav", "bob", "up"), ("far.wav", "bob", "up")])
    assert "trained on all" in cli("recognize", toy_model, table)[2]


def test_adapting_without_labels_is_dropped_among_noises_and_never_lifts_a_rejection(cli, toy_model, tmp_path):
    rng, table = np.random.default_rng(0), stranger(tmp_path, "all", WORDS, range(1, 5))
    alone, together = (recognised(cli, toy_model, table, *options) for options in (["--alone"], []))
    assert all(after["rejected"] for before, after in zip(alone, together, strict=True) if before["rejected"])
    with table.open("a") as file:
        for number in range(40):
            soundfile.write(tmp_path / f"{number}.wav", 0.1 * np.sin(rng.uniform(0.1, 0.8) * np.arange(6000)), RATE)
            file.write(f"{number}.wav,Eve\n")
    assert "Not adapted to Eve" in cli("recognize", toy_model, table)[2]
    assert recognised(cli, toy_model, table) == recognised(cli, toy_model, table, "--alone")


def test_ctm_files_are_in_byte_order(cli, toy_model, tmp_path):
    assert (
        cli("align", toy_model, stranger(tmp_path, "t", {"up": "i a"}, (1, 2, 10), 1.0), "--out", tmp_path / "out")[0]
        == 0
    )
    for name in ("words.ctm", "phones.ctm"):
        ids = [line.split()[0] for line in (tmp_path / "out" / name).read_text().splitlines()]
        assert ids == sorted(ids)


@pytest.mark.parametrize("file", ["weights.safetensors", "model.json"])
def test_one_changed_bit_or_key_of_a_model_is_refused(cli, toy, toy_model, tmp_path, file):
    path = shutil.copytree(toy_model, tmp_path / "model") / file
    content = path.read_bytes()
    path.write_bytes(
        content.replace(b'"folds"', b'"fold"')
        if file == "model.json"
        else content[:-4] + bytes([content[-4] ^ 1]) + content[-3:]
    )
    assert "damaged" in cli("recognize", tmp_path / "model", toy / "1.0-up-3.wav")[2]


def test_an_out_that_cannot_work_is_refused_before_training(cli, toy, tmp_path, monkeypatch):
    monkeypatch.delattr(api, "train")
    (tmp_path / "file").touch()
    assert "Cannot write in" in cli("train", toy / "table.csv", "--out", tmp_path / "file/model")[2]


@pytest.mark.parametrize("place", ["before", "after"])
def test_a_chime_beside_a_word_does_not_spoil_it(toy_model, place):
    model, rng = Model.load(toy_model), np.random.default_rng(0)
    chime = 0.1 * np.sin(2 * np.pi * np.repeat([700, 1050, 1400], 2000) * np.arange(6000) / RATE)
    for word, phones in WORDS.items():
        parts = [chime, np.zeros(RATE // 5), say(phones, rng)[0]]
        result = model.recognize(np.concatenate(parts if place == "before" else parts[::-1]), RATE)
        assert (result.nbest[0][0], result.rejected) == (word, False)

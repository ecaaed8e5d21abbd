"""enrol and talk, with a user who answers whatever is asked."""

import json
import shutil
import sys
from types import SimpleNamespace

import numpy as np
import pytest
import soundfile

from acoustics.recognition.model import Model
from recipes.cli import main
from recipes.live import enrolment
from recipes.live.controller import Controller
from recipes.live.microphone import BLOCK, utterances
from tests.toy import QUICK, RATE, UNHEARD, WORDS, record, say, write_table

HOME = """slots = ["device", "action"]
[goals]
lamp = ["on", "off"]
door = ["open", "shut"]
radio = ["on", "off", "up"]
[commands]
on = "up"
off = "down"
up = "tea"
"""
SAY = {"on": "up", "off": "down", "up": "tea"}
GOALS = [{"device": "door", "action": "shut"}, {"device": "lamp", "action": "off"}, {"device": "radio", "action": "up"}]
SHIFT = 1.1


def enrolling(folder, toy, takes, words=WORDS):
    (folder / "takes").mkdir()
    rows = record(folder / "takes", "Eve", SHIFT, words, takes, np.random.default_rng(0))
    table = write_table(folder / "takes/takes.csv", rows, ("path", "speaker", "word", "take"))
    (folder / "home.toml").write_text(HOME)
    return [
        "enrol",
        table,
        "--lexicon",
        toy / "lexicon.txt",
        "--out",
        folder / "system",
        "--ontology",
        folder / "home.toml",
    ]


@pytest.fixture(scope="module")
def system(toy, toy_model, tmp_path_factory):
    folder = tmp_path_factory.mktemp("live")
    assert main(list(map(str, [*enrolling(folder, toy, (1, 2)), "--model", toy_model]))) == 0
    shutil.rmtree(folder / "takes")
    return (folder / "system").rename(folder / "moved")


def answers(system):
    """What a user says to reach each of `GOALS`."""
    controller, rng, said = Controller(system), np.random.default_rng(1), []
    for goal in GOALS:
        for _ in range(10):
            _, slot, value = controller.prompt
            wanted = goal[slot]
            word = ("yes" if value == wanted else "no") if value else SAY.get(wanted, wanted)
            said.append(say((WORDS | UNHEARD)[word], rng, SHIFT)[0])
            if command := controller.hear(said[-1], RATE).command:
                break
        assert command == goal
    return said


def test_whole_dialogues_from_audio_files(cli, system, tmp_path):
    noise = 0.2 * np.random.default_rng(0).normal(size=RATE)
    first, *rest = answers(system)
    for number, samples in enumerate([noise, first, 0 * noise, *rest]):
        soundfile.write(tmp_path / f"{number:02}.wav", samples, RATE, "FLOAT")
    status, out, err = cli("talk", system, "--speaker", "eve", *sorted(tmp_path.glob("*.wav")))
    assert (status, [json.loads(line)["command"] for line in out.splitlines()]) == (0, GOALS)
    assert err.count("That was no command") == 2
    assert "Which device? Say lamp, door, radio." in err
    assert cli("talk", system, *sorted(tmp_path.glob("*.wav")), tmp_path / "missing.wav")[:2] == (1, "")


def test_answers_in_the_order_of_the_slots_work_whatever_is_asked(system):
    controller, rng = Controller(system), np.random.default_rng(2)
    assert controller.prompt.slot == "action"
    replies = [controller.hear(say(WORDS[word], rng, SHIFT)[0], RATE) for word in ("door", "shut")]
    assert [reply.command for reply in replies] == [None, GOALS[0]]


def test_whole_dialogues_through_the_microphone(cli, system, monkeypatch):
    rng = np.random.default_rng(0)
    stream = np.concatenate(
        [part for word in (*answers(system), []) for part in (0.001 * rng.normal(size=2 * RATE), word)]
    )
    blocks = list(stream[: len(stream) // BLOCK * BLOCK].astype("f4").reshape(-1, BLOCK, 1))

    class Stream(SimpleNamespace):
        def __enter__(self):
            return self

        def __exit__(self, *_):
            pass

        def read(self, _):
            if not blocks:
                raise KeyboardInterrupt
            return blocks.pop(0), False

    monkeypatch.setitem(sys.modules, "sounddevice", SimpleNamespace(InputStream=Stream, PortAudioError=OSError))
    status, out, _ = cli("talk", system)
    assert (status, [json.loads(line)["command"] for line in out.splitlines()]) == (0, GOALS)


def test_a_slow_word_stays_whole_and_a_click_is_none():
    rng = np.random.default_rng(0)
    levels = [(1, 1), (100, 0.02), (1, 2), (30, 0.5), (1, 1), (30, 0.5), (1, 2), (30, 0.3), (1, 61)]  # and seconds
    stream = np.concatenate([0.001 * level * rng.normal(size=int(seconds * RATE)) for level, seconds in levels])
    found = [None if each is None else len(each) / RATE for each in utterances(stream.reshape(-1, BLOCK))]
    assert found == pytest.approx([0.4 + 2 + 1.2, 0.4 + 0.3 + 1.2, None], abs=0.05)


def test_noise_ends_a_dialogue_and_never_completes_it(system):
    controller, rng = Controller(system, patience=0.01), np.random.default_rng(0)
    assert controller.hear(say(WORDS["radio"], rng, SHIFT)[0], RATE).heard == "radio"
    replies = [controller.hear(level * rng.normal(size=RATE), RATE) for level in (0, 0.01, 0.3, 0.1, 0)]
    assert [(each.command, each.gave_up) for each in replies] == [(None, number == 2) for number in range(5)]


def test_without_a_base_it_trains_on_the_speaker_and_asks_for_takes(cli, toy, tmp_path):
    command = [*enrolling(tmp_path, toy, (1, 2, 3)), *(part for change in QUICK for part in ("--set", change))]
    assert "no takes: tea" in cli(*command)[2]
    assert "Give an --ontology" in cli(*command[:6])[2]
    (tmp_path / "home.toml").write_text(HOME.replace("tea", "fan"))
    status, out, _ = cli(*command)
    assert (status, "10 more takes would help" in out) == (0, True)
    controller, rng = Controller(tmp_path / "system"), np.random.default_rng(0)
    assert controller.hear(say(WORDS["door"], rng, SHIFT)[0], RATE).belief.slots["device"]["door"] > 0.8


def test_a_system_holds_nobody_else_and_says_among_which_words(cli, toy, toy_run, tmp_path):
    status, out, _ = cli(*enrolling(tmp_path, toy, (1, 2)), "--model", toy_run / "adapt/model")
    assert status == 0
    assert "among all 11 words of the model" in out
    assert "among those 10 words" in out
    model = Model.load(tmp_path / "system/model")
    assert list(model.speakers) == ["Eve"]
    assert len(json.loads((tmp_path / "system/model/model.json").read_text())["seen"]) <= 8


def test_takes_that_the_base_trained_on_are_not_called_held_out(cli, toy, toy_run, tmp_path):
    (tmp_path / "home.toml").write_text(HOME)
    options = ["--model", toy_run / "train/model", "--ontology", tmp_path / "home.toml", "--out", tmp_path / "system"]
    out = cli("enrol", toy / "table.csv", "--speakers", "ann", *options)[1]  # no fold left her out
    assert "the base trained on every take" in out
    assert "held-out" not in out
    takes = [toy / f"1.06-{word}-1.wav" for word in ("door", "shut", "yes", "yes")]
    assert json.loads(cli("talk", tmp_path / "system", *takes)[1].splitlines()[0])["command"] == GOALS[0]


def test_the_recogniser_outlives_a_later_step_that_fails(cli, toy, toy_model, tmp_path, monkeypatch):
    def fail(*_):
        raise OSError("the disk is full")

    monkeypatch.setattr(enrolment, "_trained_tracker", fail)
    assert cli(*enrolling(tmp_path, toy, (1,)), "--model", toy_model)[0] == 1
    assert "Eve" in Model.load(tmp_path / "system/model").speakers

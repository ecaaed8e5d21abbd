"""enrol and talk, with a user who answers whatever is asked."""

import json
import re
import shutil
import sys
from types import SimpleNamespace

import numpy as np
import pytest
import soundfile
import soxr

from acoustics.recognition.model import Model
from phonetrack.errors import InputError
from recipes.cli import main
from recipes.live import enrolment
from recipes.live.controller import Controller
from recipes.live.learning import Learner
from tests.mosquitto import broker, subscriber
from tests.programs import needs
from tests.toy import QUICK, RATE, UNHEARD, WORDS, record, say, write_table
from tracking.ontology_files import read_ontology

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


def spoken(word, rng):
    return say((WORDS | UNHEARD)[word], rng, SHIFT)[0]


def commands_from(controller, words, gap=0):
    rng = np.random.default_rng(2)
    return [reply.command for word in words.split() if (reply := controller.hear(spoken(word, rng), RATE, gap)).command]


def test_answers_in_the_order_of_the_slots_and_yes_work_whatever_is_asked(system):
    controller = Controller(system)
    assert controller.prompt.slot == "action"
    assert commands_from(controller, "door shut yes lamp down yes") == GOALS[:2]


def test_yes_with_no_question_open_does_nothing(system):
    controller = Controller(system, patience=0.01)
    asked = controller.question
    assert not commands_from(controller, "yes yes no yes")
    assert controller.question == asked


def test_words_that_are_minutes_apart_never_add_up(system):
    controller = Controller(system)
    assert not commands_from(controller, "door shut yes " * 4, gap=90)
    assert commands_from(Controller(system), "door shut yes", gap=10) == GOALS[:1]
    with pytest.raises(InputError, match="gap"):
        controller.hear(np.zeros(RATE), RATE, -1)


def test_other_words_give_no_command(system):
    controller, rng = Controller(system), np.random.default_rng(3)
    others = [" ".join(rng.choice(list("aeios"), rng.integers(4, 9))) for _ in range(60)]
    assert not any(controller.hear(say(phones, rng, SHIFT)[0], RATE, 1).command for phones in others)


def room(system):
    rng = np.random.default_rng(0)
    return np.concatenate(
        [part for word in (*answers(system), []) for part in (0.001 * rng.normal(size=2 * RATE), word)]
    )


@pytest.mark.parametrize(("rate", "channels"), [(RATE, 1), (48000, 2)])
def test_whole_dialogues_through_a_microphone_that_is_unplugged_for_a_while(cli, system, monkeypatch, rate, channels):
    samples = soxr.resample(room(system), RATE, rate).astype("f4")[:, None] * np.arange(1, channels + 1)
    blocks = np.array_split(samples, len(samples) // 500)
    blocks[3:3] = [None, None]

    class Stream:
        def __init__(self, samplerate, **options):
            if (samplerate, options["channels"]) != (rate, channels):
                raise OSError("no such format")

        def __enter__(self):
            return self

        def __exit__(self, *_):
            pass

        def read(self, _):
            if not blocks:
                raise KeyboardInterrupt
            if (block := blocks.pop(0)) is None:
                raise OSError("unplugged")
            return block, False

    device = {"default_samplerate": float(rate), "max_input_channels": channels}
    mock = SimpleNamespace(InputStream=Stream, PortAudioError=OSError, query_devices=lambda *_: device)
    monkeypatch.setitem(sys.modules, "sounddevice", mock)
    status, out, err = cli("talk", system)
    assert (status, [json.loads(line)["command"] for line in out.splitlines()]) == (0, GOALS)
    assert (err.count("is gone"), err.count("is back")) == (1, 1)


def test_a_long_recording_takes_the_microphones_path(cli, system, tmp_path):
    samples = np.r_[np.zeros(12 * RATE), room(system)][: -2 * RATE]
    soundfile.write(tmp_path / "room.flac", soxr.resample(samples, RATE, 44100), 44100)
    status, out, err = cli("talk", system, "--stream", tmp_path / "room.flac")
    assert (status, [json.loads(line)["command"] for line in out.splitlines()]) == (0, GOALS)
    assert err.count("no signal") == err.count("a signal again") == 1
    assert "one source" in cli("talk", system, tmp_path / "room.flac", "--stream", tmp_path / "room.flac")[2]
    assert "missing.wav" in cli("talk", system, "--stream", tmp_path / "missing.wav")[2]


@needs("mosquitto")
def test_commands_are_published(cli, system, tmp_path):
    for number, samples in enumerate(answers(system)):
        soundfile.write(tmp_path / f"{number:02}.wav", samples, RATE, "FLOAT")
    with broker(tmp_path) as (_, port), subscriber(port, "phonetrack/#") as commanded:
        command = ["talk", system, *sorted(tmp_path.glob("*.wav")), "--mqtt", f"mqtt://127.0.0.1:{port}"]
        lines = cli(*command)[1].splitlines()
        assert [commanded()[1] for _ in GOALS] == list(map(json.loads, lines))
    assert cli(*command)[:2] == (1, "")


def test_only_the_words_of_a_confirmed_command_are_learnt_and_none_wrongly(system):
    controller, rng, said, learnt = Controller(system), np.random.default_rng(2), {}, []
    learner = Learner(controller.domain)

    def say_word(word, gap=0):
        samples = spoken(word, rng)
        said[id(samples)] = word, samples
        learnt.extend(learner.takes_after(reply := controller.hear(samples, RATE, gap), samples))
        return reply

    say_word("radio"), say_word("lamp", gap=90)  # the first is given up, and the second corrected
    for _ in range(12):
        _, slot, value = controller.prompt
        assert not learnt
        if say_word(("yes" if value == GOALS[0][slot] else "no") if value else GOALS[0][slot]).command:
            break
    assert "yes" in dict(learnt)
    assert all(label == said[id(samples)][0] not in ("radio", "lamp") for label, samples in learnt)


def test_noise_ends_a_dialogue_and_never_completes_it(system):
    controller, rng = Controller(system), np.random.default_rng(0)
    assert controller.hear(spoken("radio", rng), RATE).heard == "radio"
    replies = [controller.hear(level * rng.normal(size=RATE), RATE) for level in (0, 0.01, 0.3, 0.1, 0)]
    assert [(each.command, each.gave_up) for each in replies] == [(None, number == 2) for number in range(5)]


def test_a_wake_word_a_cancel_word_and_goals_that_need_confirming(cli, toy, toy_model, tmp_path):
    command = [*enrolling(tmp_path, toy, (1, 2)), "--model", toy_model]
    home = 'slots = ["device", "action"]\nwake = "radio"\ncancel = "fan"\nconfirm = [["door", "open"]]\n'
    (tmp_path / "home.toml").write_text(home + '[goals]\nlamp = ["up", "down"]\ndoor = ["open", "shut"]\n')
    assert cli(*command)[0] == 0
    controller = Controller(tmp_path / "system")
    assert controller.question == "Say radio to begin."
    assert not commands_from(controller, "door shut yes")
    assert commands_from(controller, "radio door shut yes door shut yes") == GOALS[:1]
    assert not commands_from(controller, "radio door fan shut yes")
    assert not commands_from(controller, "radio door open yes")
    assert commands_from(controller, "yes") == [{"device": "door", "action": "open"}]


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ('wake = "Lamp"', "no other use"),
        ('wake = "fan"\ncancel = "fan"', "no other use"),
        ('confirm = ["dor"]', "Did you mean 'door'?"),
        ('confirm = [["door", "off"]]', "no goal has all"),
    ],
)
def test_a_safeguard_that_could_not_work_is_refused(tmp_path, line, message):
    (tmp_path / "home.toml").write_text(f"{line}\n{HOME}")
    with pytest.raises(InputError, match=re.escape(message)):
        read_ontology(tmp_path / "home.toml")


@pytest.mark.parametrize("line", ['wake = "fan"', 'confirm = ["door"]'])
def test_a_safeguard_below_the_goals_is_not_taken_for_a_device(tmp_path, line):
    (tmp_path / "home.toml").write_text(HOME.replace("[commands]", f"{line}\n[commands]"))
    with pytest.raises(InputError, match="above"):
        read_ontology(tmp_path / "home.toml")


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

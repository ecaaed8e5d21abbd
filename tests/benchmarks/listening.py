"""A system that is left on: `python -m tests.benchmarks.listening DATA WORK PART [BENCHMARK ...]`.

Each speaker of `impaired` or `halting` is enrolled from two takes of 15 words, on the `typical` model. PART is:

- `fit`: the weights of tracking/addressee.py, from enrolment takes and from talk and sounds that are not reported on.
- `false`: commands from talk, sounds and words that are no command.
- `dialogues`: a truthful user, who answers with test takes.
- `stream`: the device, the action and "yes" in one recording, in quiet and over talk.
- `cost`: time and memory.
- `learning`: enrol on take 1, learn from dialogues held with takes 2 to 4, and test on take 5. Takes 3 to 5 are the
  test takes of the other benchmarks.
"""

import sys
import time
from collections import Counter
from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np
import psutil
from scipy.optimize import minimize

from acoustics.corpora.corpus import read_corpus
from acoustics.corpora.importers import list_corpus
from acoustics.recognition.model import Model
from phonetrack.jit import expect_much_work
from phonetrack.workers import in_parallel
from recipes.live.controller import Controller
from recipes.live.enrolment import enrol
from recipes.live.learning import Learner
from recipes.live.listener import Listener
from recipes.live.word_finder import WordFinder
from tests.benchmarks import recognition
from tests.benchmarks.conditions import RATE, level, read, sentences, sounds, without_silent_ends
from tests.toy import write_table
from tracking.addressee import Clues
from tracking.ontology_files import read_ontology

HOME = """slots = ["device", "action"]
[goals]
one = ["start", "stop", "up", "down"]
two = ["start", "stop", "next", "previous"]
three = ["open", "close", "stop", "up"]
four = ["start", "up", "down", "next"]
five = ["open", "close", "down", "previous"]
"""
HEADER = ("path", "speaker", "word")
GAP = 1.5  # seconds between sounds
MOST_UTTERANCES, ROUNDS = 30, 3


@cache
def controllers(name):
    if not (folder := WORK / f"system-{name}").exists():
        (WORK / "home.toml").write_text(HOME)
        home, corpus = read_ontology(WORK / "home.toml"), recognition.corpus(f"{name}-enrol")
        cuts = [cut for cut in corpus.cuts if cut.supervisions[0].text in (*home.words, "yes", "no")]
        base = recognition.model("typical", recognition.SEEDS[0])
        enrol(replace(corpus, cuts=type(corpus.cuts)(cuts)), home, base)[0].save(folder)
    return [Controller(folder, speaker) for speaker in sorted({entry.speaker for entry in entries(f"{name}-enrol")})]


@cache
def entries(table):
    return list_corpus(SPEECH / f"{table}.csv").entries


def takes(table, controller, commands):
    """The speaker's takes of the commands, or of their other words, by word."""
    found = {}
    for entry in entries(table):
        if entry.speaker == controller.speaker and (entry.word in controller.domain.words) == commands:
            found.setdefault(entry.word, []).append(read(entry.path))
    return found


@cache
def talk(reported=True):
    return [read(SPEECH / row["path"]) for row in sentences(SPEECH, reported)[:: 1 if reported else 12]]


def streamed(controller, samples):
    """The replies to one long recording."""
    listener, events = Listener(controller), []
    for start in range(0, len(samples), RATE // 4):
        events += listener.push(samples[start : start + RATE // 4, None], RATE)
    replies = [event.reply for event in (*events, *listener.finish()) if event.kind == "reply"]
    controller.reset()
    return replies


def clues(controller, samples):
    """Those of a recording as the network of one fold hears it, like the takes that it is compared with."""
    model = controller._system.model
    own, features = model.ensemble(controller.speaker), model.features_of(samples, RATE)
    sound, other = controller._weighed(model.search.decode(own.folds[:1], features, own.calibration), features)
    if other < np.inf:
        return controller._addressee.clues(sound, controller._system.voices[controller.speaker].distance(features))
    return None


def fit(*names):
    strangers = [read(entry.path) for entry in entries("english-enrol")[::3]]
    noises, pieces = (
        list(map(read, sounds(SPEECH, reported=False)[::4])),
        WordFinder().push(np.concatenate(talk(False))),
    )
    others = [*talk(False)[::6], *(word.samples for word in pieces[:40]), *strangers, *noises]

    def cases(job):
        name, controller = job
        voice, model = controller._system.voices[controller.speaker], controller._system.model
        words = [each for own in takes(f"{name}-enrol", controller, False).values() for each in own]
        # The voice was measured on the commands' takes, so other words stand in for new takes in that one clue.
        voices = [voice.distance(model.features_of(each, RATE)) for each in words]
        examples = [each for own in controller._context.examples.values() for each in own]
        meant = [controller._addressee.clues(*pair) for pair in zip(examples, voices, strict=False)]
        return meant, *(list(filter(None, (clues(controller, each) for each in kind))) for kind in (words, others))

    found = list(in_parallel(cases, [(name, each) for name in names for each in controllers(name)]))
    meant, words, rest = (np.array([row for own in found for row in own[kind]]) for kind in range(3))

    def loss(weights):
        ratios = [weights[0] + each @ weights[1:] for each in (meant, words, rest)]
        parts = np.logaddexp(0, ratios[0]).mean(), *(np.logaddexp(0, -each).mean() / 2 for each in ratios[1:])
        return sum(parts) + 1e-3 * weights[1:] @ weights[1:]

    weights = minimize(
        loss, np.zeros(1 + len(Clues._fields)), bounds=[(None, None)] + [(0, None)] * len(Clues._fields)
    ).x
    print(f"BIAS = {weights[0]:.2f}; WEIGHTS = {Clues(*weights[1:].round(2).tolist())}")
    for title, each in (("commands", meant), ("other words", words), ("the rest", rest)):
        ratios = np.percentile(weights[0] + each @ weights[1:], [5, 25, 50, 75, 95])
        print(f"  {title}: ratios at 5, 25, 50, 75 and 95%: {ratios.round(1)}")


def false(*names):
    strangers, noises = [read(it.path) for it in entries("english-test")], list(map(read, sounds(SPEECH)))
    hours = sum(map(len, talk())) / RATE / 3600

    def counts(job):
        name, controller = job
        words = [each for own in takes(f"{name}-test", controller, False).values() for each in own]
        rng, found = np.random.default_rng(0), {}
        kinds = {"sentences": talk(), "sounds": noises, "strangers' words": strangers}
        for kind, some in (
            kinds | {"other words": [words[i] for _ in range(2) for i in rng.permutation(len(words))]}
        ).items():
            found[kind] = sum(bool(controller.hear(each, RATE, GAP).command) for each in some), len(some)
            controller.reset()
        replies = streamed(controller, np.concatenate(talk()))
        return found | {
            "pieces of the sentences as one stream": (sum(bool(it.command) for it in replies), len(replies))
        }

    for name in names:
        found = list(in_parallel(counts, [(name, each) for each in controllers(name)]))
        print(f"{name}, with {hours * len(found):.1f} hours of sentences in all:")
        for kind in found[0]:
            print("  {} commands from {} {}".format(*np.sum([each[kind] for each in found], axis=0), kind), flush=True)


def dialogues(*names):
    def outcomes(job):
        name, controller = job
        own, rng, found = takes(f"{name}-test", controller, True), np.random.default_rng(0), []
        ontology = controller.domain.ontology
        for goal in [dict(zip(ontology.slots, each, strict=True)) for each in ontology.goals] * ROUNDS:
            controller.reset()
            used = {word: rng.integers(len(each)) for word, each in own.items()}
            for count in range(1, MOST_UTTERANCES + 1):
                _, slot, value = controller.prompt
                word = ("yes" if goal[slot] == value else "no") if value else goal[slot]
                used[word] += 1  # no take is said again while another remains
                reply = controller.hear(own[word][used[word] % len(own[word])], RATE, GAP)
                if reply.command or reply.gave_up or count == MOST_UTTERANCES:
                    found.append((reply.command == goal, bool(reply.command) and reply.command != goal, count))
                    break
        return np.mean(found, axis=0)

    for name in names:
        found = np.array(list(in_parallel(outcomes, [(name, each) for each in controllers(name)]))) * [100, 100, 1]
        print(
            "{}: {:.1f}% right, {:.1f}% wrong, {:.2f} utterances".format(name, *found.mean(axis=0)),
            found.round(1).tolist(),
        )


def spoken(words, below, rng):
    """Some words with pauses of two seconds, in a quiet room or with talk so many decibels below them."""
    quiet = np.zeros(2 * RATE, np.float32)
    samples = np.concatenate([quiet, quiet, *(part for each in words for part in (each / level(each), quiet))])
    samples += 0.003 * rng.normal(size=len(samples))
    if below:
        others = [without_silent_ends(talk()[index]) for index in rng.integers(len(talk()), size=20)]
        samples += np.concatenate([each / level(each) for each in others])[: len(samples)] * 10 ** (-below / 20)
    return 0.05 * samples


def stream(*names):
    def outcomes(job):
        name, controller, below = job
        own, found = takes(f"{name}-test", controller, True), []
        for number, goal in enumerate(controller.domain.ontology.goals * 2):
            rng = np.random.default_rng(number)
            words = [own[word][rng.integers(len(own[word]))] for word in (*goal, "yes")]
            done = [tuple(it.command.values()) for it in streamed(controller, spoken(words, below, rng)) if it.command]
            found.append((goal in done, any(each != goal for each in done)))
        return 100 * np.mean(found, axis=0)

    for name in names:
        for below in (None, 20, 10):
            found = np.mean(list(in_parallel(outcomes, [(name, each, below) for each in controllers(name)])), axis=0)
            print(
                "{}, {}: {:.1f}% done, {:.1f}% wrong".format(
                    name, f"talk {below} dB below" if below else "quiet", *found
                )
            )


def learning(*names):
    def enrolled(corpus, folder):
        home, base = read_ontology(WORK / "home.toml"), recognition.model("typical", recognition.SEEDS[0])
        if not folder.exists():
            enrol(read_corpus(corpus, SPEECH / "commands-lexicon.txt"), home, base)[0].save(folder)
        return folder

    def errors(folder, own):
        model = Model.load(folder / "model")
        return [
            model.recognize(read(it.path), RATE, speaker=it.speaker, words=words).nbest[0][0] != it.word for it in own
        ]

    rng = np.random.default_rng(0)
    for name in names:
        words, found = controllers(name)[0].domain.words, []
        for speaker in (each.speaker for each in controllers(name)):
            own = [it for it in entries(f"{name}-all") if it.speaker == speaker and it.word in words]
            rows = [(it.path, speaker, it.word) for it in own if it.take == "1"]
            first = enrolled(write_table(WORK / "first.csv", rows, HEADER), WORK / f"first-{name}-{speaker}")
            controller, learnt = Controller(first), {}
            learner, ontology = Learner(controller.domain), controller.domain.ontology
            pool = {
                word: [(it.path, read(it.path)) for it in own if it.word == word and it.take in "234"] for word in words
            }
            source, used = {id(samples): (path, word) for word in words for path, samples in pool[word]}, Counter()
            for goal in [
                dict(zip(ontology.slots, ontology.goals[i], strict=True)) for i in rng.permutation(len(ontology.goals))
            ]:
                for _ in range(MOST_UTTERANCES):
                    _, slot, value = controller.prompt
                    used[word := ("yes" if goal[slot] == value else "no") if value else goal[slot]] += 1
                    reply = controller.hear(samples := pool[word][used[word] % 3][1], RATE, GAP)
                    learnt |= {source[id(each)]: label for label, each in learner.takes_after(reply, samples)}
                    if reply.command or reply.gave_up:
                        break
                controller.reset()
            rows += [(path, speaker, label) for (path, _), label in learnt.items()]
            later = enrolled(write_table(WORK / "later.csv", rows, HEADER), WORK / f"later-{name}-{speaker}")
            before, after = (sum(errors(each, [it for it in own if it.take == "5"])) for each in (first, later))
            found.append((before, after, len(learnt), sum(label != word for (_, word), label in learnt.items())))
        print(f"{name}: errors among {len(words)} takes a speaker, before and after; takes learnt, and mislabelled")
        print(" ", found, "in all", np.sum(found, axis=0), flush=True)


def cost(name, hours="8"):
    """A command every half minute, over talk 20 dB below."""
    controller, rng = controllers(name)[0], np.random.default_rng(0)
    own, seconds = takes(f"{name}-test", controller, True), []
    goals = controller.domain.ontology.goals
    pieces = [spoken([own[word][0] for word in (*goal, "yes")], 20, rng) for goal in goals]
    pieces = [
        np.r_[each, spoken([], 20, rng), spoken([], 20, rng), spoken([], 20, rng), spoken([], 20, rng)]
        for each in pieces
    ]
    listener, heard, memory, began = Listener(controller), 0, [], time.process_time()
    while heard < float(hours) * 3600:
        samples = pieces[rng.integers(len(pieces))]
        for start in range(0, len(samples), 320):
            before = time.perf_counter()
            if listener.push(samples[start : start + 320, None], RATE):
                seconds.append(time.perf_counter() - before)
        heard += len(samples) / RATE
        memory += [psutil.Process().memory_info().rss / 2**20] * (heard > 600)
    print(
        f"{100 * (time.process_time() - began) / heard:.2f}% of a core; a reply in {1000 * np.median(seconds):.1f} ms"
    )
    print(f"{memory[0]:.0f} MB after 10 minutes, and {memory[-1]:.0f} MB after {heard / 3600:.1f} hours")


if __name__ == "__main__":
    SPEECH, WORK = recognition.SPEECH, recognition.WORK = Path(sys.argv[1], "speech"), Path(sys.argv[2])
    expect_much_work()
    {part.__name__: part for part in (fit, false, dialogues, stream, learning, cost)}[sys.argv[3]](
        *sys.argv[4:] or ("impaired", "halting")
    )

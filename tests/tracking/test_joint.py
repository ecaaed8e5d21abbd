"""Joint and the policy that goes with it."""

from dataclasses import replace
from functools import cache

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from acoustics.lexicon import Lexicon
from tests.toy import random_cache
from tracking.addressee import FITTED_WORDS, Addressee
from tracking.beliefs import Belief
from tracking.dialogue import CONFIRM, HELLO, REQUEST, Act, Context, Example, Turn
from tracking.ontology import Domain, Ontology
from tracking.ontology_files import bundled_ontologies
from tracking.policies.informed import InformedPolicy
from tracking.policies.interface import EXECUTE, GIVE_UP, MOST_TURNS
from tracking.simulation.dialogues import simulate
from tracking.simulation.speaker import RecordedSpeaker
from tracking.simulation.user import Expertise
from tracking.trackers.joint.replies import Replies
from tracking.trackers.joint.tracker import Joint
from tracking.trackers.joint.word_evidence import confusions, warped_distances

HOME = Ontology(("device", "action"), (("tv", "on"), ("tv", "up"), ("lamp", "on")))
SPELT = {"one": "wan", "two": "tu", "red": "red", "bed": "bed", "yes": "yes", "no": "no"}
DOMAIN = Domain(HOME, ("one", "two", "red", "bed"), Lexicon.of({word: [phones] for word, phones in SPELT.items()}))


def sound(word):
    return np.eye(len(DOMAIN.lexicon.phones))[DOMAIN.lexicon.phone_numbers[word]]


def speaker(**mistakes):
    """Two takes of each word, heard as `mistakes` say or else rightly."""
    return Context(DOMAIN, examples={w: (Example(0, {mistakes.get(w, w): 1}, sound(w)),) * 2 for w in SPELT})


def test_on_scores_alone_it_is_bayes_rule():
    tracker = Joint(Replies(0.7, 0.3, 0), word_weights=(1, 0, 0, 0, 0, 0, 0))
    belief = tracker.start(Context(DOMAIN))(Turn.of_word(DOMAIN, Act(HELLO), {"one": 0.5, "two": 0.1, "bed": 0.4}))
    odds = np.array([0.7 * 0.5, 0.7 * 0.5 + 0.3 * 0.4, 0.7 * 0.1])
    assert list(belief.joint.values()) == pytest.approx(odds / odds.sum(), abs=1e-4)
    assert belief.slots["action"]["up"] == belief.joint["tv", "up"]


def test_a_speakers_usual_mistake_is_undone():
    turn = Turn.of_word(DOMAIN, Act(HELLO), {"one": 0.8, "two": 0.2}, sound("two"))
    assert Joint().start(Context(DOMAIN))(turn).slots["device"]["tv"] > 0.5
    assert Joint().start(speaker(two="one"))(turn).slots["device"]["lamp"] > 0.5


def test_the_same_sound_again_counts_for_less():
    turn = Turn.of_word(DOMAIN, Act(REQUEST, "device"), {"one": 0.6, "two": 0.4}, sound("bed"))
    doubts = [list(map(Joint(persistence=each).start(speaker()), [turn] * 6))[-1].slots["device"] for each in (0, 1)]
    assert min(doubts[1].values()) > 2 * min(doubts[0].values())


def test_a_word_with_no_takes_is_confused_with_those_that_sound_like_it():
    heard_as = confusions(Context(DOMAIN))
    assert heard_as.sum(axis=1) == pytest.approx(1)
    assert [DOMAIN.words[place] for place in np.argsort(-heard_as[DOMAIN.index["red"]])[:2]] == ["red", "bed"]


@given(*[st.lists(st.integers(0, 2), min_size=1, max_size=5)] * 2)
def test_warping_agrees_with_recursion(first, second):
    @cache
    def best(i, j):
        if not (i and j):
            return 0 if i == j else np.inf
        cost = first[i - 1] != second[j - 1]
        return min(best(i - 1, j - 1) + 2 * cost, best(i - 1, j) + cost, best(i, j - 1) + cost)

    steps, offsets = np.eye(3, dtype="f4"), np.array([0, len(second)])
    assert warped_distances(steps[first], steps[second], offsets)[0] == pytest.approx(
        best(len(first), len(second)) / len(first + second)
    )


def test_replies_are_learnt_from_dialogues():
    made_up = random_cache(words=6, speakers=1)
    voice = RecordedSpeaker(made_up, Domain(HOME, ("w0", "w1", "w2", "w3"), made_up.lexicon), "s0", "train")
    episodes = simulate([voice], Joint(), [InformedPolicy()], 150, [0], [Expertise(0, 0.5)])
    assert Replies.counted([each.dialogue for each in episodes])[:3] == pytest.approx((0.5, 0.5, 0), abs=0.06)


def decisions(context, goals, patience=40):
    decide = InformedPolicy(patience).start(context)
    return [decide(Belief.of_goals(HOME, np.array(goals))) for _ in range(MOST_TURNS)]


def test_it_opens_with_the_slot_that_tells_most_and_understands_one_who_opens_from_habit():
    home = Domain(
        bundled_ontologies()[0], lexicon=random_cache(words=38).lexicon, commands=tuple(f"w{n}" for n in range(36))
    )
    greeting = InformedPolicy().greeting(Context(home))
    assert greeting == Act(HELLO, "function")
    for slot in ("device", "function"):
        place = home.ontology.spans[slot].start
        belief = Joint().start(Context(home))(Turn.of_word(home, greeting, {home.commands[place]: 0.99, "no": 0.01}))
        assert belief.slots[slot][home.ontology.values[slot][0]] > 0.5


def test_a_slot_that_the_first_answer_only_narrowed_is_still_requested():
    goals = (("lamp", "on"), ("lamp", "off"), *(("tv", each) for each in ("on", "off", "up", "down")))
    home = Ontology(("device", "action"), goals)
    context = Context(Domain(home, tuple(f"w{n}" for n in range(6)), random_cache(words=8).lexicon))
    belief = Belief.of_goals(home, np.array([0.475, 0.475, *[0.0125] * 4]))
    assert InformedPolicy().start(context)(belief) == Act(REQUEST, "action")


def test_it_asks_in_the_way_that_this_speaker_can_answer():
    doubt = [0.5, 0.5, 0]
    assert decisions(speaker(bed="red"), doubt)[0][:2] == (CONFIRM, "action")
    assert decisions(speaker(no="yes"), doubt)[0] == Act(REQUEST, "action")


def test_patience_trades_turns_against_mistakes_and_it_gives_up_before_it_guesses():
    assert decisions(speaker(), [0.99, 0.01, 0], patience=5)[0] == EXECUTE
    assert decisions(speaker(), [0.9, 0.1, 0], patience=100)[0] != EXECUTE
    hopeless = decisions(replace(speaker(), examples={}), [0.4, 0.3, 0.3], patience=1)
    assert (hopeless[-1], EXECUTE in hopeless) == (GIVE_UP, False)


@pytest.mark.parametrize(("answered", "acts"), [([0.9, 0.1, 0], True), ([0.75, 0.25, 0], False)])
def test_a_doubtful_goal_needs_a_yes_and_not_only_the_question(answered, acts):
    decide = InformedPolicy().start(speaker())
    assert decide(Belief.of_goals(HOME, np.array([0.7, 0.3, 0]))) == Act(CONFIRM, "action", "on")
    later = [decide(Belief.of_goals(HOME, np.array(answered))) for _ in range(MOST_TURNS)]
    assert later[-1] == (EXECUTE if acts else GIVE_UP)


def test_a_small_vocabulary_earns_trust_only_if_its_words_are_told_apart():
    vague = dict.fromkeys(SPELT, 1 / len(SPELT))
    unclear = Context(DOMAIN, examples={word: (Example(0, vague, sound(word)),) * 2 for word in SPELT})
    heard = Example(1, {"red": 1}, sound("red"))
    difference = Addressee(unclear).other(heard) - Addressee(speaker()).other(heard)
    assert difference == pytest.approx(np.log(FITTED_WORDS / len(SPELT)))


def test_sharing_work_between_dialogues_changes_no_belief():
    made_up = random_cache(words=6)
    domain = Domain(HOME, ("w0", "w1", "w2", "w3"), made_up.lexicon)
    voices = [
        RecordedSpeaker(made_up, domain, speaker, split) for speaker in made_up.speakers for split in ("train", "test")
    ]
    dialogues = [each.dialogue for each in simulate(voices, Joint(), [InformedPolicy()], 60, [0])]
    assert Joint().track(dialogues) == [list(map(Joint().start(each.context), each.turns)) for each in dialogues]

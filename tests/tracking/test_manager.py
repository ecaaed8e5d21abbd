import numpy as np
import pytest

from acoustics.lexicon import Lexicon
from tests.toy import random_cache
from tracking.beliefs import Belief
from tracking.dialogue import HELLO, Act, Context
from tracking.manager import Decision, DialogueManager
from tracking.ontology import Domain, Ontology
from tracking.policies.catalogue import new_policy
from tracking.policies.interface import EXECUTE
from tracking.simulation.dialogues import simulate
from tracking.simulation.speaker import RecordedSpeaker
from tracking.trackers.rules import WangLemon

HOME = Ontology(("device", "action"), (("tv", "on"), ("tv", "up"), ("lamp", "on")))
CONTEXT = Context(Domain(HOME, ("one", "two", "red", "blue"), Lexicon.of({})))
LAMP = Belief.of_values(HOME, np.array([0, 1, 1, 0]))


class TwoTurns:
    def greeting(self, context):
        return Act(HELLO)

    def start(self, context, rng):
        prompts = iter([Act(HELLO), EXECUTE])
        return lambda belief: next(prompts)


def manager():
    return DialogueManager(CONTEXT, new_policy(f"{__name__}:TwoTurns", WangLemon(), 40), np.random.default_rng(0))


def test_a_users_policy_leads_the_dialogue_and_rejections_are_no_turns():
    dialogue = manager()
    assert not dialogue.accept(LAMP).ends
    assert not dialogue.reject().ends
    assert dialogue.accept(LAMP) == Decision(("lamp", "on"))
    assert dialogue.turns == 2


def test_three_rejections_in_a_row_drop_only_a_dialogue_that_has_begun():
    dialogue = manager()
    assert not any(dialogue.reject().ends for _ in range(5))
    dialogue.accept(LAMP)
    assert [dialogue.reject().gave_up for _ in range(3)] == [False, False, True]


@pytest.mark.parametrize("rejection", [False, True])
def test_the_simulator_rejects_what_the_recogniser_would(rejection):
    cache = random_cache()
    cache.least_score[::2] = np.inf
    domain = Domain(HOME, ("w0", "w1", "w2", "w3"), cache.lexicon)
    speaker = RecordedSpeaker(cache, domain, cache.speakers[0], "test")
    episodes = simulate([speaker], WangLemon(), [TwoTurns()], 30, [0], rejection=rejection)
    rows = [source.row for each in episodes for source in each.dialogue.sources]
    assert all(row % 2 for row in rows) == rejection
    assert (sum(each.utterances for each in episodes) > len(rows)) == rejection

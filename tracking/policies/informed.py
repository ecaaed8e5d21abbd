"""A policy that asks whatever is expected to tell it most, given how this speaker is heard."""

from collections import Counter
from typing import NamedTuple

import numpy as np

from phonetrack.numerics import entropy_terms
from tracking.beliefs import Belief, over_goals
from tracking.dialogue import CONFIRM, HELLO, REQUEST, Act, Context
from tracking.ontology import Ontology
from tracking.policies import PATIENCE
from tracking.policies.interface import EXECUTE, GIVE_UP, MOST_TURNS, Decider
from tracking.trackers.joint.replies import Replies
from tracking.trackers.joint.word_evidence import confusions

MOST_CONFIRMATIONS = 8  # that are weighed in a turn: those of the values in most doubt
STALENESS = 1.0  # a prompt that was used n times tells less, by 1 + n * this, since the same errors come back
MOST_CACHED = 2**24  # numbers, of how prompts are answered
LEAST_BELIEF = 0.5  # a goal is never carried out while it is more likely wrong than right


class _Channel:
    """How the answers to each prompt reach the tracker, for one speaker."""

    def __init__(self, context: Context, replies: Replies) -> None:
        self._domain, self._replies, self._heard_as = context.domain, replies, confusions(context)
        self._known: dict[Act, tuple[np.ndarray, np.ndarray]] = {}

    def information(self, prompt: Act, goals: np.ndarray) -> float:
        """In nats, between the goal and the word that will be heard."""
        if prompt not in self._known:
            if len(self._known) * goals.size * len(self._heard_as) > MOST_CACHED:
                self._known.clear()
            heard = self._replies.chances(prompt, self._domain) @ self._heard_as
            self._known[prompt] = heard, entropy_terms(heard).sum(axis=1)
        heard, noise = self._known[prompt]
        return entropy_terms(goals @ heard).sum() - goals @ noise


class InformedPolicy(NamedTuple):
    patience: float = PATIENCE
    replies: Replies = Replies()

    def greeting(self, context: Context) -> Act:
        """Ask first for the slot that tells most. It often settles another, as only a television has channels."""
        channel, ontology = _Channel(context, self.replies), context.domain.ontology
        goals = _uniform(ontology)
        return Act(HELLO, max(ontology.slots, key=lambda slot: channel.information(Act(REQUEST, slot), goals)))

    def start(self, context: Context, rng: np.random.Generator | None = None) -> Decider:
        channel, ontology = _Channel(context, self.replies), context.domain.ontology
        requests = [Act(REQUEST, slot) for slot in ontology.slots]
        confirmations = [Act(CONFIRM, *pair) for pair in ontology.pairs]
        used = Counter[Act]()

        def decide(belief: Belief) -> Act:
            (goals,) = over_goals([belief], ontology)
            if not used:  # the greeting counts as a request for the slot whose doubt it cleared most
                before, now = (entropy_terms(ontology.marginals(each)) + 1e-9 for each in (_uniform(ontology), goals))
                left = [now[span].sum() / before[span].sum() for span in ontology.spans.values()]
                used[requests[np.argmin(left)]] = 1
            doubted = np.argsort(np.abs(ontology.marginals(goals) - 0.5), kind="stable")[:MOST_CONFIRMATIONS]
            prompts = (*requests, *(confirmations[i] for i in doubted))
            gains = {each: channel.information(each, goals) / (1 + STALENESS * used[each]) for each in prompts}
            prompt = max(gains, key=gains.__getitem__)
            # Acting now risks a mistake. Going on costs the turns in which the doubt would clear at this pace.
            risk, turns = (
                self.patience * (1 - goals.max()),
                max(entropy_terms(goals).sum() / max(gains[prompt], 1e-9), 1),
            )
            if goals.max() > LEAST_BELIEF and (risk <= turns or used.total() >= MOST_TURNS):
                return EXECUTE
            used[prompt] += 1
            return GIVE_UP if used.total() > MOST_TURNS else prompt

        return decide


def _uniform(ontology: Ontology) -> np.ndarray:
    return np.full(len(ontology.goals), 1 / len(ontology.goals))

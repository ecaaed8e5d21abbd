"""A policy that asks whatever is expected to tell it most, given how this speaker is heard."""

from collections import Counter
from typing import NamedTuple

import numpy as np
from scipy.special import entr

from tracking.beliefs import Belief, over_goals
from tracking.dialogue import CONFIRM, REQUEST, Act, Context
from tracking.policies.interface import EXECUTE, GIVE_UP, MOST_TURNS, Decider
from tracking.trackers.replies import Replies
from tracking.trackers.word_evidence import confusions

MOST_CONFIRMATIONS = 8  # that are weighed in a turn: those of the values in most doubt
STALENESS = 1.0  # a prompt that was used n times tells less, by 1 + n * this, since the same errors come back
LEAST_BELIEF = 0.5  # a goal is never carried out while it is more likely wrong than right


class InformedPolicy(NamedTuple):
    patience: float = 40  # how many turns are worth spending to avoid one wrong action
    replies: Replies = Replies()

    def start(self, context: Context, rng: np.random.Generator | None = None) -> Decider:
        domain, ontology, heard_as = context.domain, context.domain.ontology, confusions(context)
        requests = [Act(REQUEST, slot) for slot in ontology.slots]
        confirmations = [Act(CONFIRM, *pair) for pair in ontology.pairs]
        used = Counter(requests[:1])  # by the greeting
        channels: dict[Act, tuple[np.ndarray, np.ndarray]] = {}

        def gain(prompt: Act, goals: np.ndarray) -> float:
            """The information, in nats, between the goal and the word that will be heard."""
            if prompt not in channels:
                heard = self.replies.chances(prompt, domain) @ heard_as
                channels[prompt] = heard, entr(heard).sum(axis=1)
            heard, noise = channels[prompt]
            return (entr(goals @ heard).sum() - goals @ noise) / (1 + STALENESS * used[prompt])

        def decide(belief: Belief) -> Act:
            (goals,) = over_goals([belief], ontology)
            doubted = np.argsort(np.abs(ontology.marginals(goals) - 0.5), kind="stable")[:MOST_CONFIRMATIONS]
            gains = {prompt: gain(prompt, goals) for prompt in (*requests, *(confirmations[i] for i in doubted))}
            prompt = max(gains, key=gains.__getitem__)
            # Acting now risks a mistake. Going on costs the turns in which the doubt would clear at this pace.
            risk, turns = self.patience * (1 - goals.max()), max(entr(goals).sum() / max(gains[prompt], 1e-9), 1)
            if goals.max() > LEAST_BELIEF and (risk <= turns or used.total() >= MOST_TURNS):
                return EXECUTE
            used[prompt] += 1
            return GIVE_UP if used.total() > MOST_TURNS else prompt

        return decide

"""A policy that acts, asks or gives up, whichever is expected to cost least, given how this speaker is heard.

Costs are in turns. It looks two turns ahead over what may be heard, and estimates the rest from the doubt that is left.
"""

from collections import Counter
from typing import NamedTuple

import numpy as np

from phonetrack.numerics import entropy_terms
from tracking.beliefs import Belief, over_goals
from tracking.dialogue import CONFIRM, HELLO, REQUEST, Act, Context
from tracking.ontology import Ontology
from tracking.policies import GIVING_UP, PATIENCE
from tracking.policies.interface import EXECUTE, GIVE_UP, MOST_TURNS, Decider
from tracking.trackers.joint.replies import Replies
from tracking.trackers.joint.word_evidence import confusions

MOST_CONFIRMATIONS = 4  # that are weighed in a turn: those of the values in most doubt
MOST_GOALS, MOST_WORDS = 20, 6  # the likeliest, over which it looks ahead
STALENESS = 1.0  # a prompt that was used n times tells less, by 1 + n * this, since the same errors come back
MOST_CACHED = 2**24  # numbers, of how prompts are answered
LEAST_BELIEF = 0.5  # a goal is never carried out while it is more likely wrong than right
LIKELY = 0.6  # the first time that a goal has this belief, the user is asked to confirm it
UNCONFIRMED = 3  # how many times dearer a wrong action is, unless the user has said "yes" to a value of that goal
NUISANCE = 0.05  # what a question costs if nobody was giving a command
NATS_A_TURN = 0.7  # the doubt that a turn is taken to clear, beyond those looked at


class _Channel:
    """How the answers to each prompt reach the tracker, for one speaker."""

    def __init__(self, context: Context, replies: Replies) -> None:
        self._domain, self._replies, self._heard_as = context.domain, replies, confusions(context)
        self._known: dict[Act, tuple[np.ndarray, np.ndarray]] = {}

    def heard(self, prompt: Act) -> tuple[np.ndarray, np.ndarray]:
        """The chances (goals, words) of what is heard, and the entropy of each row."""
        if prompt not in self._known:
            if len(self._known) * len(self._domain.goal_words) * len(self._heard_as) > MOST_CACHED:
                self._known.clear()
            heard = self._replies.chances(prompt, self._domain) @ self._heard_as
            self._known[prompt] = heard, entropy_terms(heard).sum(axis=1)
        return self._known[prompt]

    def information(self, prompt: Act, goals: np.ndarray) -> float:
        """In nats, between the goal and the word that will be heard."""
        heard, noise = self.heard(prompt)
        return entropy_terms(goals @ heard).sum() - goals @ noise

    def outcomes(self, prompt: Act, likely: np.ndarray, goals: np.ndarray, uses: int) -> np.ndarray:
        """Chances (outcomes, hypotheses). The hypotheses are the `likely` goals, and that nobody is speaking to us.

        The outcomes are the likeliest words, any other word, and an answer that only repeats an earlier one.
        """
        heard = self.heard(prompt)[0][likely]
        heard = np.vstack([heard, np.full(heard.shape[1], 1 / heard.shape[1])])
        heard = heard[:, np.argsort(-goals[likely] @ heard[:-1], kind="stable")[:MOST_WORDS]].T
        fresh = 1 / (1 + STALENESS * uses)
        return np.vstack([fresh * heard, fresh * (1 - heard.sum(axis=0)).clip(0), np.full(heard.shape[1], 1 - fresh)])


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
        used, confirmed = Counter[Act](), False
        asked, doubt_before = -1, 0.0  # the place of the value that was just offered for confirmation, and its doubt
        affirmed = np.zeros(len(confirmations), bool)

        def decide(belief: Belief) -> Act:
            nonlocal confirmed, asked, doubt_before
            (goals,) = over_goals([belief], ontology)
            doubts, places = 1 - ontology.marginals(goals), ontology.goal_places[goals.argmax()]
            if asked >= 0:  # the answer counts as "yes" if it halved the doubt
                affirmed[asked] = doubts[asked] <= doubt_before / 2 + 1e-9
            if not used:  # the greeting counts as a request for the slot whose doubt it cleared most
                before, now = (entropy_terms(ontology.marginals(each)) + 1e-9 for each in (_uniform(ontology), goals))
                left = [now[span].sum() / before[span].sum() for span in ontology.spans.values()]
                used[requests[np.argmin(left)]] = 1
            doubted = np.argsort(np.abs(doubts - 0.5), kind="stable")[:MOST_CONFIRMATIONS]
            prompts = [*requests, *(confirmations[i] for i in doubted)]
            if confirming := goals.max() > LIKELY and not confirmed:  # so the slots in order, then "yes", work
                own = [confirmations[i] for i in places]
                prompts = [each for each in own if len(ontology.values[each.slot]) > 1] or own
            prompt, asking = self._best_prompt(prompts, goals, belief.unaddressed, channel, used)
            chance = (1 - belief.unaddressed) * goals.max()
            costs = {GIVE_UP: GIVING_UP * (1 - belief.unaddressed)}
            if chance > LEAST_BELIEF:
                costs[EXECUTE] = self.patience * (1 - chance) * (1 if affirmed[places].any() else UNCONFIRMED)
            if used.total() < MOST_TURNS:
                costs[prompt] = asking
            confirmed |= confirming
            used[choice := min(costs, key=costs.__getitem__)] += 1
            asked = confirmations.index(choice) if choice.name == CONFIRM else -1
            doubt_before = doubts[asked]
            return choice

        return decide

    def _best_prompt(
        self, prompts: list[Act], goals: np.ndarray, unaddressed: float, channel: _Channel, used: Counter[Act]
    ) -> tuple[Act, float]:
        """The prompt with the least expected cost, and that cost."""
        likely = np.argsort(-goals, kind="stable")[:MOST_GOALS]
        if goals[likely].sum() < 0.9:  # too little is known for the likeliest goals to stand for all
            gains = [channel.information(each, goals) / (1 + STALENESS * used[each]) for each in prompts]
            return prompts[np.argmax(gains)], NUISANCE + (1 - unaddressed) * entropy_terms(goals).sum()
        belief = np.append((1 - unaddressed) * goals[likely] / goals[likely].sum(), unaddressed)
        first, again = (
            np.array([channel.outcomes(each, likely, goals, used[each] + more) for each in prompts]) for more in (0, 1)
        )
        # Beliefs are left unnormalised, so that each cost is already weighted by the chance of getting there.
        after_one = first * belief  # (prompts, outcomes, hypotheses)
        second = np.where(np.eye(len(prompts), dtype=bool)[..., None, None], again, first)
        after_two = after_one[:, :, None, None] * second[:, None]
        going_on = _turn(after_one) + self._estimated(after_two).sum(axis=-1).min(axis=-1)
        costs = _turn(belief) + np.minimum(self._stopping(after_one), going_on).sum(axis=-1)
        return prompts[costs.argmin()], float(costs.min())

    def _stopping(self, beliefs: np.ndarray) -> np.ndarray:
        """The cost of acting or of giving up, whichever is less, for beliefs (..., hypotheses)."""
        goals = beliefs[..., :-1]
        return np.minimum(self.patience * (beliefs.sum(axis=-1) - goals.max(axis=-1)), GIVING_UP * goals.sum(axis=-1))

    def _estimated(self, beliefs: np.ndarray) -> np.ndarray:
        goals = beliefs[..., :-1]
        doubt = entropy_terms(goals).sum(axis=-1) - entropy_terms(goals.sum(axis=-1))
        return np.minimum(self._stopping(beliefs), _turn(beliefs) + doubt / NATS_A_TURN)


def _turn(beliefs: np.ndarray) -> np.ndarray:
    """The cost of one more question."""
    return beliefs[..., :-1].sum(axis=-1) + NUISANCE * beliefs[..., -1]


def _uniform(ontology: Ontology) -> np.ndarray:
    return np.full(len(ontology.goals), 1 / len(ontology.goals))

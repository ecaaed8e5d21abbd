"""Joint: a Bayes filter over the valid goals themselves, for a speaker whose errors repeat."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache, partial
from pathlib import Path

import numpy as np

from phonetrack.errors import InputError
from phonetrack.outputs import new_folder
from phonetrack.progress import tracked
from phonetrack.storage import Format
from phonetrack.workers import stop_if_cancelled
from tracking.beliefs import Belief
from tracking.dialogue import Context, Dialogue, Turn
from tracking.ontology import Ontology
from tracking.trackers.interface import DESCRIPTION, Session, Tracker, TrainingJob
from tracking.trackers.joint.replies import Replies
from tracking.trackers.joint.word_evidence import PAIR_FEATURES, WORD_FEATURES, Recordings, SpeakerExamples

FORMAT = Format("joint-tracker", 1)
PRIOR_PRECISION = 10  # with which few takes are held to the usual weights
PERSISTENCES = (0.3, 0.1, 1.0, 0.0)  # the usual one first
PERSISTENCE_DIALOGUES, PERSISTENCE_GOALS = 200, 100
MOST_SHARED = 64
CACHED_CHANCES = 2**20  # numbers, for one speaker

# Where sounds may be meant for nobody.
BEGINNING = 0.15  # the chance that a sound begins a command, if none was under way
INTRUSION = 0.03  # the chance that a sound in the middle of a command is not the user's answer
LASTING, HALF_LIFE = 15, 15  # in seconds: evidence keeps its weight for the first, and then fades
DELIBERATE = Replies(
    meant=0.88, other_slot=0.11, stray=0.01, restating=0.2
)  # of a user, once other sounds are counted apart


@dataclass(frozen=True)
class Joint(Tracker):
    """Each turn multiplies a goal's belief by the sum, over words, of their chance as its reply times their fit.

    A word's fit comes from its score and from the speaker's examples. But a word that was said before tends to sound
    as it did then. So, as in a Pólya urn, each earlier turn that under this goal was that word adds its own likeness
    to the fit. Hearing the same mistake again then says "the same word again", and does not count twice.

    Given `Turn.other`, it keeps one more hypothesis beside the goals: that nobody is giving a command.
    """

    weighs_other = True

    replies: Replies = Replies()  # noqa: RUF009
    word_weights: tuple[float, ...] = (0.3, 0.3, 0.2, 0.3, 0.3, 0.3, 1.0)  # of WORD_FEATURES
    pair_weights: tuple[float, ...] = (1.0, 2.0, 1.0)  # of PAIR_FEATURES
    persistence: float = PERSISTENCES[0]  # how much an earlier turn weighs beside all else that is known of its word

    @classmethod
    def train(cls, job: TrainingJob) -> Joint:
        """The weights learn from each recording once, however many turns replayed it."""
        dialogues = job.dialogues
        if not all(each.sources for each in dialogues):
            raise InputError(
                "Joint learns from simulated dialogues, which say what word was spoken. For calls use `best`."
            )
        words, pairs, met = [], [], set()
        for dialogue in tracked(dialogues, "Joint", len(dialogues)):
            stop_if_cancelled()
            domain, speaker = dialogue.context.domain, SpeakerExamples(dialogue.context)
            for turn, source in zip(dialogue.turns, dialogue.sources, strict=True):
                if (key := (domain.commands, dialogue.speaker, *source)) not in met:
                    met.add(key)
                    features, likeness = speaker.evidence(Recordings.of([turn], domain))
                    words.append((features, np.arange(len(features)) == domain.index[source.word]))
                    pairs.append((likeness, speaker.words == domain.index[source.word]))
        # Time-scaled copies are no new evidence, so the prior is made as much more precise as they are many.
        precision = PRIOR_PRECISION * len(met) / len({(key[1], *key[3:]) for key in met})
        fitted = cls(
            Replies.counted(dialogues),
            _fit(words, cls.word_weights, precision),
            _fit(pairs, cls.pair_weights, precision),
        )
        sample = list(map(_with_likely_goals, dialogues[:PERSISTENCE_DIALOGUES]))
        candidates = [replace(fitted, persistence=each) for each in PERSISTENCES]
        return max(candidates, key=lambda each: each._log_likelihood(sample))

    def _log_likelihood(self, dialogues: Sequence[Dialogue]) -> float:
        pairs = zip(dialogues, self.track(dialogues), strict=True)
        return float(np.log([(belief.joint or {})[each.goal] for each, own in pairs for belief in own]).sum())

    def for_control(self) -> Joint:
        return replace(self, replies=DELIBERATE)

    def start(self, context: Context) -> Session:
        return self._session(_Likelihoods(self, context))

    def start_each(self, contexts: Sequence[Context]) -> Iterator[Session]:
        """Dialogues with the same examples share likelihoods, since they replay the same recordings many times."""
        shared: dict[tuple[int, ...], _Likelihoods] = {}
        for context in contexts:
            key = (id(context.domain), *(id(each) for own in context.examples.values() for each in own))
            likelihoods = shared.pop(key, None) or _Likelihoods(self, context)
            shared = dict(list(shared.items())[-MOST_SHARED:]) | {key: likelihoods}
            yield self._session(likelihoods)

    def _session(self, likelihoods: _Likelihoods) -> Session:
        ontology, earlier = likelihoods.domain.ontology, list[Recordings]()
        belief, addressed = np.ones(len(ontology.goals)), 0.0
        was_said = np.zeros((0, len(belief), len(likelihoods.domain.words)))  # for each earlier turn and goal

        def update(turn: Turn) -> Belief:
            nonlocal belief, addressed, was_said
            sound, fit, usual = likelihoods.heard(turn)
            if earlier and usual:
                alike = np.exp(Recordings.joined(earlier).likeness(sound) @ self.pair_weights) / usual
                fit = (fit + self.persistence * np.einsum("t,tgw->gw", alike, was_said)) / (
                    1 + self.persistence * was_said.sum(axis=0)
                )
            said = likelihoods.chances(turn.system[0]) * fit
            if turn.other is None:
                likelihood, nobody = said.sum(axis=1), 0.0
            else:
                belief = addressed * belief * 0.5 ** (max(turn.elapsed - LASTING, 0) / HALF_LIFE)
                nobody, other = 1 - belief.sum(), np.exp(turn.other)
                belief += nobody * BEGINNING / len(belief)
                said *= 1 - INTRUSION
                likelihood, nobody = said.sum(axis=1) + INTRUSION * other, nobody * (1 - BEGINNING) * other
            belief = np.maximum(belief * likelihood, 1e-200)
            addressed = belief.sum() / (belief.sum() + nobody)
            belief /= belief.sum()
            was_said = np.concatenate([was_said, [said / likelihood[:, None]]])
            earlier.append(sound)
            return Belief.of_goals(ontology, belief)._replace(unaddressed=float(1 - addressed))

        return update

    def save(self, folder: Path) -> None:
        content = {
            "replies": dict(zip(Replies._fields, self.replies[:3], strict=False)),  # the rest is not learnt
            "word_weights": dict(zip(WORD_FEATURES, self.word_weights, strict=True)),
            "pair_weights": dict(zip(PAIR_FEATURES, self.pair_weights, strict=True)),
            "persistence": self.persistence,
        }
        with new_folder(folder) as draft:
            FORMAT.write_json(draft / DESCRIPTION, content)

    @classmethod
    def load(cls, folder: Path) -> Joint:
        content = FORMAT.read_json(folder / DESCRIPTION)
        words = tuple(content["word_weights"][name] for name in WORD_FEATURES)
        pairs = tuple(content["pair_weights"][name] for name in PAIR_FEATURES)
        return cls(Replies(**content["replies"]), words, pairs, content["persistence"])


class _Likelihoods:
    """What a tracker makes of one speaker's recordings, each worked out once."""

    def __init__(self, tracker: Joint, context: Context) -> None:
        if not context.domain.commands:
            raise InputError("Joint tracks spoken commands, and cannot follow real calls.")
        self.domain, self._tracker, self._speaker = context.domain, tracker, SpeakerExamples(context)
        prompts = max(CACHED_CHANCES // (len(context.domain.goal_words) * len(context.domain.words)), 1)
        self.chances = lru_cache(prompts)(partial(tracker.replies.chances, domain=context.domain))
        self._known: dict[tuple[object, ...], tuple[Recordings, np.ndarray, float]] = {}

    def heard(self, turn: Turn) -> tuple[Recordings, np.ndarray, float]:
        """The recording, each word's fit to it, and how like it the speaker's examples usually are, or 0."""
        key = (*turn.heard.items(), turn.posteriors is None or turn.posteriors.tobytes())
        if key not in self._known:
            features, likeness = self._speaker.evidence(sound := Recordings.of([turn], self.domain))
            fit = np.exp((scores := features @ self._tracker.word_weights) - scores.max())
            usual = np.exp(likeness @ self._tracker.pair_weights).mean() if len(likeness) else 0
            self._known[key] = sound, fit / fit.mean(), usual
        return self._known[key]


def _fit(cases: list[tuple[np.ndarray, np.ndarray]], usual: tuple[float, ...], precision: float) -> tuple[float, ...]:
    from tracking.trackers.log_linear import Choices, fit_near  # scipy is no part of the runtime

    if not (cases := [(features, right) for features, right in cases if right.any()]):
        return usual
    features, right = zip(*cases, strict=True)
    choices = Choices(np.vstack(features), np.array(list(map(len, right))), np.concatenate(right))
    return tuple(fit_near(choices, np.array(usual), precision).tolist())


def _with_likely_goals(dialogue: Dialogue) -> Dialogue:
    """The same dialogue in an ontology of its own goal and those whose words were heard most, if that is smaller.

    The others' beliefs stay near zero, and following thousands of them would take minutes.
    """
    domain = dialogue.context.domain
    if len(domain.ontology.goals) <= PERSISTENCE_GOALS:
        return dialogue
    heard = Recordings.of(dialogue.turns, domain).confidences.sum(axis=0)
    likely = np.argsort(-heard[domain.goal_words].sum(axis=1), kind="stable")[:PERSISTENCE_GOALS]
    goals = tuple(dict.fromkeys([dialogue.goal, *(domain.ontology.goals[number] for number in likely)]))
    values = tuple(map(tuple, domain.ontology.values.values()))  # all stay, since prompts and examples name them
    smaller = replace(domain, ontology=Ontology(domain.ontology.slots, goals, values))
    return replace(dialogue, context=replace(dialogue.context, domain=smaller))

"""Choosing what one epoch of training hears."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from acoustics.frontend.settings import FeatureSettings
from acoustics.frontend.store import Utterance
from acoustics.hmm.alignments import Alignments
from acoustics.lexicon import Lexicon
from acoustics.settings import MixSettings
from acoustics.training.examples import NO_WORD, Example, Splicer
from acoustics.training.noises import noise_examples
from phonetrack.workers import in_batches

SMALL_CORPUS = 2000  # takes; an epoch of fewer repeats them, up to MOST_REPEATS times
MOST_REPEATS = 4
IN_MEMORY = 8192  # examples at a time
UNHEARD_SHARE, HEARD_SHARE = 0.5, 0.3  # of spliced examples; the rest are nonsense


class Sampler:
    """Draws takes, each as one of its microphones and rates, so that copies add variety and not weight."""

    def __init__(
        self,
        utterances: Sequence[Utterance],
        lexicon: Lexicon,
        features: FeatureSettings,
        settings: MixSettings,
        rng: np.random.Generator,
        sounds: Sequence[Example] = (),
    ) -> None:
        self._lexicon, self._bins, self._settings, self._rng = lexicon, features.bins, settings, rng
        copies = defaultdict(list)
        for each in utterances:
            if each.frames:
                copies[each.take].append(each)
        self._takes = list(copies.values())
        heard = {word for _, word, _ in copies}
        self._unheard = [word for word in lexicon.words if word not in heard]
        self._splicing = settings.splicing + settings.unheard_splicing * bool(self._unheard)
        # A word that no example speaks must not compete, or training would only ever push it down.
        self.rivals = sorted(heard)
        self._noises = [*noise_examples(features), *sounds] if settings.noises and features.bins else []
        self._losses: dict[str, list[float]] = defaultdict(list)
        self._draws = len(copies) * min(MOST_REPEATS, max(1, round(SMALL_CORPUS / len(copies))))

    def observe(self, examples: Sequence[Example], losses: np.ndarray) -> None:
        """Note how hard each example's word was, for the next epoch's balance."""
        for example, loss in zip(examples, losses.tolist(), strict=True):
            if example.speaker and not example.hindered:
                self._losses[example.speaker].append(loss)

    @property
    def state(self) -> dict[str, Any]:
        """All that one epoch leaves to the next, as JSON can hold it."""
        return {"rivals": self.rivals, "losses": self._losses}

    def restore(self, state: Mapping[str, Any]) -> None:
        self.rivals, self._losses = state["rivals"], defaultdict(list, state["losses"])

    def epoch(self, alignments: Alignments, batch: int) -> Iterator[tuple[list[Example], float]]:
        """Batches, each with the share of the epoch that is done after it."""
        parts = np.array_split(self._drawn_takes(), -(-self._draws // IN_MEMORY))
        for number, part in enumerate(parts):
            chosen = [copies[self._rng.integers(len(copies))] for copies in (self._takes[i] for i in part)]
            examples = list(
                in_batches(lambda some: [Example.of(it, alignments, self._bins) for it in some], chosen, "")
            )
            examples += self._spliced(examples)
            noises = self._rng.binomial(len(chosen), self._settings.noises * bool(self._noises))
            examples += [self._noises[i] for i in self._rng.integers(len(self._noises) or 1, size=noises)]
            groups = np.array_split(self._rng.permutation(len(examples)), -(-len(examples) // batch))
            for done, group in enumerate(groups, 1):
                yield [examples[i] for i in group], (number + done / len(groups)) / len(parts)

    def _drawn_takes(self) -> np.ndarray:
        """Systematic sampling: each take comes up as near its expected number of times as can be."""
        difficulty = {speaker: float(np.mean(losses)) for speaker, losses in self._losses.items()}
        self._losses.clear()
        easy = np.percentile(list(difficulty.values()) or [1], 25) + 1e-6
        weights = [difficulty.get(copies[0].label.speaker, easy) / easy for copies in self._takes]
        edges = np.cumsum(np.clip(weights, 1, self._settings.balance))
        points = (np.arange(self._draws) + self._rng.random()) * edges[-1] / self._draws
        return self._rng.permutation(np.searchsorted(edges[:-1], points))

    def _spliced(self, examples: list[Example]) -> list[Example]:
        """Heard words are spliced too, or the seams would tell the network that a word is an unheard one."""
        if not self._splicing:
            return []
        splicer, rng, spliced = Splicer(examples), self._rng, []
        number = {phone: index for index, phone in enumerate(self._lexicon.phones)}
        for kind in rng.random(round(self._splicing * len(examples))):
            model = examples[rng.integers(len(examples))]
            if kind < UNHEARD_SHARE + HEARD_SHARE:
                unheard = kind < UNHEARD_SHARE and self._unheard
                word = self._unheard[rng.integers(len(self._unheard))] if unheard else model.word
                variants = self._lexicon.entries[word]
                phones = [number[phone] for phone in variants[rng.integers(len(variants))]]
            else:
                word, phones = NO_WORD, splicer.nonsense(rng)
            if example := splicer.speak(phones, word, model.speaker, rng):
                spliced.append(example)
        self.rivals = sorted({*self.rivals, *(example.word for example in spliced)} - {NO_WORD})
        return spliced

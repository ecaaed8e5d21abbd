"""State alignments from words alone: a monophone GMM-HMM, trained from a flat start."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np
from scipy.ndimage import correlate1d

from acoustics.frontend.filterbank import mfcc
from acoustics.frontend.speech import active_span, speech_region
from acoustics.frontend.store import Utterance
from acoustics.hmm.alignments import Alignments, align_recordings
from acoustics.hmm.graph import WordGraph
from acoustics.lexicon import STATES_PER_PHONE, Lexicon
from acoustics.settings import AlignSettings
from acoustics.training.gmm import Mixtures, moments
from phonetrack.progress import tracked
from phonetrack.workers import stop_if_cancelled

DELTA = np.arange(-2, 3) / 10


class Aligner:
    """Trains on a `training_sample`, and then aligns any of those speakers' utterances."""

    def __init__(self, chosen: Sequence[Utterance], lexicon: Lexicon, bins: int, settings: AlignSettings):
        self._bins = bins
        self._graph = WordGraph.of(lexicon)
        self._index = lexicon.index
        states = self._graph.state[:, None] + np.arange(STATES_PER_PHONE, dtype=np.uint32)
        self._nodes = [own.ravel() for own in np.split(states, self._graph.word_start[1:-1])]
        self._states = [np.unique(nodes) for nodes in self._nodes]
        regions = [speech_region(each.features(), bins)[0][:, : bins or None] for each in chosen]
        cepstra = [self._cepstra(region) for region in regions]
        self._norms = _speaker_norms([each.label.speaker for each in chosen], cepstra)
        frames = [self._normalised(x, each.label.speaker) for x, each in zip(cepstra, chosen, strict=True)]
        words = [self._index[each.label.word] for each in chosen]
        paths = [self._even_path(region, word) for region, word in zip(regions, words, strict=True)]
        self._mixtures = Mixtures.flat(lexicon.states, cepstra[0].shape[1])
        self._train(frames, words, paths, settings)

    def align(self, utterances: Sequence[Utterance]) -> Alignments:
        return align_recordings(utterances, self._bins, lambda batch: [self._path(*pair) for pair in batch])

    def _train(
        self, frames: list[np.ndarray], words: list[int], paths: list[np.ndarray], settings: AlignSettings
    ) -> None:
        # Single Gaussians find the phones' places. Only then do mixtures, which could memorise a bad start, grow.
        doublings = int(np.log2(settings.components))
        splits = {settings.iterations * (doublings + k) // (2 * doublings) - 1 for k in range(doublings)}
        bounds = np.cumsum([len(each) for each in frames])[:-1]
        everything = np.vstack(frames)
        frames = np.split(everything, bounds)
        for iteration in tracked(range(settings.iterations), "flat start", settings.iterations):
            stop_if_cancelled()
            if iteration:
                found = [self._best_path(x, word) for x, word in zip(frames, words, strict=True)]
                paths = [new if len(new) else old for new, old in zip(found, paths, strict=True)]
            statistics = self._mixtures.statistics(everything, np.concatenate(paths)).astype(float)
            self._mixtures = self._mixtures.refitted(statistics)
            if iteration in splits:
                self._mixtures = self._mixtures.split(statistics[..., -1].sum(axis=1))

    def _even_path(self, region: np.ndarray, word: int) -> np.ndarray:
        """The flat start: the word's states share the loud frames equally, and silence has the rest."""
        # Imported features need not rise with loudness, so there it is the distance from the first and last frame.
        first, last = active_span(region if self._bins else np.abs(region - (region[0] + region[-1]) / 2), 0.5)
        start = self._graph.word_start[word]
        length = STATES_PER_PHONE * (np.flatnonzero(self._graph.exit[start:] == 0)[0] + 1)
        spoken, silence = self._nodes[word][STATES_PER_PHONE:length], np.arange(STATES_PER_PHONE)
        parts = ((silence, first), (spoken, last - first), (silence, len(region) - last))
        return np.concatenate([nodes[np.arange(n) * len(nodes) // max(n, 1)] for nodes, n in parts]).astype(np.int16)

    def _cepstra(self, region: np.ndarray) -> np.ndarray:
        """13 MFCCs, or the imported features, with their first and second differences."""
        static = mfcc(region[:, : self._bins]) if self._bins else region
        delta = correlate1d(static, DELTA, axis=0, mode="nearest")
        return np.hstack([static, delta, correlate1d(delta, DELTA, axis=0, mode="nearest")])

    def _normalised(self, cepstra: np.ndarray, speaker: str) -> np.ndarray:
        mean, deviation = self._norms.get(speaker, self._norms[None])
        return moments((cepstra - mean) / deviation)

    def _best_path(self, frames: np.ndarray, word: int) -> np.ndarray:
        return self._graph.align(self._mixtures.log_likelihoods(frames, self._states[word]), word)

    def _path(self, utterance: Utterance, region: np.ndarray) -> np.ndarray:
        frames = self._normalised(self._cepstra(region), utterance.label.speaker)
        return self._best_path(frames, self._index[utterance.label.word])


def training_sample(utterances: Sequence[Utterance], settings: AlignSettings) -> list[Utterance]:
    utterances = [each for each in utterances if each.label.rate == 1]
    share = settings.most_frames / sum(each.frames for each in utterances)
    chosen = np.random.default_rng(0).permutation(len(utterances))[: int(np.ceil(share * len(utterances)))]
    return [utterances[index] for index in sorted(chosen)]


def _speaker_norms(speakers: list[str], cepstra: list[np.ndarray]) -> dict[str | None, tuple[np.ndarray, np.ndarray]]:
    """The mean and deviation of each speaker's frames, and under None those of everyone."""
    groups: dict[str | None, list[np.ndarray]] = defaultdict(list)
    for speaker, frames in zip(speakers, cepstra, strict=True):
        groups[speaker].append(frames)
        groups[None].append(frames)
    stacked = ((speaker, np.vstack(parts)) for speaker, parts in groups.items())
    return {speaker: (frames.mean(axis=0), frames.std(axis=0) + 1e-3) for speaker, frames in stacked}

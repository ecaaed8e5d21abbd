"""Learning how one speaker says each word, where that is not as the lexicon has it."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np

from acoustics.decoding.ensemble import Ensemble
from acoustics.decoding.recogniser import Recogniser
from acoustics.decoding.search import Decoding, whole_frames
from acoustics.frontend.store import Utterance
from acoustics.hmm.alignments import phone_bounds
from acoustics.hmm.graph import Costs, WordGraph
from acoustics.lexicon import STATES_PER_PHONE, Lexicon
from acoustics.lexicon_files import SILENCE, Pronunciation

PAUSES = Costs(pause=1)
LEAST_GAIN = 20  # nats by which a new pronunciation must fit most of a word's takes better


def with_pronunciations(
    ensemble: Ensemble, takes: Sequence[Utterance], decodings: Sequence[Decoding], model: Recogniser
) -> Ensemble:
    """`ensemble` with the pronunciations that `takes` show. `decodings` are theirs from `cross_fitted`.

    Each take is heard by a network that never saw it, since the others have learnt to hear the lexicon's phones in it.
    """
    if not model.settings.network.disfluent:
        return ensemble
    lexicon, (folds, _) = model.lexicon, ensemble.folds_of(takes)
    by_word, gaps = defaultdict(list), defaultdict(list)
    for take, decoding in zip(takes, decodings, strict=True):
        by_word[take.label.word].append(take)
        gaps[take.label.word].append(decoding.background - decoding.scores[lexicon.index[take.label.word]])
    learnt = dict(ensemble.pronunciations)
    for word, own in by_word.items():
        if len(own) > 1 and np.median(gaps[word]) > LEAST_GAIN:
            frames = [whole_frames([ensemble.folds[folds[each.take]]], each.features()).scores for each in own]
            learnt[word] = own_pronunciation(lexicon, word, frames)
    return replace(ensemble, pronunciations={word: phones for word, phones in sorted(learnt.items()) if phones})


def own_pronunciation(lexicon: Lexicon, word: str, takes: Sequence[np.ndarray]) -> Pronunciation:
    """The word with the phones that most takes drop or swap alike, or nothing. `takes` are scores (frames, states)."""
    best: tuple[float, Pronunciation] = (LEAST_GAIN, ())
    usual = [WordGraph.of(lexicon, [word], PAUSES).scores(frames)[0] for frames in takes]
    for variant in lexicon.entries[word]:
        spoken = [phone for phone in variant if phone != SILENCE]
        heard = [own for frames in takes if (own := _heard_for_each(spoken, frames, lexicon))]
        votes = [Counter(own[place] for own in heard).most_common(1) or [("", 0)] for place in range(len(spoken))]
        said = [new if 2 * count > len(takes) else old for old, ((new, count),) in zip(spoken, votes, strict=True)]
        changes = sum(old != new for old, new in zip(spoken, said, strict=True))
        candidate = tuple(phone for phone in said if phone != SILENCE)
        taken = any(candidate in own for own in lexicon.entries.values())
        if taken or 2 * changes > len(spoken):
            continue
        graph = _graph(candidate, lexicon)
        gains = sorted(graph.scores(frames)[0] - score for frames, score in zip(takes, usual, strict=True))
        best = max(best, (float(gains[(len(takes) - 1) // 2]), candidate))
    return best[1]


def _heard_for_each(phones: Sequence[str], frames: np.ndarray, lexicon: Lexicon) -> list[str]:
    """The phone that best fits the frames to which each of `phones` is aligned: silence if it was dropped."""
    path = _graph(tuple(phones), lexicon).align(frames, 0)
    spans = [(a, b) for a, b in pairwise(phone_bounds(path)) if a < b and path[a] >= STATES_PER_PHONE]
    by_phone = frames.reshape(len(frames), -1, STATES_PER_PHONE).max(axis=2)
    heard = [lexicon.phones[by_phone[first:last].sum(axis=0).argmax()] for first, last in spans]
    # A phone whose few frames sound like its neighbour was not said.
    neighbours = [{*phones[max(place - 1, 0) : place + 2]} - {phone} for place, phone in enumerate(phones)]
    return [SILENCE if phone in near else phone for phone, near in zip(heard, neighbours, strict=bool(heard))]


def _graph(phones: Pronunciation, lexicon: Lexicon) -> WordGraph:
    return WordGraph.of(replace(lexicon, entries={"": (phones,)}), costs=PAUSES)

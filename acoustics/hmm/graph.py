"""Word graphs, and the exact search over them that alignment, training and decoding share.

Every pronunciation is a left-to-right chain of three states a phone, with optional silence before it,
after it and at its pauses. A state repeats or moves on at no cost, so a path scores the sum of its
frames' scores. With single words there is no need for a beam: every word gets its true best path.
"""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from acoustics.lexicon import STATES_PER_PHONE, Lexicon
from acoustics.lexicon_files import SILENCE
from phonetrack.jit import EXACT, lanes, subroutine, vectorised

# The score of a word with more states than the audio has frames. Finite, so that differences stay numbers.
IMPOSSIBLE = np.float32(-1e30)


class WordGraph(NamedTuple):
    """The chains of all words, end to end as flat arrays of nodes."""

    state: np.ndarray  # the state of each node: 3 * phone + position
    entry: np.ndarray  # what starting at a node adds: 0 or IMPOSSIBLE, as are the next two
    exit: np.ndarray  # ... ending at it
    step: np.ndarray  # ... coming from the node before
    skips: np.ndarray  # the nodes that can also be reached by skipping a pause
    word_start: np.ndarray  # the first node of each word, and the total

    @classmethod
    def of(cls, lexicon: Lexicon, words: Iterable[str] | None = None) -> WordGraph:
        index = {phone: number for number, phone in enumerate(lexicon.phones)}
        states: list[int] = []
        heads, entries, exits, skips, word_start = [], [], [], [], [0]
        for word in lexicon.words if words is None else words:
            for pronunciation in lexicon.entries[word]:
                heads.append(len(states))
                entries += [len(states), len(states) + STATES_PER_PHONE]
                for place, phone in enumerate((SILENCE, *pronunciation, SILENCE)):
                    states += [STATES_PER_PHONE * index[phone] + k for k in range(STATES_PER_PHONE)]
                    if phone == SILENCE and 0 < place <= len(pronunciation):
                        skips.append(len(states))
                exits += [len(states) - 1, len(states) - 1 - STATES_PER_PHONE]
            word_start.append(len(states))
        entry, exit_ = np.full((2, len(states)), IMPOSSIBLE)
        step = np.zeros(len(states), np.float32)
        entry[entries], exit_[exits], step[heads] = 0, 0, IMPOSSIBLE
        return cls(np.array(states, np.uint32), entry, exit_, step, np.array(skips, int), np.array(word_start))

    def scores(self, frames: np.ndarray) -> np.ndarray:
        """The best path's score for every word, given log scores (frames, states) as float32."""
        return _word_scores(self, frames)

    def align(self, frames: np.ndarray, word: int) -> np.ndarray:
        """The state of each frame on the best path through one word, or no frames if there is no path."""
        return _best_path(self, frames, word)


@subroutine(fastmath=EXACT)
def _viterbi(graph: WordGraph, frames: np.ndarray, first: int, last: int, rows: int) -> np.ndarray:
    """Best scores into nodes [first, last). Frame t has row t % rows, and node n has column n - first + 1."""
    state, step = graph.state[first:last], graph.step[first:last]
    skips = graph.skips[(graph.skips >= first) & (graph.skips < last)] - first
    best = np.full((rows, last - first + 1), IMPOSSIBLE, np.float32)
    for t in range(len(frames)):
        frame, now = frames[t], best[t % rows, 1:]
        if t == 0:
            now[:] = graph.entry[first:last]
        else:
            stay, behind = best[(t - 1) % rows, 1:], best[(t - 1) % rows]
            for n in lanes(len(now)):
                now[n] = np.maximum(stay[n], behind[n] + step[n])
            for k in lanes(len(skips)):
                now[skips[k]] = np.maximum(now[skips[k]], stay[skips[k] - 1 - STATES_PER_PHONE])
        for n in lanes(len(now)):
            now[n] += frame[state[n]]
    return best


@subroutine()
def word_scores(graph: WordGraph, frames: np.ndarray) -> np.ndarray:
    starts = graph.word_start
    final = _viterbi(graph, frames, 0, starts[-1], 2)[(len(frames) - 1) % 2, 1:] + graph.exit
    return np.array([max(final[starts[w] : starts[w + 1]].max(), IMPOSSIBLE) for w in range(len(starts) - 1)])


@subroutine()
def best_path(graph: WordGraph, frames: np.ndarray, word: int) -> np.ndarray:
    first, last = graph.word_start[word], graph.word_start[word + 1]
    best = _viterbi(graph, frames, first, last, max(len(frames), 1))[:, 1:]
    final = best[-1] + graph.exit[first:last]
    node = final.argmax()
    path = np.empty(len(frames) if final[node] > IMPOSSIBLE / 2 else 0, np.int16)
    can_skip = np.zeros(len(graph.state), np.bool_)
    can_skip[graph.skips] = True
    for t in range(len(path) - 1, -1, -1):
        path[t] = graph.state[first + node]
        before, source = best[t - 1], node
        if graph.step[first + node] == 0 and before[node - 1] > before[source]:
            source = node - 1
        if can_skip[first + node] and before[node - 1 - STATES_PER_PHONE] > before[source]:
            source = node - 1 - STATES_PER_PHONE
        node = source
    return path


_word_scores, _best_path = vectorised(word_scores), vectorised(best_path)


@vectorised
def phone_loop_score(frames: np.ndarray) -> float:
    """The best score of any sequence of whole phones, which no word can beat."""
    phones = frames.shape[1] // STATES_PER_PHONE
    best, ended = np.full((STATES_PER_PHONE, phones), IMPOSSIBLE, np.float32), np.float32(0)
    for t in range(len(frames)):
        for position in range(STATES_PER_PHONE - 1, 0, -1):
            now, behind, scores = best[position], best[position - 1], frames[t, position::STATES_PER_PHONE]
            for phone in lanes(phones):
                now[phone] = np.maximum(now[phone], behind[phone]) + scores[phone]
        now, scores = best[0], frames[t, ::STATES_PER_PHONE]
        for phone in lanes(phones):
            now[phone] = np.maximum(now[phone], ended) + scores[phone]
        ended = best[-1].max()
    return float(ended)

"""Word graphs, and the exact search over them that alignment, training and decoding share.

Every pronunciation is a left-to-right chain of three states a phone, with optional silence before it, after it and
between its parts. A state repeats or moves on at no cost, so a fluent path scores the sum of its frames' scores. At the
`Costs` given, a path may also pause after any phone, go back after a pause, drop a phone, or pass over other sounds.
With single words there is no need for a beam: every word gets its true best path.
"""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from acoustics.lexicon import STATES_PER_PHONE, Lexicon
from acoustics.lexicon_files import SILENCE
from phonetrack.jit import EXACT, lanes, subroutine, vectorised

# The score of a word with more states than the audio has frames. Finite, so that differences stay numbers.
IMPOSSIBLE = np.float32(-1e30)
NEVER = -float(IMPOSSIBLE)
PAUSE = STATES_PER_PHONE  # a phone's nodes are its states, and then the pause after it
GOES_BACK = 3  # at most this many phones are said again


class Costs(NamedTuple):
    """What a path pays, in nats, for each departure from a pronunciation."""

    pause: float = NEVER
    repeat: float = NEVER  # going back after a pause: a repeated sound or syllable, or a false start
    drop: float = NEVER  # leaving out one phone
    # These two are for each frame, which then scores as the state that fits it best.
    swap: float = NEVER  # another sound in place of a phone
    stray: float = NEVER  # another sound before or after the word


FLUENT = Costs()
DISFLUENT = Costs(pause=1, repeat=8, drop=30, swap=14, stray=8)
# In training every phone must be found, however badly it was said. A network learns nothing from what is excused.
IN_TRAINING = Costs(pause=1, repeat=8)
FOR_TIMES = Costs(pause=12, repeat=20)  # dearer, so that the closure of a stop is not taken for a pause


class WordGraph(NamedTuple):
    """The chains of all words end to end, as flat arrays with an element for each phone, silences included."""

    state: np.ndarray  # the phone's first state
    entry: np.ndarray  # what starting at the phone adds to a path's score
    exit: np.ndarray  # ... ending with it
    step: np.ndarray  # ... coming from the phone before
    skip: np.ndarray  # ... coming from the one before that
    pause: np.ndarray  # ... pausing after it
    back: np.ndarray  # ... in row k, coming back to it from the pause after the phone k places on
    other: np.ndarray  # ... giving one of its frames to any other state
    word_start: np.ndarray  # the first phone of each word, and the total

    @classmethod
    def of(cls, lexicon: Lexicon, words: Iterable[str] | None = None, costs: Costs = FLUENT) -> WordGraph:
        index = {phone: number for number, phone in enumerate(lexicon.phones)}
        variants = [lexicon.entries[word] for word in (lexicon.words if words is None else words)]
        chains = [[index[phone] for phone in (SILENCE, *each, SILENCE)] for own in variants for each in own]
        lengths, phones = np.array([len(chain) for chain in chains]), np.concatenate(chains)
        ends = np.cumsum(lengths)
        before = np.arange(len(phones)) - np.repeat(ends - lengths, lengths)  # how many of its chain come before it
        after = np.repeat(lengths, lengths) - 1 - before
        spoken = phones != index[SILENCE]
        # A word of one or two phones that lost one would be no word at all.
        dropping = np.where(spoken, np.where(before + after > 3, costs.drop, NEVER), 0)
        previous, following = np.roll(dropping, 1), np.roll(dropping, -1)
        paid = (
            np.select([before <= 1, before == 2], [0, previous], NEVER),
            np.select([after <= 1, after == 2], [0, following], NEVER),
            np.where(before > 0, 0, NEVER),
            np.where(before > 1, previous, NEVER),
            np.where(spoken & (after > 1), costs.pause, NEVER),
            np.where(spoken & (after > 1 + np.arange(GOES_BACK)[:, None]), costs.repeat, NEVER),
            np.select([spoken, (before == 0) | (after == 0)], [costs.swap, costs.stray], NEVER),
        )
        word_start = np.r_[0, ends[np.cumsum([len(own) for own in variants]) - 1]]
        state = (STATES_PER_PHONE * phones).astype(np.uint32)
        return cls._make([state, *((-each).astype(np.float32) for each in paid), word_start])

    def scores(self, frames: np.ndarray) -> np.ndarray:
        """The best path's score for every word, given log scores (frames, states) as float32."""
        return _word_scores(self, frames, frames.max(axis=1))

    def align(self, frames: np.ndarray, word: int) -> np.ndarray:
        """The state of each frame on the best path through one word, or no frames if there is no path."""
        return _best_path(self, frames, frames.max(axis=1), word)


@subroutine(fastmath=EXACT)
def _viterbi(graph: WordGraph, frames: np.ndarray, tops: np.ndarray, first: int, last: int, rows: int) -> np.ndarray:
    """Best scores (rows, nodes of a phone, phones) into the phones [first, last), given each frame's top score.

    Frame t has row t % rows. Columns past the last phone stay impossible.
    """
    count = last - first
    state, other = graph.state[first:last], graph.other[first:last]
    step, skip, pause = graph.step[first:last], graph.skip[first:last], graph.pause[first:last]
    back_0, back_1, back_2 = graph.back[0, first:last], graph.back[1, first:last], graph.back[2, first:last]
    best = np.full((rows, PAUSE + 1, count + GOES_BACK), IMPOSSIBLE, np.float32)
    # Of the frame before: the best score that has finished each phone, and that pauses after it, in shifted views.
    finished_2, paused_0 = np.full(count + 2, IMPOSSIBLE, np.float32), best[0, PAUSE].copy()
    finished_1, finished, paused_1, paused_2 = finished_2[1:], finished_2[2:], paused_0[1:], paused_0[2:]
    into, old = graph.entry[first:last].copy(), rows - 1
    for t in range(len(frames)):
        new, top = t % rows, tops[t]
        for n in lanes(count):
            best[new, PAUSE, n] = np.maximum(paused_0[n], best[old, 2, n] + pause[n]) + frames[t, 0]
        for k in range(STATES_PER_PHONE - 1, 0, -1):
            scores = frames[t, k:]
            for n in lanes(count):
                heard = np.maximum(scores[state[n]], top + other[n])
                best[new, k, n] = np.maximum(best[old, k, n], best[old, k - 1, n]) + heard
        for n in lanes(count):
            best[new, 0, n] = np.maximum(best[old, 0, n], into[n]) + np.maximum(frames[t, state[n]], top + other[n])
        for n in lanes(count):
            paused_0[n] = best[new, PAUSE, n]
        for n in lanes(count):
            finished[n] = np.maximum(best[new, 2, n], paused_0[n])
        for n in lanes(count):
            again = np.maximum(np.maximum(paused_0[n] + back_0[n], paused_1[n] + back_1[n]), paused_2[n] + back_2[n])
            into[n] = np.maximum(np.maximum(finished_1[n] + step[n], finished_2[n] + skip[n]), again)
        old = new
    return best


@subroutine()
def word_scores(graph: WordGraph, frames: np.ndarray, tops: np.ndarray) -> np.ndarray:
    starts = graph.word_start
    final = _viterbi(graph, frames, tops, 0, starts[-1], 1)[0, 2, : starts[-1]] + graph.exit
    return np.array([max(final[starts[w] : starts[w + 1]].max(), IMPOSSIBLE) for w in range(len(starts) - 1)])


@subroutine()
def best_path(graph: WordGraph, frames: np.ndarray, tops: np.ndarray, word: int) -> np.ndarray:
    first, last = graph.word_start[word], graph.word_start[word + 1]
    best = _viterbi(graph, frames, tops, first, last, max(len(frames), 1))
    final = best[-1, 2, : last - first] + graph.exit[first:last]
    node, n = 2, final.argmax()
    path = np.empty(len(frames) if final[n] > IMPOSSIBLE / 2 else 0, np.int16)
    for t in range(len(path) - 1, -1, -1):
        place = first + n
        path[t] = 0 if node == PAUSE else graph.state[place] + node
        if node != PAUSE and tops[t] + graph.other[place] > frames[t, path[t]]:
            path[t] = frames[t].argmax()
        score = best[t - 1, node, n]
        if node:
            node -= int(best[t - 1, node - 1, n] + (graph.pause[place] if node == PAUSE else np.float32(0)) > score)
            continue
        here = n
        for distance in range(1, min(here, 2) + 1):
            for source in (2, PAUSE):
                found = best[t - 1, source, here - distance] + (graph.step if distance == 1 else graph.skip)[place]
                if found > score:
                    score, node, n = found, source, here - distance
        for distance in range(GOES_BACK):
            found = best[t - 1, PAUSE, here + distance] + graph.back[distance, place]
            if found > score:
                score, node, n = found, PAUSE, here + distance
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

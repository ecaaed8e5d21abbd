"""Cross-entropy over the scores of all words: MMI with an exact denominator."""

import numpy as np

from acoustics.hmm.graph import IMPOSSIBLE, WordGraph, best_path, word_scores
from phonetrack.jit import compiled, subroutine

NEGLIGIBLE, MOST_RIVALS = 2e-3, 6


def word_loss(
    graph: WordGraph, frames: np.ndarray, spans: np.ndarray, words: np.ndarray, scale: float, margin: float
) -> tuple[np.ndarray, np.ndarray]:
    """The loss of each utterance at `spans` of `frames`, and the gradient of their sum.

    A word's score is a sum along its best path, so the gradient lies on the paths alone. The right word
    must win by `margin`. Utterances whose word is negative, or too long for them, add nothing.
    """
    return _word_loss(graph, frames, frames.max(axis=1), spans, words, scale, margin)


@compiled()
def _word_loss(
    graph: WordGraph,
    frames: np.ndarray,
    tops: np.ndarray,
    spans: np.ndarray,
    words: np.ndarray,
    scale: float,
    margin: float,
) -> tuple[np.ndarray, np.ndarray]:
    losses, gradient = np.zeros(len(words)), np.zeros_like(frames)
    for index, word in enumerate(words):
        first, last = spans[index]
        if word < 0:
            continue
        scores = word_scores(graph, frames[first:last], tops[first:last])
        if scores[word] < IMPOSSIBLE / 2:
            continue
        logits = scale * scores.astype(np.float64)
        logits[word] -= margin
        logits -= logits.max()
        error = np.exp(logits)
        losses[index] = np.log(error.sum()) - logits[word]
        error /= error.sum()
        error[word] -= 1
        for rival in _weightiest(error, word):
            for t, state in enumerate(best_path(graph, frames[first:last], tops[first:last], int(rival))):
                gradient[first + t, state] += scale * error[rival]
    return losses, gradient


@subroutine()
def _weightiest(error: np.ndarray, word: int) -> np.ndarray:
    """The right word and its likeliest rivals. Those take on the `error` of the rest, so that it still sums to zero."""
    rivals = np.argsort(-error)[:MOST_RIVALS]
    rivals = rivals[error[rivals] > NEGLIGIBLE]
    if not len(rivals):
        return rivals
    error[rivals] *= -error[word] / error[rivals].sum()
    return np.append(rivals, word)

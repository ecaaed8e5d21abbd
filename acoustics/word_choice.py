"""Choosing the words that one speaker's recogniser tells apart best."""

from collections.abc import Collection, Sequence

import numpy as np

from acoustics.cache import Cache

# Softer than the calibrated confidences, so that a near miss in a few takes counts against a pair of words.
SOFTENING = 0.5
FLOOR = -25.0


def best_words(
    scores: np.ndarray, said: np.ndarray, weights: np.ndarray, size: int, keep: Collection[int] = ()
) -> list[int]:
    """The columns of `size` words, from held-out calibrated `scores` (rows, words) of the words `said`.

    Of the words with takes, the one whose removal most raises the others' mean confidence goes, until `size` remain.
    """
    words = np.union1d(said, np.array(list(keep), int))
    odds = np.exp((SOFTENING * (scores - scores.max(axis=1, keepdims=True)).astype(float)).clip(FLOOR))
    shares = weights / np.bincount(said, weights)[said]
    while len(words) > max(size, len(keep)):
        rows = np.flatnonzero(np.isin(said, words))
        among = odds[np.ix_(rows, words)]
        without = odds[rows, said[rows], None] / (among.sum(axis=1, keepdims=True) - among)
        gain = shares[rows] @ np.where(said[rows, None] == words, 0, without)
        words = np.delete(words, np.where(np.isin(words, list(keep)), -np.inf, gain).argmax())
    return words.tolist()


def best_cached_words(
    cache: Cache, speakers: Collection[str], size: int, keep: Collection[str], among: Collection[str]
) -> list[str]:
    """`best_words` for some speakers together, from their training takes as they were spoken."""
    own = np.isin(cache.speaker, [cache.speakers.index(each) for each in speakers]) & (cache.split == "train")
    own &= np.isin(cache.word, [cache.lexicon.index[word] for word in among])
    rows = np.flatnonzero(own & (np.abs(cache.rate - 1) == np.abs(cache.rate - 1).min(initial=np.inf)))
    kept = [cache.lexicon.index[word] for word in keep]
    takes = np.c_[cache.speaker, cache.word, cache.take][rows]
    _, take, microphones = np.unique(takes, axis=0, return_inverse=True, return_counts=True)
    chosen = best_words(cache.scores[rows], cache.word[rows], 1 / microphones[take], size, kept)
    return [cache.lexicon.words[column] for column in chosen]


def accuracy_among(scores: np.ndarray, said: np.ndarray, weights: np.ndarray, words: Sequence[int]) -> np.ndarray:
    """The weight of the rows of `words` that are recognised when only those compete, and their whole weight."""
    inside = np.isin(said, words)
    right = np.take(words, scores[:, words].argmax(axis=1)) == said
    return np.array([weights[right].sum(), weights[inside].sum()])

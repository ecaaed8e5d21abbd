"""Random disfluencies in training words: pauses, false starts, and sounds that are repeated, dropped or swapped."""

from collections.abc import Sequence

import numpy as np

from acoustics.frontend.speech import DYNAMIC_RANGE
from acoustics.hmm.alignments import phone_bounds
from acoustics.lexicon import STATES_PER_PHONE
from acoustics.training.examples import UNKNOWN_STATE, Example

# The chance of each, for a phone of a word that is as disfluent as can be.
PAUSE, DROP, SWAP, REPEAT, PROLONG = 0.4, 0.12, 0.12, 0.06, 0.1
FALSE_START, STRAY = 0.35, 0.3  # ... and for the word
LONGEST_PAUSE = 35  # frames

_Piece = tuple[np.ndarray, np.ndarray]  # features and states


def disfluent(example: Example, others: Sequence[Example], bins: int, rng: np.random.Generator) -> Example:
    """The example as it might be said with effort. Sounds that do not belong to it are taken from `others`."""
    features, path = example.features, example.path
    if not len(spoken := np.flatnonzero(path >= STATES_PER_PHONE)):
        return example
    first, last, severity = spoken[0], spoken[-1] + 1, rng.uniform(0.3, 1)
    quiet = features[features[:, :bins].sum(axis=1).argmin()].copy()
    if first == 0 and last == len(path):  # the recording has no silence to copy
        quiet[:bins] = -DYNAMIC_RANGE

    def pause() -> _Piece:
        frames = 3 + int(LONGEST_PAUSE * rng.random() ** 1.5)
        return np.broadcast_to(quiet, (frames, len(quiet))), np.zeros(frames, path.dtype)

    def foreign(frames: int) -> _Piece:
        other = others[int(rng.integers(len(others)))]
        voiced = np.flatnonzero(other.path >= STATES_PER_PHONE)
        start = voiced[int(rng.random() * max(len(voiced) - frames, 0))] if len(voiced) else 0
        sound = other.features[start : start + frames]
        return sound, np.full(len(sound), UNKNOWN_STATE, path.dtype)

    # A break need not fall where the alignment ends a phone.
    bounds = first + phone_bounds(path[first:last])
    bounds[1:-1] = np.sort(bounds[1:-1] + rng.integers(-3, 4, len(bounds) - 2)).clip(first, last)
    pieces: list[_Piece] = [(features[:first], path[:first])]
    stray_before, false_start, stray_after = rng.random(3) < severity * np.array([STRAY, FALSE_START, STRAY])
    if stray_before:
        pieces += [foreign(int(rng.integers(4, 20))), pause()]
    if false_start:
        end = first + max(int((last - first) * rng.uniform(0.1, 0.45)), 1)
        pieces += [(features[first:end], path[first:end]), pause()]
    edits, most_lost = np.cumsum([DROP, SWAP, REPEAT, PROLONG]) * severity, 0.35 * (last - first)
    for start, end in zip(bounds[:-1].tolist(), bounds[1:].tolist(), strict=True):
        own, edit = (features[start:end], path[start:end]), np.searchsorted(edits, rng.random())
        if edit <= 1 and end - start <= most_lost:
            most_lost -= end - start
            pieces += [foreign(end - start)] if edit else []
        elif edit == 2:
            pieces += [own, pause(), own]
        elif edit == 3:
            pieces.append((own[0].repeat(2, axis=0), own[1].repeat(2)))
        else:
            pieces.append(own)
        if end < last and rng.random() < severity * PAUSE:
            pieces.append(pause())
    if stray_after:
        pieces += [pause(), foreign(int(rng.integers(4, 20)))]
    pieces.append((features[last:], path[last:]))
    return example._replace(
        features=np.concatenate([sound for sound, _ in pieces]), path=np.concatenate([states for _, states in pieces])
    )

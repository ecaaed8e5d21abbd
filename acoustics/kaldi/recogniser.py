"""A Kaldi recogniser's N-best lists or posteriors as the source of a cache."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from scipy.special import softmax

from acoustics.audio.frames import FRAME_SECONDS
from acoustics.cache import Cache
from acoustics.corpora.listing import Entry, Listing
from acoustics.hmm.graph import WordGraph, phone_loop_score
from acoustics.kaldi.states import read_folding
from acoustics.kaldi_files import kaldi_word, read_frame_archive, read_symbols, read_table
from acoustics.lexicon import STATES_PER_PHONE, Lexicon
from acoustics.outside.importing import NO_POSTERIORS, Heard, imported_cache
from acoustics.pooling import pool_speech
from phonetrack.errors import InputError, unknown_name

ACOUSTIC_SCALE = 0.1  # Kaldi's usual one. It weighs graph costs, and is where calibration starts.
LEAST_POSTERIOR = 1e-6


@dataclass(frozen=True)
class KaldiOutput:
    """The files that a Kaldi recogniser wrote. It needs `nbest` and `acoustic_costs`, or `posteriors` and `table`."""

    nbest: Path | None = None  # lines `utterance-rank word`
    acoustic_costs: Path | None = None  # lines `utterance-rank cost`
    graph_costs: Path | None = None
    words: Path | None = None  # words.txt, if `nbest` has numbers
    posteriors: Path | None = None  # an archive of pdf posteriors, log posteriors or log-likelihoods
    table: Path | None = None  # from `show-transitions`
    frame_shift: float = FRAME_SECONDS  # of `posteriors`


def import_recogniser(
    listing: Listing, lexicon: Lexicon, output: KaldiOutput, trained_on: Sequence[Entry]
) -> tuple[Cache, list[str]]:
    """A cache of the listing's takes that have no recording in `trained_on`, and notes on how it was made."""
    cache, notes = imported_cache(
        listing, lexicon, lambda: _read_output(output, lexicon), trained_on, lambda _: ACOUSTIC_SCALE
    )
    return cache, notes + [NO_POSTERIORS] * (not output.posteriors)


def _read_output(output: KaldiOutput, lexicon: Lexicon) -> dict[str, Heard]:
    if not (output.nbest or output.posteriors):
        raise InputError("Give the recogniser's output: --nbest, --posteriors or both.")
    framed = dict(_from_posteriors(output.posteriors, output, lexicon)) if output.posteriors else {}
    if not output.nbest:
        return framed
    listed = dict(_from_nbest(output.nbest, output, lexicon))
    if not output.posteriors:
        return listed
    return {name: each._replace(posteriors=framed[name].posteriors) for name, each in listed.items() if name in framed}


def _from_posteriors(path: Path, output: KaldiOutput, lexicon: Lexicon) -> Iterator[tuple[str, Heard]]:
    if not output.table:
        raise InputError("Posteriors need --table, from `show-transitions phones.txt final.mdl`.")
    folding, graph = read_folding(output.table, lexicon), WordGraph.of(lexicon)
    for name, frames in read_frame_archive(path, len(folding)):
        if not len(frames):
            continue
        if frames.shape[1] != len(folding) or np.isnan(frames).any():
            raise InputError(f"{path}: '{name}' needs {len(folding)} numbers a frame, one for each pdf of the table.")
        shares = softmax(frames, axis=1) if frames.min() < 0 else frames
        states = (shares @ folding).repeat(max(round(output.frame_shift / FRAME_SECONDS), 1), axis=0)
        states = states.clip(LEAST_POSTERIOR) / states.clip(LEAST_POSTERIOR).sum(axis=1, keepdims=True)
        logs = np.log(states)
        logs[:, :STATES_PER_PHONE] = np.log(states[:, :STATES_PER_PHONE].sum(axis=1, keepdims=True))
        scores = graph.scores(logs)
        yield (
            name,
            Heard(scores, phone_loop_score(logs), pool_speech(states, [graph.align(logs, int(scores.argmax()))])),
        )


def _from_nbest(path: Path, output: KaldiOutput, lexicon: Lexicon) -> Iterator[tuple[str, Heard]]:
    if not output.acoustic_costs:
        raise InputError("N-best lists need --acoustic-costs, as `nbest-to-linear` writes them.")
    costs = [
        (each, read_table(each), weight)
        for each, weight in ((output.acoustic_costs, 1), (output.graph_costs, 1 / ACOUSTIC_SCALE))
        if each
    ]
    symbols, index = read_symbols(output.words), lexicon.index
    exported = {kaldi_word(word): word for word in lexicon.words}
    lists: dict[str, np.ndarray] = defaultdict(lambda: np.full(len(index), np.nan))
    for key, (text, place) in read_table(path).items():
        spoken = [symbols.get(token, token) for token in text.split()]
        word = lexicon.spelling(" ".join(exported.get(token, token) for token in spoken))
        if not word:
            continue
        if word not in index:
            remedy = (
                "Give --symbols words.txt."
                if word.isdigit()
                else "Give the recogniser's lexicon and a one-word grammar."
            )
            raise InputError(f"{place}: {unknown_name('word', word, index)} {remedy}")
        score = 0.0
        for source, table, weight in costs:
            try:
                score -= weight * float(table[key].value)
            except KeyError, ValueError:
                raise InputError(f"{source} has no cost for '{key}'.") from None
        scores = lists[re.sub(r"-\d+$", "", key)]
        scores[index[word]] = np.fmax(scores[index[word]], score)
    return ((name, Heard.of_list(scores, lexicon)) for name, scores in lists.items())

"""Commands that check a corpus, and that bring one in from other tools or out to other tools."""

import json
import logging
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from cyclopts import Parameter, validators

from phonetrack.errors import InputError
from recipes.cli.options import (
    ALL_CORES,
    DEFAULT_WORDS,
    EVERYTHING,
    AllowCommands,
    Cores,
    Json,
    Reading,
    Words,
    require_new_folder,
)

if TYPE_CHECKING:
    from acoustics.cache import Cache

log = logging.getLogger("phonetrack")


def check(
    corpus: Path,
    /,
    *,
    as_json: Json = False,
    words: Words = DEFAULT_WORDS,
    reading: Reading = EVERYTHING,
    cores: Cores = ALL_CORES,
) -> int:
    """List every fault of a corpus with its remedy. The exit status is 1 if there are any.

    Parameters
    ----------
    corpus
        A UASpeech or TORGO root, a Kaldi data directory, a lhotse manifest, a table, or `speaker/word/` folders.
    """
    from acoustics.corpora.checks import examine
    from acoustics.corpora.listing import describe_faults
    from acoustics.lexicon import lexicon_for
    from recipes.report.tables import corpus_note

    with cores.working():
        listing = reading.listing(corpus)
        found = examine(listing, lexicon_for(listing.words, words.lexicon, words.extra_words))
    summary = found.summary()
    if as_json:
        print(json.dumps({"usable": len(found.usable), **summary}, ensure_ascii=False))
    else:
        print(*found.notes, describe_faults(found.faults) or "No faults.", f"Usable: {corpus_note(summary)}", sep="\n")
    return int(bool(found.faults) or not found.usable)


def export(
    form: Literal["kaldi", "lhotse", "dialogues", "dstc"],
    run: Path,
    /,
    *,
    out: Path,
    groups: Annotated[bool, Parameter(show_default=False)] = False,
    allow_commands: AllowCommands = False,
    cores: Cores = ALL_CORES,
) -> None:
    """Write what a run has made in another tool's form.

    Parameters
    ----------
    form
        `kaldi`: audio, data and dictionary directories, features, alignments and posteriors. `lhotse`: manifests.
        `dialogues`: a data set for training trackers. `dstc`: its dialogues in the form of DSTC2.
    run
        The folder of a run.
    out
        A new folder.
    groups
        In `lhotse` and `dialogues`, include each speaker's group, which may be a diagnosis.
    """
    from acoustics.corpora.importers import require_outside
    from recipes.exports import EXPORTS
    from recipes.stages.run import Run

    if groups and form not in ("lhotse", "dialogues"):
        raise InputError(f"An export for {form} has no place for groups. Leave out --groups.")
    opened = Run.open(run, allow_commands=allow_commands)
    require_new_folder(out)
    if opened.has("prepare"):
        require_outside(out, opened.corpus_path)
    with cores.working():
        EXPORTS[form](opened, out, **({"groups": True} if groups else {}))
    log.info("Wrote %s.", out)


def import_kaldi(
    corpus: Path,
    /,
    *,
    trained_on: Path,
    out: Path,
    nbest: Path | None = None,
    acoustic_costs: Path | None = None,
    graph_costs: Path | None = None,
    symbols: Path | None = None,
    posteriors: Path | None = None,
    table: Path | None = None,
    frame_shift: Annotated[float, Parameter(validator=validators.Number(gte=0.01, lte=0.1))] = 0.01,
    words: Words = DEFAULT_WORDS,
) -> None:
    """Make a posterior cache from a Kaldi recogniser's output, for `run --cache`.

    Parameters
    ----------
    corpus
        The recordings that it decoded. Their audio, where it is at hand, shows which are one take.
    trained_on
        The recordings that it trained on. Their takes stay out of the cache.
    out
        A new folder for posteriors.h5.
    nbest
        The words of `nbest-to-linear`, as text.
    acoustic_costs
        Their acoustic costs, as text.
    graph_costs
        Their graph costs, if those should count.
    symbols
        words.txt, if the words are numbers.
    posteriors
        An archive of each frame's pdf posteriors or log-likelihoods.
    table
        The output of `show-transitions`, which says what each pdf is.
    frame_shift
        The seconds between two frames of the posteriors.
    """
    from acoustics.corpora.importers import list_corpus
    from acoustics.kaldi.recogniser import KaldiOutput, import_recogniser
    from acoustics.lexicon import lexicon_for

    require_new_folder(out, corpus, trained_on)
    # Commands are listed here, and never run.
    listing, trained = (list_corpus(path, allow_commands=True) for path in (corpus, trained_on))
    output = KaldiOutput(nbest, acoustic_costs, graph_costs, symbols, posteriors, table, frame_shift)
    lexicon = lexicon_for(listing.words, words.lexicon, words.extra_words)
    _save_cache(*import_recogniser(listing, lexicon, output, trained.entries), out)


def import_scores(
    file: Path,
    corpus: Path,
    /,
    *,
    out: Path,
    trained_on: str | None = None,
    posteriors: Path | None = None,
    words: Words = DEFAULT_WORDS,
    reading: Reading = EVERYTHING,
) -> None:
    """Make a posterior cache from any recogniser's scores, for `run --cache`.

    Parameters
    ----------
    file
        A table with the columns recording, word and score. Scores are log scores or probabilities: higher is better.
    corpus
        The recordings that were scored.
    out
        A new folder for posteriors.h5.
    trained_on
        The recordings that it trained on, whose takes stay out of the cache, or `none`. Without this option, scores
        that look as if it had trained on the corpus are refused.
    posteriors
        An .npz file with an array `phones` of names, and for each recording an array (10 ms frames, phones).
    """
    from acoustics.corpora.importers import list_corpus
    from acoustics.lexicon import lexicon_for
    from acoustics.outside import scores

    others = [Path(trained_on)] if trained_on not in (None, "none") else []
    require_new_folder(out, corpus, *others)
    listing = reading.listing(corpus)
    trained = [entry for path in others for entry in list_corpus(path, allow_commands=True).entries]
    lexicon = lexicon_for(listing.words, words.lexicon, words.extra_words)
    _save_cache(*scores.import_scores(file, listing, lexicon, trained if trained_on else None, posteriors), out)


def _save_cache(cache: Cache, notes: list[str], out: Path) -> None:
    from phonetrack.outputs import new_folder

    with new_folder(out) as draft:
        cache.write(draft / "posteriors.h5")
    print(*notes, sep="\n")
    log.info("Train trackers with: phonetrack run commands --cache %s --out RUN", out / "posteriors.h5")

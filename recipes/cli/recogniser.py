"""Commands that train and use a recogniser by itself."""

import json
import logging
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from cyclopts import Parameter, validators

from phonetrack.errors import InputError
from phonetrack.names import printable
from phonetrack.outputs import save_or_rescue
from recipes.cli.options import (
    DEFAULT_WORDS,
    EVERYTHING,
    THIS_MACHINE,
    Changes,
    Json,
    Machine,
    Modules,
    Reading,
    Words,
    import_modules,
    listed,
    require_new_folder,
)

if TYPE_CHECKING:
    from acoustics.recognition.model import Model

log = logging.getLogger("phonetrack")


def train(
    corpus: Path,
    /,
    *,
    out: Path,
    preset: str = "default",
    changes: Changes = (),
    words: Words = DEFAULT_WORDS,
    reading: Reading = EVERYTHING,
    machine: Machine = THIS_MACHINE,
) -> None:
    """Train a recogniser.

    Parameters
    ----------
    corpus
        The recordings. If they have a split, only the training takes are used.
    out
        A new folder for the model.
    preset
        `fast`, `default`, `paper` or `pretrained`.
    """
    from acoustics.corpora.corpus import check_listing
    from acoustics.lexicon import lexicon_for
    from acoustics.recognition import api
    from phonetrack.settings import assignments

    require_new_folder(out, corpus)
    listing = reading.listing(corpus)
    with machine.working():
        checked = check_listing(listing, lexicon_for(listing.words, words.lexicon, words.extra_words))
        model = api.train(checked, preset=preset, changes=assignments(changes))
    save_or_rescue(model.save, out)
    log.info("Saved a model of %d words in %s.", len(model.lexicon.words), out)


def adapt(
    model: Path,
    corpus: Path,
    /,
    *,
    out: Path,
    changes: Changes = (),
    modules: Modules = (),
    words: Words = DEFAULT_WORDS,
    reading: Reading = EVERYTHING,
    machine: Machine = THIS_MACHINE,
) -> None:
    """Retrain a recogniser for each speaker of a corpus, from one take a word upward.

    Words of the lexicon that the model lacks are added to it.

    Parameters
    ----------
    model
        A folder that `train` or `adapt` wrote, or `english`. It is left as it is.
    corpus
        The speakers' takes. If they have a split, only the training takes are used.
    out
        A new folder for the adapted model.
    """
    from acoustics.corpora.corpus import check_listing
    from acoustics.recognition import api
    from acoustics.recognition.model import Model
    from acoustics.vocabulary import extended_lexicon
    from phonetrack.settings import assignments

    require_new_folder(out, corpus)
    import_modules(modules)
    base, listing = Model.load(model), reading.listing(corpus)
    lexicon = extended_lexicon(base.lexicon, listing.words, words.lexicon, words.extra_words)
    with machine.working():
        adapted, reports = api.adapt(base, check_listing(listing, lexicon), changes=assignments(changes))
    save_or_rescue(adapted.save, out)
    print(*reports, sep="\n")
    log.info("Saved a model of %d words in %s.", len(adapted.lexicon.words), out)


def recognize(
    model: Path,
    /,
    *recordings: Annotated[Path, Parameter(required=True)],
    speaker: str | None = None,
    words: str | None = None,
    split: str | None = None,
    alone: Annotated[bool, Parameter(show_default=False)] = False,
    nbest: Annotated[int, Parameter(validator=validators.Number(gte=0))] = 0,
    as_json: Json = False,
    modules: Modules = (),
    pronunciations: Words = DEFAULT_WORDS,
    reading: Reading = EVERYTHING,
    machine: Machine = THIS_MACHINE,
) -> int:
    """Recognise audio files, or every recording of a corpus.

    Given many recordings of a speaker who is new to the model, it first adapts to them, without their labels.

    Parameters
    ----------
    model
        A folder that `train` or `adapt` wrote, or `english`.
    recordings
        Audio files and corpora.
    speaker
        Who is speaking, if the corpus does not say.
    words
        Choose among these words only, parted by commas. For `english` they may be any words or phrases, and are
        otherwise those of the corpus.
    split
        Only this part of a corpus, such as `test`.
    alone
        Hear each recording by itself, as live use does.
    nbest
        With `--json`, list only this many words; 0 lists all.
    """
    from acoustics.corpora.importers import in_split
    from acoustics.corpora.listing import Fault, describe_faults
    from acoustics.evaluation.word_error import Scored, describe_word_error
    from acoustics.recognition.corpus_recognition import recognize_entries
    from acoustics.recognition.model import Model

    import_modules(modules)
    loaded, listings = Model.load(model), [reading.listing(path) for path in recordings]
    for note in (note for listing in listings for note in listing.notes):
        log.info("%s", note)
    entries = [entry for listing in listings for entry in listing.entries]
    faults = [fault for listing in listings for fault in listing.faults]
    chosen, scored = in_split(entries, split) if split else entries, []
    loaded = _for_words(loaded, listed(words) or [entry.word for entry in entries], pronunciations)
    with machine.used():  # with no bars, which would mix with the results
        for entry, result, digest in recognize_entries(loaded, chosen, speaker, listed(words), alone):
            if isinstance(result, Fault):
                faults.append(result)
                continue
            word, confidence = result.nbest[0]
            scored += [Scored(entry, digest, word)] if entry.word else []
            if as_json:
                best = [{"word": w, "confidence": round(c, 8)} for w, c in result.nbest[: nbest or None]]
                line = {"id": entry.id, "path": printable(str(entry.path)), "speaker": entry.speaker or None}
                print(json.dumps(line | {"rejected": result.rejected, "nbest": best}, ensure_ascii=False))
            else:
                print(entry.id, word, f"{confidence:.3f}", *["rejected"] * result.rejected, sep="\t")
        if scored:
            among = [loaded.lexicon.words[column] for column in loaded.columns(listed(words))]
            log.info("%s", describe_word_error(loaded, scored, among))
    if faults:
        log.warning("%s", describe_faults(faults))
    return 1 if faults else 0


def align(
    model: Path,
    corpus: Path,
    /,
    *,
    out: Path,
    words: Words = DEFAULT_WORDS,
    reading: Reading = EVERYTHING,
    machine: Machine = THIS_MACHINE,
) -> None:
    """Find when each word and phone was spoken.

    Parameters
    ----------
    model
        A folder that `train` or `adapt` wrote, or `english`.
    corpus
        The recordings and their words.
    out
        A new folder for words.ctm, phones.ctm and a Praat TextGrid for each recording.
    """
    from acoustics.decoding.time_files import write_times
    from acoustics.recognition import api
    from acoustics.recognition.model import Model

    require_new_folder(out, corpus)
    listing = reading.listing(corpus)
    loaded = _for_words(Model.load(model), listing.words, words)
    with machine.working():
        count = write_times(out, api.align(loaded, listing))
    log.info("Wrote the times of %d recordings in %s.", count, out)


def commands(
    model: Path,
    corpus: Path,
    /,
    *,
    speaker: str,
    best: Annotated[int, Parameter(validator=validators.Number(gte=2))] = 10,
    keep: str | None = None,
    as_json: Json = False,
    words: Words = DEFAULT_WORDS,
    reading: Reading = EVERYTHING,
    machine: Machine = THIS_MACHINE,
) -> None:
    """Show which words work as commands for one speaker.

    Every take is scored by a network that never trained on it.

    Parameters
    ----------
    model
        A folder that `train` or `adapt` wrote, or `english`.
    corpus
        The speaker's takes. If they have a split, only the training takes are used.
    speaker
        Whose takes to assess.
    best
        How many words to choose as the best set.
    keep
        Words that must be in that set, such as `yes,no`.
    """
    from dataclasses import replace

    from acoustics.corpora.corpus import check_listing
    from acoustics.recognition import api
    from acoustics.recognition.model import Model
    from recipes.report.commands import commands_json, print_commands

    listing = replace(reading, speakers=speaker).listing(corpus)
    loaded = _for_words(Model.load(model), listing.words, words)
    with machine.working():
        checked = check_listing(listing, loaded.lexicon)
        assessed = api.commands(loaded, checked, speaker, best=best, keep=listed(keep))
    if as_json:
        print(json.dumps(commands_json(assessed), ensure_ascii=False))
    else:
        print_commands(speaker, assessed)


def _for_words(model: Model, vocabulary: Iterable[str], words: Words) -> Model:
    if model.lexicon.entries and words != DEFAULT_WORDS:
        raise InputError("This model has its own words and pronunciations. To add to them, use `adapt`.")
    return model.for_words(vocabulary, words.lexicon, words.extra_words)

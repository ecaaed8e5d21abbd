"""Commands that train and use a recogniser by itself."""

import json
import logging
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from phonetrack import progress
from recipes.cli.options import Changes, Json, LexiconFile

log = logging.getLogger("phonetrack")


def train(
    corpus: Path, /, *, out: Path, lexicon: LexiconFile = None, preset: str = "default", changes: Changes = ()
) -> None:
    """Train a recogniser.

    Parameters
    ----------
    corpus
        The recordings. If they have a split, only the training takes are used.
    out
        A new folder for the model.
    preset
        `fast`, `default` or `paper`.
    """
    from acoustics.corpora.corpus import read_corpus
    from acoustics.corpora.importers import require_outside
    from acoustics.recognition import api
    from phonetrack.settings import assignments
    from phonetrack.storage import require_unused

    require_unused(out)
    require_outside(out, corpus)
    with progress.shown():
        model = api.train(read_corpus(corpus, lexicon), preset=preset, changes=assignments(changes))
    model.save(out)
    log.info("Saved a model of %d words in %s.", len(model.lexicon.words), out)


def recognize(
    model: Path,
    /,
    *recordings: Annotated[Path, Parameter(required=True)],
    speaker: str | None = None,
    words: str | None = None,
    nbest: int = 0,
    as_json: Json = False,
) -> int:
    """Recognise audio files, or every recording of a corpus.

    Parameters
    ----------
    model
        A folder that `train` or `adapt` wrote.
    recordings
        Audio files and corpora.
    speaker
        Who is speaking, if the corpus does not say.
    words
        Choose among these words only, parted by commas.
    nbest
        With `--json`, list only this many words; 0 lists all.
    """
    from acoustics.corpora.listing import Fault, describe_faults
    from acoustics.recognition.api import recognize_all
    from acoustics.recognition.model import Model

    faults, right = [], []
    chosen = [word for word in words.split(",") if word.strip()] if words else None
    for entry, result in recognize_all(Model.load(model), recordings, speaker=speaker, words=chosen):
        if isinstance(result, Fault):
            faults.append(result)
            continue
        word, confidence = result.nbest[0]
        right += [word == entry.word] if entry.word else []
        if as_json:
            listed = [{"word": w, "confidence": round(c, 8)} for w, c in result.nbest[: nbest or None]]
            line = {"id": entry.id, "path": str(entry.path), "speaker": entry.speaker or None}
            print(json.dumps(line | {"rejected": result.rejected, "nbest": listed}, ensure_ascii=False))
        else:
            print(entry.id, word, f"{confidence:.3f}", *["rejected"] * result.rejected, sep="\t")
    if right:
        log.info(
            "Word error: %d of %d (%.1f%%).", right.count(False), len(right), 100 * right.count(False) / len(right)
        )
    if faults:
        log.warning(describe_faults(faults))
    return 1 if faults else 0

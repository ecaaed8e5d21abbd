"""The state of what lies outside a run, by which its stages know whether they are up to date."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

from acoustics.audio import audio_file
from acoustics.corpora.lhotse import read_items
from acoustics.lexicon import LETTERS
from phonetrack.digests import digests, fingerprint
from recipes.stages.run import SUMMARY, Run

if TYPE_CHECKING:
    from tracking.calls.files import Calls

ENCODER_REVISION = "2"  # as `Stage.revision`, but for the features of an encoder alone


def corpus_state(run: Run) -> Any:
    """The labels, the lexicon, and of each audio file whatever changes when it is replaced."""

    def status(path: Path) -> tuple[int, ...]:
        try:
            found = audio_file(path).stat()
        except OSError:
            return ()
        return found.st_size, found.st_mtime_ns, found.st_ctime_ns

    entries = [
        (repr(entry), status(entry.path), [status(path) for path, _ in entry.other_files])
        for entry in run.listing.entries
    ]
    lexicon = "" if run.recipe.lexicon == LETTERS else run.recipe.lexicon
    return entries, run.listing.faults, digests(lexicon, run.recipe.extra_words)


def features_state(run: Run) -> list[str]:
    """The encoder's files, and whether the network decides the sample rate."""
    name = run.recipe.features.encoder
    encoder = [*(digests(name) if Path(name).is_dir() else []), ENCODER_REVISION] if name else []
    return encoder + ["wideband"] * run.recipe.starts_from_english


def calls_state(run: Run) -> Any:
    def content(calls: Calls) -> Any:
        return [(it.turns, [sorted((s, sorted(v)) for s, v in t.items()) for t in it.labels]) for it in calls.dialogues]

    return [fingerprint(content(each)) for each in run.calls]


def stored_labels(folder: Path) -> list[dict[str, Any]]:
    """The supervisions that `prepare` wrote into `folder`."""
    return [cut["supervisions"][0] for cut in read_items(folder / "cuts.jsonl.gz")]


def prepared_content(folder: Path) -> object:
    """What the recordings are, and not where they lie: moving a corpus changes nothing that is made from it."""
    summary = SUMMARY.read_json(folder / "summary.json")
    labels = [(it["id"], it["speaker"], it["text"], it["custom"]) for it in stored_labels(folder)]
    return labels, {key: value for key, value in summary.items() if key != "corpus"}

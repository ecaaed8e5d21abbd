"""Commands that train, run and score state trackers on stored dialogues."""

import logging
from pathlib import Path
from typing import Annotated, Literal

from cyclopts import Parameter

from phonetrack import progress
from recipes.cli.options import Changes, Json, require_new_file, require_new_folder

log = logging.getLogger("phonetrack")


def train(
    kind: Literal["lstm"],
    /,
    *dialogues: Annotated[Path, Parameter(required=True)],
    out: Path,
    features: str = "General",
    table: Literal["unseen", "few_seen"] = "unseen",
    dev: Path | None = None,
    changes: Changes = (),
) -> None:
    """Train a tracker for each vocabulary of some dialogues, with the settings and seed of the run that made them.

    Parameters
    ----------
    kind
        `lstm`: the value filters of Casanueva et al.
    dialogues
        Dialogue files, a run, or a folder from `export dialogues`.
    out
        A new folder for the tracker.
    features
        Any of ValAcc, PhSeq, PostSeq, ValPhEnc and ValId, parted by commas. General's are always there.
    table
        From a folder, `unseen` trains in domain A, and `few_seen` on the extra dialogues of B too.
    dev
        Dialogues on which to choose checkpoints, in place of a share of the training ones.
    """
    from recipes.trackers import train_on_files

    require_new_folder(out)
    with progress.shown():
        count = train_on_files(dialogues, out, features=features, table=table, dev=dev, changes=changes)
    log.info("Saved %s in %s.", "the tracker" if count == 1 else f"a tracker for each of {count} vocabularies", out)


def run(tracker: str, dialogues: Path, /, *, out: Path) -> None:
    """Write a tracker's beliefs after every turn.

    Parameters
    ----------
    tracker
        A folder that `tracker train` wrote, or the rule `wang-lemon`.
    dialogues
        A dialogue file, or a folder whose test dialogues to track.
    out
        A new JSON file.
    """
    from recipes.trackers import read_dialogues, tracker_for
    from tracking.belief_files import write_beliefs

    require_new_file(out)
    sets = read_dialogues(dialogues, ["test"])
    write_beliefs(out, sets, [tracker_for(tracker, each.vocabulary).track(each.dialogues) for each in sets])


def score(file: Path, dialogues: Path, /, *, csv: Path | None = None, as_json: Json = False) -> None:
    """Score a tracker's beliefs against the true goals.

    Parameters
    ----------
    file
        What `tracker run` wrote.
    dialogues
        What it was run on.
    csv
        A new file for the figures.
    """
    import json

    from recipes.report.papers import table_csv
    from recipes.report.tables import score_table
    from recipes.report.terminal import print_table
    from recipes.trackers import read_dialogues
    from tracking.belief_files import read_beliefs
    from tracking.scoring import accuracy, outcomes

    sets = read_dialogues(dialogues, ["test"])
    slots = sets[0].domain.ontology.slots
    figures = accuracy([outcomes(it.dialogues, own) for it, own in zip(sets, read_beliefs(file, sets), strict=True)])
    if csv:
        require_new_file(csv)
        csv.write_text(table_csv({file.stem: figures}, slots), encoding="utf-8")
    if as_json:
        print(json.dumps(figures, ensure_ascii=False))
    else:
        print_table(score_table(figures, slots))


def encoder(*, out: Path, lexicon: Path | None = None, changes: Changes = ()) -> None:
    """Train the phone autoencoder that ValPhEnc uses. Name its folder in the setting track.phone_encoder.

    Parameters
    ----------
    out
        A new folder.
    lexicon
        A pronouncing dictionary, the larger the better. Without it, CMUdict.
    """
    from acoustics.lexicon import whole_dictionary
    from phonetrack.settings import assignments
    from recipes.report.tables import rebuilt_table
    from recipes.report.terminal import print_table
    from tracking.phone_encoder_training import EncoderSettings, train_encoder

    require_new_folder(out)
    with progress.shown():
        trained = train_encoder(whole_dictionary(lexicon), EncoderSettings().updated(assignments(changes)))
    trained.save(out)
    print_table(rebuilt_table(trained.figures["held_out"]))

"""Commands that train, run and score state trackers on stored dialogues."""

import logging
from pathlib import Path
from typing import Annotated, Literal

from cyclopts import Parameter, validators

from phonetrack import progress
from recipes.cli.options import (
    ALL_CORES,
    Changes,
    Cores,
    Json,
    Modules,
    import_modules,
    listed,
    require_new_file,
    require_new_folder,
)

log = logging.getLogger("phonetrack")


DataRoot = Annotated[Path | None, Parameter(help="The folder that holds the calls of a DSTC list file.")]


def train(
    kind: str,
    /,
    *dialogues: Annotated[Path, Parameter(required=True)],
    out: Path,
    features: str | None = None,
    members: str | None = None,
    table: Literal["unseen", "few_seen"] = "unseen",
    dev: Path | None = None,
    data_root: DataRoot = None,
    changes: Changes = (),
    modules: Modules = (),
    cores: Cores = ALL_CORES,
) -> None:
    """Train a tracker on real calls, or one for each vocabulary of simulated dialogues.

    Simulated dialogues bring the settings and the seed of the run that made them.

    Parameters
    ----------
    kind
        `lstm`, `maxent`, `partition`, `combined`, `joint`, `best` (the most accurate that we have for the data), or
        your own `module:Class`.
    dialogues
        DSTC list files, dialogue files, a run, or a folder from `export dialogues`.
    out
        A new folder for the tracker.
    features
        For `lstm`, any of ValAcc, PhSeq, PostSeq, ValPhEnc, ValId and Words, parted by commas. General's are always
        there. For `maxent`, `paper` leaves out the recency features.
    members
        For `combined`: kinds, rules and saved trackers, parted by commas.
    table
        From a folder, `unseen` trains in domain A, and `few_seen` on the extra dialogues of B too.
    dev
        Dialogues on which value filters choose their checkpoints, in place of a share of the training ones.
    """
    from recipes.tracker_training import train_on_files

    require_new_folder(out)
    import_modules(modules)
    with cores.working():
        count = train_on_files(
            kind,
            dialogues,
            out,
            features=features,
            members=listed(members),
            table=table,
            dev=dev,
            data_root=data_root,
            changes=changes,
        )
    log.info("Saved %s in %s.", "the tracker" if count == 1 else f"a tracker for each of {count} vocabularies", out)


def run(
    tracker: str,
    dialogues: Path,
    /,
    *,
    out: Path,
    data_root: DataRoot = None,
    adapt_prior: Annotated[bool, Parameter(show_default=False)] = False,
    threshold: Annotated[float, Parameter(validator=validators.Number(gt=0, lt=1))] = 0.95,
    modules: Modules = (),
) -> None:
    """Write a tracker's beliefs after every turn.

    Parameters
    ----------
    tracker
        A folder that `tracker train` wrote, or one of the rules `top`, `focus` and `wang-lemon`.
    dialogues
        A DSTC list file, a dialogue file, or a folder whose test dialogues to track.
    out
        A new JSON file.
    adapt_prior
        First count the goals that the tracker is sure of in these dialogues into its prior. No label is read.
    threshold
        How sure it must be.
    """
    from recipes.trackers import track_file

    require_new_file(out)
    import_modules(modules)
    track_file(tracker, dialogues, out, data_root=data_root, threshold=threshold if adapt_prior else None)


def score(
    file: Path, dialogues: Path, /, *, data_root: DataRoot = None, csv: Path | None = None, as_json: Json = False
) -> None:
    """Score a tracker's beliefs against the true goals.

    Parameters
    ----------
    file
        What `tracker run` wrote, or for calls any tracker's output in the challenge's form.
    dialogues
        What it was run on.
    csv
        A new file for all the figures. For calls it has the challenge's form.
    """
    import json

    from recipes.report.terminal import print_table
    from recipes.trackers import score_file

    if csv:
        require_new_file(csv)
    scores = score_file(file, dialogues, data_root=data_root)
    if csv:
        csv.write_text(scores.csv, encoding="utf-8")
    if as_json:
        print(json.dumps(scores.figures, ensure_ascii=False))
    else:
        print_table(scores.table)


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
    from tracking.phone_encoder.training import EncoderSettings, train_encoder

    require_new_folder(out)
    with progress.shown():
        trained = train_encoder(whole_dictionary(lexicon), EncoderSettings().updated(assignments(changes)))
    trained.save(out)
    print_table(rebuilt_table(trained.figures["held_out"]))

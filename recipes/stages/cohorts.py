"""Who trains the recogniser, as the setting `trained_on` says."""

from typing import NamedTuple

from acoustics.corpora.listing import CONTROL
from acoustics.frontend.store import Utterance
from phonetrack.errors import InputError
from phonetrack.names import name_key
from recipes.stages.run import Run
from recipes.stages.state import stored_labels


class Cohort(NamedTuple):
    """What one recogniser is trained on."""

    utterances: list[Utterance]
    held_out: set[str]  # the speakers whose takes are cross-fitted, for calibration
    speaker: str = ""  # the one target speaker whom it is for, if not for all


def cohorts(run: Run) -> list[Cohort]:
    choice, training = run.recipe.trained_on, run.training
    if choice == "all":
        return [Cohort(training, set(run.targets))]
    everyone = {each.label.speaker for each in training}
    controls = {
        it["speaker"] for it in stored_labels(run.folder / "prepare") if name_key(it["custom"]["group"]) == CONTROL
    }

    def cohort(speakers: set[str], speaker: str = "") -> Cohort:
        if not (speakers := speakers & everyone):
            raise InputError(
                f"With trained_on = '{choice}' there is nobody to train on{f' for {speaker}' * bool(speaker)}. "
                f"In a table, control speakers have '{CONTROL}' in the column `group`."
            )
        own = [each for each in training if each.label.speaker in speakers]
        return Cohort(own, speakers & set(run.targets) or speakers, speaker)

    if choice in ("controls", "impaired"):
        return [cohort(controls if choice == "controls" else everyone - controls)]
    return [cohort({target} if choice == "own" else everyone - {target}, target) for target in run.targets]


def adapts(run: Run) -> bool:
    """Elsewhere a target speaker's takes have trained a recogniser of their own already, or must train none."""
    return run.recipe.trained_on in ("all", "impaired")

"""A run's dialogues as a data set that can be handed on: no audio, and no path of this machine."""

import shutil
from dataclasses import replace
from importlib.metadata import version
from pathlib import Path

import numpy as np

from phonetrack.errors import InputError
from phonetrack.outputs import new_folder
from recipes.stages.results import measured_on
from recipes.stages.run import Run
from recipes.trackers import DATASET
from tracking.calls.export import write_dstc
from tracking.dialogue_files import DialogueSet, read_sets, write_set

NOTE = """Simulated dialogues, made by phonetrack {version} from {source}.

The users are rules. What the system heard in each turn is a real recogniser's output for one recording.
train-N.json (domain A) and extra-N.json (domain B) sample training takes, and test-N.json (domain B) test takes.
posteriors.h5 holds every recording's pooled phone posteriors and word scores, and the accuracy counts.
dataset.json says how all this was made, and lexicon.txt gives the pronunciations.

There is no audio here, but these figures derive from people's speech and carry the speakers' names in the
corpus. Pass them on only as far as that corpus's licence and its speakers' consent allow.
"""


def export_dialogues(run: Run, out: Path, *, groups: bool = False) -> None:
    sets, lexicon = _sets(run), run.cache.lexicon
    cache = replace(run.cache, id=np.arange(len(run.cache.id)).astype(str).astype(object))  # ids may be paths
    cache = cache if groups else replace(cache, groups=dict.fromkeys(cache.groups, ""))
    description = {
        "source": measured_on(run),
        "phonetrack": version("phonetrack"),
        "recogniser": "imported" if run.recipe.cache else run.recipe.preset,
        "simulate": run.recipe.simulate.model_dump(exclude={"ontology"}) | run.summary("simulate"),
        "training": run.recipe.track.model_dump(exclude={"phone_encoder"}) | {"seed": run.recipe.seed},
        "ontology": {"slots": sets[0].domain.ontology.slots, "goals": sets[0].domain.ontology.goals},
    }
    with new_folder(out) as draft:
        cache.write(draft / "posteriors.h5")
        for each in sets:
            write_set(draft, each, cache, "posteriors.h5")
        if run.has("track") and (encoder := run.folder / "track/phone-encoder/encoder.json").exists():
            shutil.copytree(encoder.parent, draft / "phone-encoder")
        DATASET.write_json(draft / "dataset.json", description)
        lines = [f"{word.replace(' ', '_')} {' '.join(p)}\n" for word, each in lexicon.entries.items() for p in each]
        (draft / "lexicon.txt").write_text("".join(lines), encoding="utf-8")
        note = NOTE.format(version=description["phonetrack"], source=description["source"])
        note += "\nposteriors.h5 also gives each speaker's group, which may be a diagnosis.\n" * groups
        (draft / "README.txt").write_text(note, encoding="utf-8")


def export_dstc(run: Run, out: Path) -> None:
    with new_folder(out) as draft:
        write_dstc(draft, _sets(run))


def _sets(run: Run) -> list[DialogueSet]:
    if not run.has("simulate") or not run.summary("simulate")["vocabularies"]:
        raise InputError(f"{run.folder} has no dialogues. Run it as far as the simulate stage first.")
    return read_sets(run.folder / "simulate")

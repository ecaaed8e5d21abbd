"""The folder that `enrol` writes and `talk` runs. It holds all that it needs, and can be moved."""

from pathlib import Path
from typing import NamedTuple

from acoustics.cache import Cache
from acoustics.recognition.model import Model
from phonetrack.errors import InputError
from phonetrack.outputs import new_folder
from phonetrack.storage import Format, reading
from tracking.ontology import Domain, Ontology
from tracking.trackers.joint.tracker import Joint

FORMAT = Format("system", 1)


class System(NamedTuple):
    model: Model
    cache: Cache  # the speakers' takes, as networks that never learnt from them hear them
    domain: Domain
    tracker: Joint

    def save(self, folder: Path) -> None:
        ontology = self.domain.ontology
        commands = [[*pair, word] for pair, word in zip(ontology.pairs, self.domain.commands, strict=True)]
        with new_folder(folder) as draft:
            FORMAT.write_json(
                draft / "system.json", {"slots": ontology.slots, "goals": ontology.goals, "commands": commands}
            )
            self.model.save(draft / "model")
            self.cache.write(draft / "posteriors.h5")
            self.tracker.save(draft / "tracker")

    @classmethod
    def load(cls, folder: Path) -> System:
        if not (folder / "system.json").is_file():
            raise InputError(f"{folder} has no system.json. Give the folder that `enrol` wrote.")
        content, model = FORMAT.read_json(folder / "system.json"), Model.load(folder / "model")
        with reading(folder):
            ontology = Ontology(tuple(content["slots"]), tuple(map(tuple, content["goals"])))
            domain = Domain(ontology, tuple(word for *_, word in content["commands"]), model.lexicon)
            return cls(model, Cache.read(folder / "posteriors.h5"), domain, Joint.load(folder / "tracker"))

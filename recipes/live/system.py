"""The folder that `enrol` writes and `talk` runs. It holds all that it needs, and can be moved."""

from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from acoustics.cache import Cache
from acoustics.frontend.voice import Voice
from acoustics.recognition.model import Model
from phonetrack.errors import InputError
from phonetrack.outputs import new_folder
from phonetrack.storage import Format, reading
from tracking.ontology import Domain, Ontology, Safeguards
from tracking.trackers.joint.tracker import Joint

FORMAT = Format("system", 2)  # version 1 has no safeguards and no voices


class System(NamedTuple):
    model: Model
    cache: Cache  # the speakers' takes, as networks that never learnt from them hear them
    domain: Domain
    tracker: Joint
    safeguards: Safeguards
    voices: Mapping[str, Voice]  # by speaker

    def save(self, folder: Path) -> None:
        ontology = self.domain.ontology
        commands = [[*pair, word] for pair, word in zip(ontology.pairs, self.domain.commands, strict=True)]
        with new_folder(folder) as draft:
            content = {"slots": ontology.slots, "goals": ontology.goals, "commands": commands}
            FORMAT.write_json(draft / "system.json", content | {"safeguards": self.safeguards, "voices": self.voices})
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
            wake, cancel, guarded = content.get("safeguards", Safeguards())
            voices = {name: Voice(*own) for name, own in content.get("voices", {}).items()}
            cache, tracker = Cache.read(folder / "posteriors.h5"), Joint.load(folder / "tracker")
            return cls(model, cache, domain, tracker, Safeguards(wake, cancel, tuple(map(tuple, guarded))), voices)

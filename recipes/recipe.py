"""A recipe: every setting of a run, from a TOML file and the command line."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import tomli_w

from acoustics.recognition.settings import RecogniserSettings, preset
from phonetrack.errors import InputError, unknown_name
from phonetrack.settings import assignments, merged
from phonetrack.text import read_toml
from tracking.experiment import TrackSettings
from tracking.simulation.study import SimulateSettings

BUILTIN = Path(__file__).with_name("builtin")
DEMO = "demo"  # as a corpus, the bundled one


class Recipe(RecogniserSettings):
    corpus: str = ""
    lexicon: str = ""  # without one, CMUdict
    targets: tuple[str, ...] = ()  # without any, the speakers who have test takes
    preset: str = "default"
    simulate: SimulateSettings = SimulateSettings()
    track: TrackSettings = TrackSettings()

    def toml(self) -> str:
        return tomli_w.dumps(self.model_dump())


def load_recipe(
    name: str | Path, *, corpus: Path | None = None, lexicon: Path | None = None, changes: Sequence[str] = ()
) -> Recipe:
    """Read a built-in recipe or a TOML file. `changes` are texts such as "track.epochs=10".

    The preset comes first, then the file, then the arguments. A path in the file is relative to the file.
    """
    builtin = {path.stem: path for path in BUILTIN.glob("*.toml")}
    path = builtin.get(str(name), Path(name))
    if not path.is_file() and path.suffix != ".toml":
        raise unknown_name("recipe", str(name), builtin)
    given = merged(_anchored(read_toml(path), path.parent), _anchored(assignments(changes), Path()))
    given |= {key: str(value.resolve()) for key, value in (("corpus", corpus), ("lexicon", lexicon)) if value}
    if (
        corpus
        and path.parent == BUILTIN
        and read_toml(path).get("corpus") == DEMO
        and "targets" not in assignments(changes)
    ):
        given.pop("targets")  # they are the demo corpus's speakers
    recipe = Recipe().updated(preset(str(given.get("preset", "default")))).updated(given)
    if not recipe.corpus:
        raise InputError(f"The recipe '{name}' needs recordings: give --corpus.")
    return recipe


def _anchored(settings: dict[str, Any], folder: Path) -> dict[str, Any]:
    """The same settings with their paths made absolute."""
    for key, value in settings.items():
        if isinstance(value, dict):
            _anchored(value, folder)
        elif key in ("corpus", "lexicon", "ontology") and isinstance(value, str) and value not in ("", DEMO):
            settings[key] = str((folder / Path(value.replace("\\", "/")).expanduser()).resolve())
    return settings

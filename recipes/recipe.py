"""A recipe: every setting of a run, from a TOML file and the command line."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, Literal

from pydantic import Field

from acoustics.corpora.importers import Selection
from acoustics.lexicon import LETTERS
from acoustics.settings import RecogniserSettings, preset
from phonetrack.errors import InputError, unknown_name
from phonetrack.registry import import_users_module, is_users_name
from phonetrack.settings import assignments, merged
from phonetrack.text import read_toml
from tracking.settings import CallSettings, ControlSettings, SimulateSettings, TrackSettings

BUILTIN = Path(__file__).with_name("builtin")
DEMO = "demo"  # as a corpus, the bundled one
CALL_PATHS = ("train_a", "train_b", "test_list", "data_root")
# The settings that name files, each with the one word that names none.
PATHS = {"corpus": DEMO, "lexicon": LETTERS} | dict.fromkeys(
    ["extra_words", "cache", "ontology", "alignments", "table", "encoder", "phone_encoder", *CALL_PATHS], ""
)


class Recipe(RecogniserSettings):
    corpus: str = ""
    select: Selection = Selection()
    lexicon: str = ""  # a file or "letters"; without one, CMUdict
    extra_words: str = ""
    cache: str = ""  # a finished cache, in place of a corpus
    targets: tuple[str, ...] = ()  # speakers or groups; without any, the speakers who have test takes
    # Whose training takes the recogniser learns from. docs/uaspeech.md describes each.
    trained_on: Literal["all", "controls", "impaired", "own", "others"] = Field(
        default="all", exclude_if=lambda it: it == "all"
    )
    protocol: Literal["", "uaspeech"] = ""  # lead with the words that are tested, and show UASpeech's published figures
    preset: str = "default"
    published: bool = False  # show the figures of Casanueva et al. beside ours
    simulate: SimulateSettings = SimulateSettings()
    track: TrackSettings = TrackSettings()
    control: ControlSettings = ControlSettings()
    calls: CallSettings = CallSettings()  # real calls, in place of a corpus

    def with_preset(self, name: str) -> Recipe:
        """The same recipe with another recogniser. The seed and the time scales stay."""
        plain = RecogniserSettings().updated(preset(name)).model_dump(exclude={"seed", "perturb"})
        return self.updated(plain | {"preset": name})

    def import_users_modules(self) -> None:
        """Those that its settings name as `module:Class`."""
        rows = (*self.track.unseen, *self.track.few_seen)
        for name in (self.network.kind, *self.control.policies, *(part for row in rows for part in row.split("-"))):
            if is_users_name(name):
                import_users_module(name.partition(":")[0])

    def toml(self) -> str:
        import tomli_w

        return tomli_w.dumps(self.model_dump())


def load_recipe(name: str | Path, *, changes: Sequence[str] = (), **settings: Any) -> Recipe:
    """Read a built-in recipe or a TOML file, then apply `changes` such as "track.epochs=10" and `settings`.

    The preset comes first, then the file, then the arguments. A path in the file is relative to the file.
    """
    builtin = {path.stem: path for path in BUILTIN.glob("*.toml")}
    path = builtin.get(str(name), Path(name))
    if not path.is_file() and path.suffix != ".toml":
        raise unknown_name("recipe", str(name), builtin)
    arguments = merged(assignments(changes), {key: value for key, value in settings.items() if value})
    given = merged(_anchored(read_toml(path), path.parent), _anchored(arguments, Path()))
    recipe = Recipe().updated(preset(str(given.get("preset", "default")))).updated(given)
    if recipe.calls.used and not (recipe.calls.train_a and recipe.calls.test_list):
        raise InputError("A study of calls needs two list files: --set calls.train_a=FILE --set calls.test_list=FILE.")
    if not (recipe.corpus or recipe.cache or recipe.calls.used):
        raise InputError(f"The recipe '{name}' needs recordings: give --corpus.")
    return recipe


def _anchored(settings: dict[str, Any], folder: Path) -> dict[str, Any]:
    """The same settings with their paths made absolute. A `Path` is a file even if it is named like a built-in."""
    for key, value in settings.items():
        if isinstance(value, dict):
            _anchored(value, folder)
        elif isinstance(value, Path):
            settings[key] = str(value.resolve())
        elif key in PATHS and isinstance(value, str) and value and value != PATHS[key]:
            path = folder / Path(value.replace("\\", "/")).expanduser()
            settings[key] = str(path.resolve()) if key != "encoder" or path.is_dir() else value
    return settings

"""Where the bundled English model lies. data/english/README.md describes it."""

from importlib.resources import files
from pathlib import Path

NAME = "english"


def english_folder() -> Path:
    return Path(str(files("phonetrack_data") / "english/model"))


def model_folder(name: str | Path) -> Path:
    """The folder that a model's name stands for. A model of the user's own in `./english` comes first."""
    return english_folder() if str(name) == NAME and not Path(NAME, "model.json").is_file() else Path(name)

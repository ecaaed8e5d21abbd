"""Runs that release 0.1.0 trained are not trained again just because the recogniser's defaults have changed since."""

import logging
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from acoustics.recognition.model import FORMAT
from acoustics.settings import FIRST_RELEASE, RecogniserSettings, preset
from phonetrack.settings import merged
from phonetrack.text import read_toml
from recipes.recipe import Recipe


def as_trained(recipe: Recipe, folder: Path) -> Recipe:
    """`recipe` with the recogniser of an earlier release's run in `folder`, unless it asks for another."""
    model = FORMAT.read_if_intact(folder / "train/model/model.json")
    if not model or "disfluent" in model["settings"]["network"] or not (folder / "recipe.toml").is_file():
        return recipe
    stored, wanted = merged(FIRST_RELEASE, read_toml(folder / "recipe.toml")), recipe.model_dump(mode="json")
    defaults = RecogniserSettings().updated(preset(recipe.preset)).model_dump(mode="json")
    groups = ("perturb", *FIRST_RELEASE)
    if stored.get("preset") != recipe.preset or any(
        value not in (stored[group].get(key), defaults[group].get(key))
        for group in groups
        for key, value in wanted[group].items()
    ):
        return recipe
    logging.getLogger("phonetrack").info(
        "This run keeps the recogniser settings of release 0.1.0. With --force it trains with today's."
    )
    return recipe.updated({group: stored[group] for group in groups})


def as_first_released(settings: Mapping[str, Any]) -> dict[str, Any]:
    """Settings for a fingerprint. Those that are as they were before they existed are left out."""
    return {
        group: {key: value for key, value in own.items() if (key, value) not in FIRST_RELEASE[group].items()}
        if group in FIRST_RELEASE
        else own
        for group, own in settings.items()
    }

"""The stages that put whole systems to the test: control, and rival for the paper's recogniser."""

from dataclasses import replace
from pathlib import Path

from acoustics.word_choice import best_cached_words
from recipes.stages.run import Run
from tracking.control import Trial, our_system, paper_system
from tracking.dialogue_files import read_sets
from tracking.experiment import BASELINE, OTHERS
from tracking.ontology import NO, YES
from tracking.simulation.voice import Voice, shared_words
from tracking.trackers.loading import load_tracker

RIVAL_FOLDER = "paper-system"


def control(run: Run, out: Path) -> None:
    if not run.summary("simulate")["vocabularies"]:
        run.write_summary(out)
        return
    users, names = run.summary("simulate")["users"] or run.cache.speakers, list(run.summary("track")["unseen"])
    settings = run.recipe.control
    trials = [
        Trial(
            training=[Voice(run.cache, each.domain, user, "train") for user in users],
            test=[Voice(run.cache, each.domain, user, "test") for user in users],
            trackers={name: load_tracker(run.folder / f"track/unseen/{name}-{each.vocabulary}") for name in names},
            seed=[run.recipe.seed, each.vocabulary],
        )
        for each in read_sets(run.folder / "simulate", ["extra"])
    ]
    systems = {}
    if "Joint" in names:
        chosen = [it._replace(test=[_with_best_words(voice) for voice in it.test]) for it in trials]
        systems = {"best": our_system(trials, settings), "chosen_words": our_system(chosen, settings, curve=False)}
    papers = [name for name in names if name not in OTHERS] or [BASELINE]
    run.write_summary(out, **systems, paper_tracker=paper_system(trials, papers, settings))


def _with_best_words(voice: Voice) -> Voice:
    """The same speaker and ontology, with the commands that `phonetrack commands` would choose."""
    cache, usable = voice.cache, shared_words(voice.cache, [voice.speaker])
    words = best_cached_words(cache, [voice.speaker], len(voice.domain.words), (YES, NO), usable)
    domain = replace(voice.domain, commands=tuple(word for word in words if word not in (YES, NO)))
    return Voice(cache, domain, voice.speaker, "test")


def rival(run: Run, out: Path) -> None:
    """The same recipe with the paper's recogniser, as a run of its own inside this one."""
    from recipes.pipeline import run_recipe  # which imports the stages

    theirs = [name for name in run.recipe.track.unseen if name not in OTHERS]
    recipe = run.recipe.with_preset("paper")
    recipe = recipe.updated({"simulate": {"test_dialogues": 0}, "track": {"unseen": theirs, "few_seen": []}})
    run_recipe(recipe, run.folder / RIVAL_FOLDER, last="control", replace=True, allow_commands=run.allow_commands)
    systems = Run(recipe, run.folder / RIVAL_FOLDER).summary("control")
    run.write_summary(out, **({"paper_system": systems["paper_tracker"]} if systems else {}))

"""The stages that put whole systems to the test: control, and rival for the paper's recogniser."""

from dataclasses import replace
from pathlib import Path

from acoustics.word_choice import best_cached_words
from phonetrack.registry import is_users_name
from recipes.stages.run import Run
from tracking.dialogue_files import read_sets
from tracking.evaluation.control import Trial, paper_system, tested_system
from tracking.evaluation.experiment import is_papers, tracker_folder
from tracking.ontology import NO, YES
from tracking.settings import BASELINE
from tracking.simulation.speaker import RecordedSpeaker, shared_words
from tracking.trackers.catalogue import load_tracker

RIVAL_FOLDER = "paper-system"


def control(run: Run, out: Path) -> None:
    if not run.summary("simulate")["vocabularies"]:
        run.write_summary(out)
        return
    users, names = run.summary("simulate")["users"] or run.cache.speakers, list(run.summary("track")["unseen"])
    settings = run.recipe.control
    trials = [
        Trial(
            training=[RecordedSpeaker(run.cache, each.domain, user, "train") for user in users],
            test=[RecordedSpeaker(run.cache, each.domain, user, "test") for user in users],
            trackers={
                name: load_tracker(tracker_folder(run.folder / "track", "unseen", name, each.vocabulary)).for_control()
                for name in names
            },
            seed=[run.recipe.seed, each.vocabulary],
            settings=settings,
        )
        for each in read_sets(run.folder / "simulate", ["extra"])
    ]
    systems = {}
    if "Joint" in names:
        chosen = [it._replace(test=[_with_best_words(speaker) for speaker in it.test]) for it in trials]
        systems = {
            "best": tested_system(trials, settings, "Joint", curve=True),
            "chosen_words": tested_system(chosen, settings, "Joint"),
        }
    own = [name for name in names if is_users_name(name) and not is_papers(name)]
    systems |= {name: tested_system(trials, settings, name, curve=True) for name in own}
    for tracker in [name for name in names if name == "Joint" or name in own] or [BASELINE]:
        systems |= {f"{tracker} with {it}": tested_system(trials, settings, tracker, it) for it in settings.policies}
    papers = list(filter(is_papers, names)) or [BASELINE]
    run.write_summary(out, **systems, paper_tracker=paper_system(trials, papers, settings))


def _with_best_words(speaker: RecordedSpeaker) -> RecordedSpeaker:
    """The same speaker and ontology, with the commands that `phonetrack commands` would choose."""
    cache, usable = speaker.cache, shared_words(speaker.cache, [speaker.name])
    words = best_cached_words(cache, [speaker.name], len(speaker.domain.words), (YES, NO), usable)
    domain = replace(speaker.domain, commands=tuple(word for word in words if word not in (YES, NO)))
    return RecordedSpeaker(cache, domain, speaker.name, "test")


def rival(run: Run, out: Path) -> None:
    """The same recipe with the paper's recogniser, as a run of its own inside this one."""
    theirs = list(filter(is_papers, run.recipe.track.unseen))
    recipe = run.recipe.with_preset("paper")
    recipe = recipe.updated({"simulate": {"test_dialogues": 0}, "track": {"unseen": theirs, "few_seen": []}})
    run.run_inside(recipe.updated({"control": {"policies": []}}), run.folder / RIVAL_FOLDER, "control")
    systems = Run(recipe, run.folder / RIVAL_FOLDER).summary("control")
    run.write_summary(out, **({"paper_system": systems["paper_tracker"]} if systems else {}))

"""From the cache to trained trackers: simulate and track."""

import logging
from pathlib import Path

import numpy as np

from acoustics.corpora.groups import chosen_speakers
from phonetrack.progress import tracked
from recipes.stage_folder import kept_parts
from recipes.stages.run import Run
from tracking.dialogue_files import read_sets, write_set
from tracking.evaluation.experiment import run_experiment
from tracking.ontology import TooFewWords
from tracking.simulation.study import simulate_vocabulary

log = logging.getLogger("phonetrack")


def simulate(run: Run, out: Path) -> None:
    settings = run.recipe.simulate.updated({"users": chosen_speakers(run.recipe.simulate.users, run.cache.groups)})
    described = []
    for number in tracked(range(1, settings.vocabularies + 1), "vocabularies", settings.vocabularies):
        try:
            vocabulary = simulate_vocabulary(run.cache, settings, run.recipe.seed, number)
        except TooFewWords as error:
            log.warning("No dialogues were simulated. %s", error)
            run.write_summary(out, vocabularies=[], skipped=str(error))
            return
        for each in vocabulary[1:]:
            write_set(out, each, run.cache, "../cache/posteriors.h5")
        ontology, tests = vocabulary.test.domain.ontology, vocabulary.test.dialogues
        turns, replayed = np.sum([(len(each.turns), each.replayed) for each in tests], axis=0)
        described.append(
            {
                "commands": {"A": vocabulary.train.domain.commands, "B": vocabulary.test.domain.commands},
                "values": {slot: len(values) for slot, values in ontology.values.items()},
                "goals": len(ontology.goals),
                "dialogues": len(tests),
                "turns": turns / len(tests),
                "replayed": replayed / turns,
                "thresholds": vocabulary.policy[:2],
            }
        )
    run.write_summary(out, vocabularies=described, users=settings.users, oracle_accuracy=settings.oracle_accuracy)


def track(run: Run, out: Path) -> None:
    results = {}
    if run.summary("simulate")["vocabularies"]:
        sets = read_sets(run.folder / "simulate")
        results = run_experiment(sets, run.recipe.track, run.recipe.seed, out, kept_parts(out))
    run.write_summary(out, **results)

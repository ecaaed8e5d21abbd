"""From the cache to trained trackers: simulate and track."""

import logging
from pathlib import Path

import numpy as np

from acoustics.corpora.groups import chosen_speakers
from phonetrack.progress import tracked
from recipes.stages.run import Run
from tracking.experiment import run_experiment
from tracking.ontology import TooFewWords
from tracking.simulation.study import read_vocabulary, simulate_vocabulary, write_vocabulary

log = logging.getLogger("phonetrack")


def simulate(run: Run, out: Path) -> None:
    settings = run.recipe.simulate.updated({"users": chosen_speakers(run.recipe.simulate.users, run.cache.groups)})
    described = []
    for number in tracked(range(1, settings.vocabularies + 1), "vocabularies", settings.vocabularies):
        try:
            vocabulary = simulate_vocabulary(run.cache, settings, [run.recipe.seed, number])
        except TooFewWords as error:
            log.warning("No dialogues were simulated. %s", error)
            run.write_summary(out, vocabularies=[], skipped=str(error))
            return
        name = f"dialogues-{number}.json"
        write_vocabulary(out / name, vocabulary)
        turns, replayed = np.sum([(len(each.turns), each.replayed) for each in vocabulary.test], axis=0)
        described.append(
            {
                "file": name,
                "values": {slot: len(values) for slot, values in vocabulary.a.ontology.values.items()},
                "goals": len(vocabulary.a.ontology.goals),
                "dialogues": len(vocabulary.test),
                "turns": turns / len(vocabulary.test),
                "replayed": replayed / turns,
                "thresholds": vocabulary.policy[:2],
            }
        )
    run.write_summary(out, vocabularies=described, users=settings.users, oracle_accuracy=settings.oracle_accuracy)


def track(run: Run, out: Path) -> None:
    files = [run.folder / "simulate" / each["file"] for each in run.summary("simulate")["vocabularies"]]
    vocabularies = [read_vocabulary(path, run.cache) for path in files]
    run.write_summary(out, **run_experiment(vocabularies, run.recipe.track, run.recipe.seed, out) if files else {})

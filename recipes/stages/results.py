"""Every figure of a run in one dictionary, which is `results.json`."""

from importlib.resources import files
from pathlib import Path
from typing import Any

from acoustics.evaluation.breakdown import tested_words, word_errors
from phonetrack.digests import fingerprint
from phonetrack.text import read_toml
from recipes import demo
from recipes.recipe import DEMO
from recipes.run_folder import RUN
from recipes.stages.run import Run
from recipes.stages.state import stored_labels
from tracking.evaluation.control import on_equal_terms


def gather_results(run: Run) -> dict[str, Any]:
    cache = run.cache
    heard = None if run.recipe.cache else run.summary("prepare")["heard"]
    results = {
        "measured_on": measured_on(run),
        "provenance": provenance(run),
        **word_errors(cache, range(len(cache.lexicon.words)), heard),
        "dialogues": run.summary("simulate"),
        "tracking": run.summary("track"),
    }
    if run.recipe.protocol:
        results["tested_words"] = word_errors(cache, tested_words(cache), heard)
        results["published_recognition"] = _bundled("uaspeech-published.toml")["systems"]
    if run.has("control") and (systems := run.summary("control")):
        results["control"] = systems = systems | (run.summary("rival") if run.has("rival") else {})
        for name in ("paper_tracker", "paper_system"):
            if "best" in systems and name in systems:
                systems[name] |= on_equal_terms(systems["best"], systems[name])
    if run.recipe.published:
        _add_published(results)
    if run.recipe.cache:
        return results
    return results | {
        "preset": run.recipe.preset,
        "trained_on": run.recipe.trained_on,
        "corpus": run.summary("prepare")["corpus"],
        "adaptation": run.summary("adapt")["speakers"],
        "training": run.summary("train")["folds"],
    }


def provenance(run: Run) -> dict[str, Any]:
    """The corpus's digest covers every recording's samples, speaker, word, take and split, and not where it lies."""
    if run.recipe.cache:
        digest = run.cache.signature
    else:
        labels = ((it["speaker"], it["text"], it["custom"]) for it in stored_labels(run.folder / "prepare"))
        digest = fingerprint(sorted((*names, own["take"], own["split"], own["digest"]) for *names, own in labels))[:16]
    return {"versions": RUN.read_json(run.folder / "run.json")["versions"], "corpus_digest": digest}


def _bundled(name: str) -> dict[str, Any]:
    return read_toml(Path(str(files("phonetrack_data") / name)))


def measured_on(run: Run) -> str:
    if run.recipe.cache:
        return f"the cache {'/'.join(Path(run.recipe.cache).parts[-2:])}"
    return demo.DESCRIPTION if run.recipe.corpus == DEMO else Path(run.recipe.corpus).name


def _add_published(results: dict[str, Any]) -> None:
    paper = _bundled("casanueva-2016.toml")
    results["published_accuracy"] = [percent / 100 for percent in paper["recognition"]]
    for table, trackers in results["tracking"].items():
        for name in trackers.keys() & paper["tracking"][table].keys():
            joint, *slots, mean = (round(percent / 100, 4) for percent in paper["tracking"][table][name])
            trackers[name]["published"] = {"joint": joint, "slots": slots, "mean": mean}

"""The stages of a study of real calls: track and report."""

from pathlib import Path

from phonetrack.errors import InputError
from phonetrack.progress import tracked
from recipes.report import RESULTS
from recipes.report.calls import entries_table
from recipes.report.papers import write_tables
from recipes.stages.run import Run
from tracking.calls.files import Calls
from tracking.calls.metrics import nested, score_calls
from tracking.calls.study import calibration, entries


def track(run: Run, out: Path) -> None:
    *training, test = run.calls
    names = [each.challenge.name for each in training]
    if shared := {call.id for call in test.calls} & {call.id for each in training for call in each.calls}:
        raise InputError(f"{len(shared)} of the test calls are training calls too, {min(shared)} among them.")
    if len(training) == 1:
        (challenge, calls), half = training[0], len(training[0].calls) // 2
        training = [Calls(challenge, calls[:half]), Calls(challenge, calls[half:])]
        names = [f"the {which} half of {challenge.name}" for which in ("first", "second")]
    a, b, settings = training[0].dialogues, training[1].dialogues, run.recipe.track
    trackers = entries(a, b, test.dialogues, settings.maxent, settings.partition, run.recipe.calls.threshold)
    figures = {}
    for name, tracker in tracked(trackers.items(), "testing", len(trackers)):
        scores = score_calls(test, tracker.track(test.dialogues))
        tracker.save(out / name)
        (out / f"{name}.csv").write_text(test.challenge.csv(scores), encoding="utf-8")
        figures[name] = nested(scores)
    run.write_summary(
        out,
        measured_on=f"the {len(test.calls)} calls of {test.challenge.name}",
        trained_on=dict(zip("AB", names, strict=True)),
        entries=figures,
        calibration={f"A: {names[0]}": calibration(a), f"B: {names[1]}": calibration(b)},
    )


def report(run: Run, out: Path) -> None:
    from recipes.report.page import render_calls_page  # matplotlib is slow to import

    RESULTS.write_json(out / "results.json", results := run.summary("track"))
    write_tables(out / "tables", {"entries": entries_table(results)})
    (out / "index.html").write_text(render_calls_page(results), encoding="utf-8")

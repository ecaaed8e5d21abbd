"""The last stage: report."""

from pathlib import Path

from acoustics.evaluation.breakdown import Hypotheses, tested_words
from recipes.report import RESULTS
from recipes.report.papers import rows_csv, table_csv, table_latex, write_tables
from recipes.report.tables import every_table, slot_names, speakers_table, tracking_table
from recipes.stages.results import gather_results
from recipes.stages.run import Run
from tracking.phone_encoder.autoencoder import PhoneEncoder


def report(run: Run, out: Path) -> None:
    from recipes.report.page import (  # matplotlib is slow to import, and only this stage draws
        confusions_table,
        render_page,
    )

    results = gather_results(run)
    RESULTS.write_json(out / "results.json", results)
    for key, trackers in results["tracking"].items():
        (out / f"{key}.csv").write_text(table_csv(trackers, slot_names(results)), encoding="utf-8")
        latex = [table_latex(make(results, key)) for make in (tracking_table, speakers_table)]
        (out / f"{key}.tex").write_text("\n".join(latex), encoding="utf-8")
    write_tables(out / "tables", every_table(results) | {"confusions": confusions_table(run.cache)})
    (out / "hypotheses.csv").write_text(_hypotheses(run), encoding="utf-8")
    folder = run.folder / "track/phone-encoder"
    encoder = PhoneEncoder.load(folder) if (folder / "encoder.json").exists() else None
    (out / "index.html").write_text(render_page(results, run.cache, encoder), encoding="utf-8")


def _hypotheses(run: Run) -> str:
    """Each test recording, among the words that the report leads with."""
    cache, words = run.cache, run.cache.lexicon.words
    found = Hypotheses.of(cache, tested_words(cache) if run.recipe.protocol else range(len(words)))
    rows = [
        [
            cache.id[row],
            cache.speakers[cache.speaker[row]],
            int(cache.take[row]),
            words[cache.word[row]],
            words[heard],
            share,
        ]
        for row, heard, share in zip(*found, strict=True)
    ]
    return rows_csv([["id", "speaker", "take", "word", "heard", "confidence"], *rows])

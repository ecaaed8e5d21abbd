"""The last stage: report."""

from pathlib import Path

from recipes.report import RESULTS
from recipes.report.papers import table_csv, table_latex
from recipes.report.tables import slot_names, speakers_table, tracking_table
from recipes.stages.results import gather_results
from recipes.stages.run import Run
from tracking.phone_encoder.autoencoder import PhoneEncoder


def report(run: Run, out: Path) -> None:
    from recipes.report.page import render_page  # matplotlib is slow to import, and only this stage draws

    results = gather_results(run)
    RESULTS.write_json(out / "results.json", results)
    for key, trackers in results["tracking"].items():
        (out / f"{key}.csv").write_text(table_csv(trackers, slot_names(results)), encoding="utf-8")
        latex = [table_latex(make(results, key)) for make in (tracking_table, speakers_table)]
        (out / f"{key}.tex").write_text("\n".join(latex), encoding="utf-8")
    folder = run.folder / "track/phone-encoder"
    encoder = PhoneEncoder.load(folder) if (folder / "encoder.json").exists() else None
    (out / "index.html").write_text(render_page(results, run.cache, encoder), encoding="utf-8")

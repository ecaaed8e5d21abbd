"""The last stage: report."""

from pathlib import Path

from recipes.report.results import FORMAT, gather_results
from recipes.stages.run import Run


def report(run: Run, out: Path) -> None:
    from recipes.report.page import render_page  # matplotlib is slow to import, and only this stage draws

    results = gather_results(run)
    FORMAT.write_json(out / "results.json", results)
    (out / "index.html").write_text(render_page(results, run.cache), encoding="utf-8")

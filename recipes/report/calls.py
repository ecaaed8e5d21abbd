"""Tables of figures on real calls."""

from typing import Any

from recipes.report.tables import Table

ENTRIES = {
    "entry1": "MaxEnt on A",
    "entry2": "MaxEnt on B",
    "entry3": "entry1, entry2, DM_COND and PBM combined",
    "entry4": "entry3, prior adapted",
    "entry5": "entry2, prior adapted",
    "DM_ALL": "MaxEnt on both",
    "DM_COND": "MaxEnt on both, in two steps",
    "PBM": "partitions, on both",
}


def _cells(figures: dict[str, Any], *names: str) -> list[str]:
    return ["" if figures[name] is None else f"{figures[name]:.4f}" for name in names]


def _last_schedule(figures: dict[str, Any]) -> str:
    """The one that a challenge's published figures use."""
    return max(figures["joint"])


def call_score_table(figures: dict[str, Any]) -> Table:
    schedule, columns = (
        _last_schedule(figures),
        {"Accuracy": "accuracy", "L2": "l2", "MRR": "mrr", "Average score": "average"},
    )
    rows = [
        [name, str(own[schedule]["turns"]), *_cells(own[schedule], *columns.values())] for name, own in figures.items()
    ]
    return Table(f"Goals on {schedule}", ["Component", "Turns", *columns], rows)


def entries_table(results: dict[str, Any]) -> Table:
    rows, schedule = [], _last_schedule(results["entries"]["PBM"])
    for name, it in results["entries"].items():
        cells = [*_cells(it["all"][schedule], "accuracy"), *_cells(it["joint"][schedule], "accuracy", "l2", "mrr")]
        rows.append([f"{name}: {ENTRIES[name]}", *cells])
    return Table(f"Goals on {schedule}", ["System", "All slots", "Joint", "Joint L2", "Joint MRR"], rows)

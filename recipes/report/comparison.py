"""The tables of `compare`."""

from typing import Any

from recipes.report.tables import Table, percent, span


def comparison_tables(compared: dict[str, Any]) -> dict[str, Table]:
    names, recognition = compared["runs"], compared["recognition"]
    spread = any(len(each["seeds"]) > 1 for each in recognition["runs"])
    header = [*["Seeds", "Their deviation"] * spread, *["Difference", "95% interval", "p"] * (len(names) > 1)]

    def cells(own: dict[str, Any]) -> list[str]:
        seeds = [", ".join(map(percent, own["seeds"])), percent(own["deviation"])]
        difference = [percent(own.get("difference")), span(own.get("interval") or ()), _chance(own.get("p"))]
        return seeds * spread + difference * (len(names) > 1)

    tables = {
        "settings": Table(
            "Settings that differ",
            ["Setting", *names],
            [
                [name, *("" if each is None else str(each) for each in own)]
                for name, own in compared["settings"].items()
            ],
        ),
        "recognition": Table(
            f"Word error of {recognition['recordings']} test recordings among {recognition['among']} words, in %",
            ["Run", "Word error", "95% interval", *header, *["p of matched pairs"] * (len(names) > 1)],
            [
                [name, percent(own["error"]), span(own["error_interval"]), *cells(own)]
                + [_chance(own.get("matched_pairs", {}).get("p"))] * (len(names) > 1)
                for name, own in zip(names, recognition["runs"], strict=True)
            ],
        ),
        "tracking": Table(
            "Joint goal accuracy, in %",
            ["Tracker", "Run", "Joint", *header],
            [
                [tracker, name, percent(own["joint"]), *cells(own)]
                for tracker, runs in compared["tracking"].items()
                for name, own in zip(names, runs, strict=True)
            ],
        ),
    }
    return {name: table for name, table in tables.items() if table.rows}


def _chance(p: float | None) -> str:
    return "" if p is None else "<0.001" if p < 0.001 else f"{p:.3f}"

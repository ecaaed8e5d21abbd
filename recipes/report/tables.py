"""The report's tables as text cells, shared by the terminal and the page."""

from collections.abc import Sequence
from typing import Any, NamedTuple

TITLES = {
    "unseen": "State tracking: trained in domain A, tested in domain B",
    "few_seen": "State tracking: trained in A and a little of B, tested in B",
}


class Table(NamedTuple):
    title: str
    header: list[str]
    rows: list[list[str]]


def percent(fraction: float | None) -> str:
    return "" if fraction is None else f"{100 * fraction:.1f}"


def span(interval: Sequence[float]) -> str:
    return " to ".join(map(percent, interval))


def recognition_table(results: dict[str, Any]) -> Table:
    rows = []
    groups = {f"{name} group": figures for name, figures in results["groups"].items()}
    words = {f"{name} words": each for name, each in results.get("words", {}).items() if "unheard" in results["words"]}
    for name, figures in [
        *results["recognition"].items(),
        *groups.items(),
        *words.items(),
        ("all", results["overall"]),
    ]:
        adapted = results.get("adaptation", {}).get(name, {})
        change = (
            f"{percent(adapted['before'])} → {percent(adapted['after'])}" if adapted.get("before") is not None else ""
        )
        rows.append(
            [
                name,
                f"{figures['errors']}/{figures['total']}",
                percent(figures["errors"] / figures["total"]),
                span(figures["error_interval"]),
                change + (" (base kept)" if adapted.get("kept_base") else ""),
            ]
        )
    header = ["Speaker", "Errors", "Word error %", "95% interval", "Adapting: held-out accuracy %"]
    return Table("Recognition of the test takes", header, rows)


def tracking_tables(results: dict[str, Any]) -> list[Table]:
    tables = []
    for key, trackers in results["tracking"].items():
        slots = [slot.capitalize() for slot in results["dialogues"]["vocabularies"][0]["values"]]
        rows = [
            [
                name,
                percent(figures["joint"]),
                span(figures["joint_interval"]),
                *map(percent, [*figures["slots"], figures["mean"], figures["last_turn"]["joint"]]),
            ]
            for name, figures in trackers.items()
        ]
        header = ["Tracker", "Joint", "95% interval", *slots, "Mean", "Last turn"]
        tables.append(Table(f"{TITLES[key]} (accuracy, %)", header, rows))
    return tables


def corpus_note(corpus: dict[str, Any]) -> str:
    left_out = f" Faults: {len(corpus['faults'])}." if corpus["faults"] else ""
    return (
        f"{corpus['recordings']} recordings ({corpus['hours']:.2f} h) of {corpus['takes']} takes, "
        f"{corpus['words']} words and {corpus['speakers']} speakers.{left_out}"
    )


def dialogue_note(dialogues: dict[str, Any]) -> str:
    if not (drawn := dialogues["vocabularies"]):
        return dialogues["skipped"]
    turns, replayed = (sum(each[name] for each in drawn) / len(drawn) for name in ("turns", "replayed"))
    oracle = " ValAcc is an oracle here: its estimates come from the sampled takes." * dialogues["oracle_accuracy"]
    return (
        f"{sum(each['dialogues'] for each in drawn)} simulated test dialogues over {drawn[0]['goals']} goals, "
        f"{turns:.1f} turns each. {percent(replayed)}% of turns replay a take.{oracle}"
    )

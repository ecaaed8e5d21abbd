"""Results on standard output."""

from typing import Any

import rich.table
from rich import box
from rich.console import Console

from recipes.report.calls import entries_table
from recipes.report.tables import (
    Table,
    control_table,
    corpus_note,
    dialogue_note,
    equal_terms_table,
    homophones_note,
    published_table,
    recognition_table,
    tracking_table,
    users_table,
)


def print_table(table: Table) -> None:
    shown = rich.table.Table(box=box.SIMPLE_HEAD, pad_edge=False, collapse_padding=True)
    for number, name in enumerate(table.header):
        shown.add_column(name, justify="right" if number else "left", overflow="fold")
    for row in table.rows:
        shown.add_row(*row)
    console = Console(markup=False, highlight=False, emoji=False)
    if not console.is_terminal:
        console.width = 160  # a log has no edge to wrap at
    console.print(table.title, style="bold", soft_wrap=True)
    console.print(shown)


def print_summary(results: dict[str, Any]) -> None:
    print(f"Measured on {results['measured_on']}.")
    if "entries" in results:
        print_table(entries_table(results))
        return
    print(corpus_note(results["corpus"]) + "\n" if "corpus" in results else "")
    print_table(recognition_table(results))
    if note := homophones_note(results):
        print(note + "\n")
    if "tested_words" in results:
        print_table(published_table(results))
    if "published_accuracy" in results:
        print_table(users_table(results))
    for key in results["tracking"]:
        print_table(tracking_table(results, key))
    if "control" in results:
        print_table(control_table(results))
        print_table(equal_terms_table(results))
    print(dialogue_note(results["dialogues"]))

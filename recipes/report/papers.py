"""Tables for other documents: CSV and LaTeX."""

import csv
import io
import re
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from recipes.report.tables import Table

_LATEX = {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
_LATEX |= {
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "[": "{[}",
    "*": "{*}",
    "→": r"$\rightarrow$",
}


def table_csv(trackers: Mapping[str, Any], slots: Sequence[str]) -> str:
    """Fractions for each tracker: a row with no speaker for the average, and a row for each speaker."""
    published = any("published" in figures for figures in trackers.values())
    columns = ["joint", "joint_low", "joint_high", *slots, "mean"]
    rows: list[list[Any]] = [["tracker", "speaker", *columns, *["published_joint", "published_mean"] * published]]
    for name, overall in trackers.items():
        for speaker, it in {"": overall, **overall["speakers"]}.items():
            paper = [it.get("published", {}).get(key, "") for key in ("joint", "mean")] * published
            rows.append([name, speaker, it["joint"], *it["joint_interval"], *it["slots"], it["mean"], *paper])
    return rows_csv(rows)


def write_tables(folder: Path, tables: Mapping[str, Table]) -> None:
    """Each as it is shown, in both forms."""
    folder.mkdir(exist_ok=True)
    for name, table in tables.items():
        (folder / f"{name}.csv").write_text(rows_csv([table.header, *table.rows]), encoding="utf-8")
        (folder / f"{name}.tex").write_text(table_latex(table), encoding="utf-8")


def rows_csv(rows: Iterable[Sequence[Any]]) -> str:
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(map(_cell, row) for row in rows)
    return text.getvalue()


def _cell(value: Any) -> str:
    """A spreadsheet would take a name such as =1+1 for a formula."""
    if not isinstance(value, str):
        return str(value) if isinstance(value, int) else f"{value:.6f}"
    return value if re.fullmatch(r"-\d+\.\d+", value) else re.sub(r"^(?=[=+\-@\t\r])", "'", value)


def table_latex(table: Table) -> str:
    """A table that needs the booktabs package."""
    header, *rows = (" & ".join(map(_escaped, row)) + r" \\" for row in (table.header, *table.rows))
    lines = [r"\begin{table*}", r"\centering", rf"\begin{{tabular}}{{l{'r' * (len(table.header) - 1)}}}"]
    lines += [r"\toprule", header, r"\midrule", *rows, r"\bottomrule", r"\end{tabular}"]
    return "\n".join([*lines, rf"\caption{{{_escaped(table.title)}}}", r"\end{table*}", ""])


def _escaped(text: str) -> str:
    return re.sub(r"[\\~^<>|[*&%$#_{}→]", lambda found: _LATEX.get(found[0], "\\" + found[0]), text)

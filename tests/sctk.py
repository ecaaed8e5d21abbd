"""NIST's scoring tools, from Debian's package sctk."""

import csv
import re
import subprocess

from tests.programs import needs

needs_sctk = needs("sctk")


def sclite(hypotheses, folder, name):
    """The errors and the words that it counts in a hypotheses.csv, for each speaker and as `sum`."""
    with hypotheses.open() as file:
        rows = sorted(csv.DictReader(file), key=lambda row: (row["speaker"], row["id"]))
    for side, column in ((f"{name}.ref", "word"), (name, "heard")):
        lines = [f"{row[column]} ({row['speaker']}-{number})\n" for number, row in enumerate(rows)]
        (folder / side).write_text("".join(lines))
    command = ["sctk", "sclite", "-r", f"{name}.ref", "trn", "-h", name, "trn", name, "-i", "rm", "-o", "rsum", "sgml"]
    subprocess.run(command, cwd=folder, check=True, capture_output=True)
    table = re.findall(r"\| *(\w+) *\|([ \d]+)\|([ \d]+)\|", (folder / f"{name}.raw").read_text())
    return {who.lower(): (int(counts.split()[4]), int(sizes.split()[1])) for who, sizes, counts in table}


def sc_stats(folder, first, second):
    """The segments and the Z of its matched-pairs test, on two systems that `sclite` has scored."""
    both = b"".join((folder / f"{name}.sgml").read_bytes() for name in (first, second))
    command = ["sctk", "sc_stats", "-p", "-t", "mapsswe", "-v", "-n", "stats"]
    subprocess.run(command, input=both, cwd=folder, check=True, capture_output=True)
    report = (folder / "stats.stats.mapsswe").read_text()
    return int(re.search(r"# segs: *(\d+)", report)[1]), float(re.search(r"Z Stat: *(-?[\d.]+)", report)[1])

"""The figures of a run, as JSON, a terminal summary and one HTML page."""

from phonetrack.storage import Format

RESULTS = Format("results", 1)

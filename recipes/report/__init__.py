"""The figures of a run, as JSON, a terminal summary and one HTML page."""

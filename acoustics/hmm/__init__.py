"""Word graphs, the exact search over them, and alignments."""

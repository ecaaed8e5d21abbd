"""Word graphs, the exact search over them, and the flat-start aligner."""

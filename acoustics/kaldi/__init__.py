"""Kaldi in both directions: its files, its alignments and its recognisers' output."""

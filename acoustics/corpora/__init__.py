"""Corpora as users have them, read into checked lhotse cuts."""

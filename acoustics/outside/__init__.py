"""Caches from recognisers that are not ours."""

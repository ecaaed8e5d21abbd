"""Simulated users who speak to a rule-based system through a real recogniser's outputs."""

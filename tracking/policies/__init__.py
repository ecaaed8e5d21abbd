"""Policies: from a belief to the next question, or to carrying out a command."""

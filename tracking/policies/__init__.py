"""Policies: from a belief to the next question, or to carrying out a command."""

PATIENCE = 40.0  # by default, how many turns are worth spending to avoid one wrong action
GIVING_UP = 20.0  # and how many to avoid leaving a user's command undone

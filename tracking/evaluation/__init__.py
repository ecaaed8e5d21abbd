"""Scoring trackers on fixed dialogues, and whole systems in closed loop."""

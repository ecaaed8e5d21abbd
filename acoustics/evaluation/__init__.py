"""Figures on a recogniser: word error, its intervals, and which words serve as commands."""

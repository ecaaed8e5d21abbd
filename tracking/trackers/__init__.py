"""Dialogue state trackers, all behind one interface."""

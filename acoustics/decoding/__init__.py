"""Running a trained recogniser: its networks, the word search and calibration. No torch, and no lhotse."""

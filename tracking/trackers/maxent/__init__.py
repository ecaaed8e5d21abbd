"""The maximum-entropy tracker of Lee and Eskenazi (2013)."""

"""Word confidences and posteriors in, beliefs and actions out. Knows nothing of audio."""

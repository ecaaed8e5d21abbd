"""Audio in, phone posteriors and word scores out. Knows nothing of dialogue."""

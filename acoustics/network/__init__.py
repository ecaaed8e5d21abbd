"""The network that gives monophone-state posteriors, and how it is trained."""

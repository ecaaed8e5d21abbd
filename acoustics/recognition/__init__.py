"""The recogniser as users hold it: the stored `Model`, and the calls on whole corpora."""

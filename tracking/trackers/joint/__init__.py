"""Joint, a Bayes filter over whole goals, with its models of the user and of the recogniser."""

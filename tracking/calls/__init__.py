"""Real calls from the Dialog State Tracking Challenges: their files and their scores."""

"""What every other package stands on: errors, settings, stored formats, progress, workers and resumable work."""

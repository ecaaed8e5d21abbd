"""What every other package stands on: errors, settings, stored formats, progress and workers."""

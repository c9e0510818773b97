"""The report on a cue experiment."""

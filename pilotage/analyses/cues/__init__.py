"""From a cue experiment to its tables: fits, comparison, strategy, checks and planning."""

"""The report on what was read."""

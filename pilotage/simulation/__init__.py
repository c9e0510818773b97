"""Generators of tracks and choices with a known truth."""

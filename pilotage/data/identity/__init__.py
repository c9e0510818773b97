"""Whose each journey is, at which site, and its place in the order of releases."""

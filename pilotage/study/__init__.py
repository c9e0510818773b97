"""Whole pipelines, from files to a folder of results."""

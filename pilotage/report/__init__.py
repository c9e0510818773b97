"""Figures, maps and the HTML report."""

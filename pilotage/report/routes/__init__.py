"""The report on routes, learning, waypoints and controls."""

"""The two ways of finding waypoints."""

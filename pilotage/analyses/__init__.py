"""Free functions from fits to tables."""

"""The model of the next journey."""

"""The views of many runs at once."""

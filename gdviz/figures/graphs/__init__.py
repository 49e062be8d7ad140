"""The views of a graph network."""

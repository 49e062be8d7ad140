"""The views and overlays of a regression."""

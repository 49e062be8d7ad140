"""The one painter, and its targets: the screen and files."""

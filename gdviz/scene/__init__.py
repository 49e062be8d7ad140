"""The Scene value, its file format, and how it becomes results."""

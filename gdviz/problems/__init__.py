"""What can be minimised, and the readers of its files."""

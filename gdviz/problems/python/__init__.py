"""A function from the user's own program as a problem."""

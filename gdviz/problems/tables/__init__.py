"""Reads a table as people save or type it, and chooses its columns."""

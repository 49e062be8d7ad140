"""Widgets that show the scene and propose a new one."""

"""Presets, rules, lessons, sample data and icons."""

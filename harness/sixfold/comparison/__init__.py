"""Comparing authors, with the same judges and dimensions on both sides of every difference."""

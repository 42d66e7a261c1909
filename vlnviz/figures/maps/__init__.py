"""Paths from above."""

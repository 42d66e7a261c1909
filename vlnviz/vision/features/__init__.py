"""Encoded views in files and in the cache."""

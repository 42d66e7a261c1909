"""Errors, the cache, and atomic, versioned files."""

"""Figures, tables and tours as files."""

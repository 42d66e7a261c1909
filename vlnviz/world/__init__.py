"""Graphs, view geometry and moves."""

"""Metrics, statistics and studies."""

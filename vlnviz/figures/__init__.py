"""Data in, figure out. Nothing here runs an agent."""

"""Trains the shipped demo encoder and agents, on houses that the demo itself does not score."""

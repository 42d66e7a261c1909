"""The one training loop, and the recipes of the shipped agents."""

"""The parts of the Landmarks page."""

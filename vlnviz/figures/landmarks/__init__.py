"""Sub-instructions and their sub-paths."""

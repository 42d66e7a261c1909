"""The published agents' files: where they lie, and how they load."""

"""The small stand-ins: each adds to a published architecture what makes up for its size and its data."""

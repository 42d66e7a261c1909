"""The architectures that walk the streets."""

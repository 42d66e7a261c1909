"""The architectures that walk through houses."""

"""Tokenizers and layers that several architectures share."""

"""Generated houses, written in the real on-disk formats so that no other layer knows they are a demo."""

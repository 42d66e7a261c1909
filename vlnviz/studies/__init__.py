"""Planning, running and storing many runs."""

"""What masking each word, object or view does to a run."""

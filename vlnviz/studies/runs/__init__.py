"""The parts of the store: runs on disk, judging them, and making new ones. `studies.store` is their door."""

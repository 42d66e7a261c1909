"""Figures of a diagnosis, for its report, its page, its slides and a paper."""

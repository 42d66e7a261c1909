"""The parts that studies and comparisons share, and the paper's tables."""

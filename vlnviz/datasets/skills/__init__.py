"""Skill tests: minimal pairs of instructions, generated from the graphs of a split."""

"""Pure functions of a finished path; intervals and tests."""

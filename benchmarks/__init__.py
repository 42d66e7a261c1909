"""Speed, measured: `python -m benchmarks --data DIR`."""

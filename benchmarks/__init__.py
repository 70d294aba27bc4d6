"""Benchmarks of speed, scaling and accuracy. Run them with `python -m benchmarks`; see docs/benchmarks.md."""

"""Measurements of speed and quality. Run each with ``python -m benchmarks.NAME``."""

"""Algorithms that turn histograms and rules into features. This package does no I/O.

The entry point is `features.bin_column`.
"""

"""Partitions inputs into cells, turns expressions into decision tables, and searches the tables."""

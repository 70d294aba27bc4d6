"""Compares the static analysis of a SQL script with a model."""

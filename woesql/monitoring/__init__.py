"""Measures a fitted model on new rows, and compares two models."""

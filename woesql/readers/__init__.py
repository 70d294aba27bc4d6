"""Readers that load files and data frames as typed Arrow columns."""

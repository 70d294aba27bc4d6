"""Translates a SQL script into expressions over the columns of one input row."""

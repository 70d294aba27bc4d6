"""Errors, limits, file I/O, text formatting and threads, which every other package uses."""

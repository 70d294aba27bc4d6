"""The commands of the command-line interface, grouped by task."""

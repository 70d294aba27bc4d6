"""One interface to rows in memory and rows in a database."""

"""Static analysis of row-by-row SQL. It knows nothing about models.

`frontend` translates a script into a typed expression graph over its input columns, `graph` defines and evaluates
that graph, and `decision` partitions each input into cells and searches them.
"""

"""Adapters that execute SQL on DuckDB, a DB-API connection or Spark."""

"""Finds a dbt project's warehouse and tables, from the project's own profile and manifest."""

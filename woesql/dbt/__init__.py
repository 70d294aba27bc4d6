"""Generates dbt models, macros, tests and documentation from a model."""

"""Compares generated and external SQL with the pandas reference implementation."""

"""The exception that ends an analysis without a result."""

from woesql.common.errors import InputError


class UnsupportedSqlError(InputError):
    """The SQL uses a construct that the analysis does not model, or exceeds one of its limits."""

"""The public `Model` class, with `fit` and `load`. Each method converts its arguments and calls one lower package.

The lazy imports in this package let `woesql sql` run without loading pandas or DuckDB, and keep matplotlib optional.

The examples run in `examples/`. In them, `model` is the result of `fit` and `scorecard` is the result of
`Model.scorecard`. docs/generate_api.py builds the API reference from these docstrings.
"""

from woesql.model.factory import fit, load
from woesql.model.model import Model

__all__ = ["Model", "fit", "load"]

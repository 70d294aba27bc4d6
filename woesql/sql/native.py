"""Renders the templates that are written in one engine's own SQL, such as catalog queries. They are not transpiled.

Nothing is escaped implicitly. A template uses the filters `literal` and `identifier` for text, and `sql` for a sqlglot
expression such as a table name.
"""

from functools import cache
from typing import Any

import jinja2
from sqlglot import exp

from woesql.sql.dialects import Dialect


def render_native_template(template: str, dialect: Dialect, **context: Any) -> str:
    """Render `templates/sql/engines/native/<template>.sql`."""
    return _create_environment(dialect).get_template(f"{template}.sql").render(**context).strip()


@cache
def _create_environment(dialect: Dialect) -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("woesql", "templates/sql/engines/native"),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    environment.globals.update(dialect=dialect)
    environment.filters.update(
        literal=lambda text: exp.Literal.string(text).sql(dialect.sqlglot_name),
        identifier=lambda name: exp.Identifier(this=name, quoted=True).sql(dialect.sqlglot_name),
        sql=lambda expression: expression.sql(dialect.sqlglot_name),
    )
    return environment

"""The SQL compiler, which renders Jinja templates and transpiles them to a dialect. No other package writes SQL."""

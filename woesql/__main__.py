"""Entry point for `python -m woesql`."""

from woesql.cli import main

main()

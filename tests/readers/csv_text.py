"""Builds CSV text for the reader tests."""


def format_csv(frame, **options):
    return frame.to_csv(index=False, lineterminator="\n", **options)


def map_lines(text, transform_line):
    return "".join(transform_line(line) + "\n" for line in text.splitlines())

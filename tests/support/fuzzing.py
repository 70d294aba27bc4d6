"""Mutates one entry of a valid JSON-like structure, which reaches deeper validation than random input would."""

from hypothesis import strategies as st

_KEYWORDS = ["missing", "range", "group", "numeric", "categorical", "none", "riskiest", "text", "number"]
_EDGE_CASE_STRINGS = ["", " a", "\ud800"]

_json_scalars = st.one_of(
    st.none(),
    st.booleans(),
    st.integers(),
    st.integers(-2, 9),
    st.floats(),
    st.text(max_size=4),
    st.sampled_from(_KEYWORDS + _EDGE_CASE_STRINGS),
)
json_values = st.recursive(
    _json_scalars,
    lambda children: st.lists(children, max_size=3) | st.dictionaries(st.text(max_size=3), children, max_size=2),
    max_leaves=4,
)


def _walk_entries(node):
    """Yield (container, key) for every dict entry and list item nested in `node`."""
    if isinstance(node, dict):
        keys = list(node)
    elif isinstance(node, list):
        keys = range(len(node))
    else:
        return
    for key in keys:
        yield node, key
        yield from _walk_entries(node[key])


def mutate_one_entry(data, content):
    """Replace or delete one entry of `content` in place, drawing from the Hypothesis `data`, and return `content`."""
    entries = list(_walk_entries(content))
    container, key = entries[data.draw(st.integers(0, 10**6)) % len(entries)]
    if data.draw(st.booleans()):
        container[key] = data.draw(json_values)
    else:
        del container[key]
    return content

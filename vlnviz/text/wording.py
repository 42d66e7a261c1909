"""Small pieces of the sentences that vlnviz writes."""

from collections.abc import Iterable


def listing(items: Iterable[object], last_by: str = "and") -> str:
    """Such as "a, b and c"."""
    *others, last = map(str, items)
    return f"{', '.join(others)} {last_by} {last}" if others else last

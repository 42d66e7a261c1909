"""Small pieces of the sentences that vlnviz writes."""

from collections.abc import Iterable, Sequence


def listing(items: Iterable[object], last_by: str = "and") -> str:
    """Such as "a, b and c"."""
    *others, last = map(str, items)
    return f"{', '.join(others)} {last_by} {last}" if others else last


def first_few(items: Sequence[str], most: int = 3) -> str:
    """Such as "a, b, c, …"."""
    return ", ".join([*items[:most], "…"] if len(items) > most else items)


def plural(noun: str, count: int) -> str:
    """A regular noun, as it stands after `count`."""
    return noun if count == 1 else f"{noun}s"

"""Reads the arguments of the library, each of which may be one thing, several, or a dict that names them."""

from collections.abc import Iterable, Mapping
from typing import Any


def listed(given: Any) -> list[Any]:
    """One thing or several, as a list. Of a dict, its values."""
    if isinstance(given, Mapping):
        return list(given.values())
    is_several = isinstance(given, Iterable) and not isinstance(given, str) and not callable(given)
    return list(given) if is_several else [given]

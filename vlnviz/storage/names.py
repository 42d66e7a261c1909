"""Tells apart things that would go by one name."""

from collections.abc import Container


def unused_name(name: str, taken: Container[str], form: str = "{} ({})") -> str:
    """`name`, or else it with the lowest number from 2 that makes it none of `taken`."""
    candidate, number = name, 1
    while candidate in taken:
        number += 1
        candidate = form.format(name, number)
    return candidate

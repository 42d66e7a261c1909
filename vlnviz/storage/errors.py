"""The one error that users see."""

from collections.abc import Iterable
from difflib import get_close_matches


class InputError(Exception):
    """Something that the user can mend. The message names the file, the place and the fix."""


def unknown_name(kind: str, name: str, known: Iterable[str]) -> InputError:
    """The error for a name that is not among `known`, with the nearest one suggested."""
    names = list(known)
    nearest = get_close_matches(name.lower(), names, n=1)
    hint = f" Did you mean {nearest[0]!r}?" if nearest else ""
    choices = f" Choose from: {', '.join(names)}." if 0 < len(names) <= 30 else ""
    if names and not (hint or choices):
        choices = f" Choose one of the {len(names)} at hand, such as {', '.join(names[:5])}."
    return InputError(f"Unknown {kind} {name[:80]!r}.{hint}{choices}")

"""What the environment chooses about features. A study sends its own choices to its workers."""

import os

from vlnviz.storage.errors import unknown_name

SOURCE, PRECISION = "VLNVIZ_FEATURES", "VLNVIZ_PRECISION"
PRECISIONS = ("16", "32")
_HALF_ON = ("cuda", "mps")


def _choice(variable: str, choices: tuple[str, ...]) -> str:
    chosen = (os.environ.get(variable) or "auto").lower()
    if chosen not in ("auto", *choices):
        raise unknown_name(variable, chosen, ("auto", *choices))
    return chosen


def chosen_source() -> str:
    return _choice(SOURCE, ("files", "photos"))


def chosen_precision(device: str) -> str:
    """The bits with which photos are encoded."""
    chosen = _choice(PRECISION, PRECISIONS)
    return chosen if chosen != "auto" else "16" if device in _HALF_ON else "32"


def settled_choices(device: str) -> dict[str, str]:
    """The variables under which any other device gives the features that this one does."""
    return {SOURCE: chosen_source(), PRECISION: chosen_precision(device)}

"""Messages. Streamlit reads them as Markdown, so users' text is escaped first."""

import re
from collections.abc import Iterator
from contextlib import contextmanager

import streamlit as st

from vlnviz.storage.errors import InputError

_COMMAND = re.compile(r"`([\w .=/-]+)`")


def plain(text: str) -> str:
    """Markdown that shows `text` as it is, but for `commands` in backticks."""
    parts = _COMMAND.split(" ".join(text.split()))
    # The word joiner keeps addresses and :shortcodes: from coming alive.
    escaped = (
        re.sub(r"[!-/:-@\[-`{-~]", r"\\\g<0>", re.sub(r"([:@]|(?<=www))", "\\1\u2060", part))
        for part in parts
    )
    return "".join(
        f"`{part}`" if at % 2 else safe for at, (part, safe) in enumerate(zip(parts, escaped, strict=True))
    )


@contextmanager
def shown_errors() -> Iterator[None]:
    """Shows bad input as a message in place of whatever the block would have drawn."""
    try:
        yield
    except InputError as error:
        st.error(plain(str(error)), icon=":material/error:")

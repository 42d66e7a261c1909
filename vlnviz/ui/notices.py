"""Messages. Streamlit reads them as Markdown, so users' text is escaped first."""

import re
from collections.abc import Iterator
from contextlib import contextmanager

import streamlit as st

from vlnviz.storage.errors import InputError
from vlnviz.ui.costs import Unpaid, pay_button

_COMMAND = re.compile(r"`([\w .=/:'\\-]+)`")


def plain(text: str) -> str:
    """Markdown that shows `text` as it is."""
    # The word joiner keeps addresses and :shortcodes: from coming alive.
    joined = re.sub(r"([:@]|(?<=www))", "\\1\u2060", re.sub(r"\s+", " ", text))
    return re.sub(r"[!-/:-@\[-`{-~]", r"\\\g<0>", joined)


def advice(text: str) -> str:
    """`plain` for vlnviz's own messages, whose `commands` in backticks show as code."""
    parts = _COMMAND.split(text.strip())
    return "".join(f"`{part}`" if at % 2 else plain(part) for at, part in enumerate(parts))


def toast_error(error: InputError | str) -> None:
    """For callbacks, which have no place on the page to refuse in."""
    st.toast(plain(str(error)), icon=":material/error:")


@contextmanager
def shown_errors() -> Iterator[None]:
    """Shows bad input as a message in place of whatever the block would have drawn."""
    try:
        yield
    except Unpaid as unpaid:
        with st.container(horizontal=True, vertical_alignment="center"):
            show, icon = (st.error, "error") if unpaid.has_failed else (st.info, "paid")
            show(plain(str(unpaid)), icon=f":material/{icon}:")
            pay_button(unpaid)
    except InputError as error:
        st.error(advice(str(error)), icon=":material/error:")

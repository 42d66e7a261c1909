"""The one selection that all pages share. It lives in the URL, so a link restores the view."""

from collections.abc import Mapping
from typing import Annotated, Any

import msgspec
import streamlit as st

from vlnviz.ablations.ablation import VANILLA, Ablation, MaskStyle
from vlnviz.storage.errors import InputError

_Count = Annotated[int, msgspec.Meta(ge=0, le=10**9)]
_LISTS = ("masked", "objects")
_OF_AN_EPISODE: dict[str, Any] = {"text": "", "masked": (), "objects": (), "step": 1}
_OF_AN_AGENT: dict[str, Any] = {"layer": 0, "head": 0}


class Selection(msgspec.Struct, frozen=True, omit_defaults=True):
    """Field names are URL parameters. An empty name leaves the choice to the explorer."""

    dataset: str = ""
    split: str = ""
    episode: str = ""
    agent: str = ""
    versus: str = ""  # a second agent, which then runs under the ablation
    words: str = VANILLA
    vision: str = VANILLA
    rate: float = 1.0
    seed: _Count = 0
    style: MaskStyle = "token"
    text: str = ""  # the retyped instruction
    masked: tuple[_Count, ...] = ()  # clicked words
    objects: tuple[str, ...] = ()  # clicked objects
    step: _Count = 1
    layer: _Count = 0  # from 1; 0 is the last
    head: _Count = 0  # from 1; 0 is the mean of all

    @property
    def ablation(self) -> Ablation:
        return Ablation(
            words=self.words,
            vision=self.vision,
            rate=self.rate,
            seed=self.seed,
            mask_style=self.style,
            text=self.text or None,
            masked_words=frozenset(self.masked),
            masked_objects=frozenset(self.objects),
        )

    def parameters(self) -> dict[str, str]:
        fields = msgspec.to_builtins(self)
        return {
            name: ",".join(map(str, value)) if name in _LISTS else str(value)
            for name, value in fields.items()
        }

    def changed(self, **changes: Any) -> "Selection":
        """Also drops whatever belonged to a choice that changes, unless `changes` gives it."""
        differing = {name for name, value in changes.items() if getattr(self, name) != value}
        dropped: dict[str, Any] = {}
        if "text" in differing:
            dropped |= {"masked": ()}
        if differing & {"agent", "versus"}:
            dropped |= _OF_AN_AGENT
        if differing & {"dataset", "split", "episode"}:
            dropped |= _OF_AN_EPISODE
        if differing & {"dataset", "split"}:
            dropped |= {"episode": ""}
        if "dataset" in differing:
            dropped |= {"split": ""}
        return msgspec.structs.replace(self, **(dropped | changes))


def parse_selection(parameters: Mapping[str, str]) -> tuple[Selection, list[str]]:
    """The selection in a URL, and a message for each parameter that had to be left out."""
    fields: dict[str, object] = {}
    problems = []
    for name, text in parameters.items():
        field = {name: [item for item in text.split(",") if item] if name in _LISTS else text}
        try:
            msgspec.convert(field, Selection, strict=False).ablation  # noqa: B018 (checks the value)
            fields |= field
        except (msgspec.ValidationError, InputError) as error:
            problems.append(f"The link's “{name}” was left out. {error}")
    return msgspec.convert(fields, Selection, strict=False), problems


def selection() -> Selection:
    return st.session_state["selection"]


def select(**changes: Any) -> None:
    """Changes the selection and the URL. Call it from a widget's callback, or rerun afterwards."""
    store(selection().changed(**changes))


def store(chosen: Selection) -> None:
    st.session_state["selection"] = chosen
    if st.query_params.to_dict() != chosen.parameters():
        st.query_params.from_dict(chosen.parameters())


def read_url() -> tuple[Selection, list[str]]:
    """Streamlit empties the URL on a page change, and then the session's selection goes on."""
    if "selection" in st.session_state and not st.query_params:
        return selection(), []
    if not st.query_params:
        return Selection(words="mask-direction"), []
    return parse_selection(st.query_params.to_dict())


def bound(field: str) -> dict[str, Any]:
    """The `key` and `on_change` that tie a widget to a field of the selection."""
    key = f"selection.{field}"
    st.session_state[key] = getattr(selection(), field)
    return {"key": key, "on_change": lambda: select(**{field: st.session_state[key]})}


def open_page(page: str, **changes: Any) -> None:
    """Goes to a page, such as "walkthrough", with the selection changed. Not for use in a callback."""
    select(**changes)
    st.switch_page(f"pages/{page}.py", query_params=selection().parameters())

"""The sidebar that every page shares."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import partial
from textwrap import shorten

import streamlit as st

from vlnviz.ablations.ablation import MASK_STYLES
from vlnviz.ablations.registry import (
    MOVE_SETTINGS,
    VISUAL_SETTINGS,
    WORD_SETTINGS,
    listed_words,
    load_installed,
    words_setting,
)
from vlnviz.ablations.setting import NO_BOXES, VANILLA, Setting
from vlnviz.datasets.catalogue import DATASETS
from vlnviz.datasets.dataset import Dataset
from vlnviz.navigation.devices import available_devices
from vlnviz.session.explorer import Explorer
from vlnviz.session.listing import matching_episodes
from vlnviz.session.offers import found_splits
from vlnviz.session.selection import Selection
from vlnviz.storage.errors import InputError
from vlnviz.ui.copying import copy_control
from vlnviz.ui.notices import plain, toast_error
from vlnviz.ui.saving import save_control
from vlnviz.ui.selection import bound, select, selection

_LISTED = 100
_HALF_WIDTH_LETTERS = 12
_SPLIT_HELP = "**unseen** splits lie in places that no agent was trained in. **test** may withhold its goals."
_CONTROL_HELP = "Only what a mask costs beyond its **control** is the doing of what it hides."
_STYLE_HELP = (
    "**token**: a mask is one unknown token. **literal**: the paper's text, which LSTM agents read as three."
)


def _word_list(name: str) -> Setting | None:
    """The mask of the word list that a setting masks, or is the control of."""
    words, title = listed_words(name)
    return words_setting(words, title) if words else None


def _word_box() -> None:
    def choose() -> None:
        try:
            typed = st.session_state["own_words"]
            select(words=words_setting(typed).name if typed.strip() else VANILLA)
        except InputError as error:
            toast_error(error)

    st.session_state["own_words"] = ", ".join(listed_words(selection().words)[0])
    st.text_input(
        "Your own words",
        placeholder="to mask, such as door, stairs",
        key="own_words",
        on_change=choose,
    )


def _setting_picker(title: str, field: str, settings: Mapping[str, Setting], dataset: Dataset) -> None:
    chosen = getattr(selection(), field)
    usable = [name for name, it in settings.items() if it.suits(dataset)]
    meanings = [f"- **{plain(name)}**: {plain(settings[name].meaning)}" for name in usable[1:]]
    usable = list(
        dict.fromkeys([*usable, *([mask.name, mask.control] if (mask := _word_list(chosen)) else []), chosen])
    )
    has_controls = any(settings[name].control for name in usable)
    st.selectbox(
        title,
        usable,
        format_func=lambda name: "none" if name == VANILLA else settings[name].label,
        help="\n".join([_CONTROL_HELP, *meanings] if has_controls else meanings),
        **bound(field),
    )


def _choose_episode(view: Explorer) -> None:
    """Takes an id, or words to search for."""
    if not (typed := str(st.session_state["selection.episode"] or "").strip()):
        return
    if typed in view.episodes:
        select(episode=typed)
    elif found := matching_episodes(view.showing(view.chosen.changed(search=typed, house=""))):
        select(episode=found[0].id, search=typed, house="")
    else:
        toast_error(f"{view.chosen.split} has no episode “{typed[:80]}”.")


def _episode_picker(view: Explorer) -> None:
    """It lists the neighbours alone: thousands of options would be drawn again after every click."""
    chosen = view.chosen
    ids = [episode.id for episode in matching_episodes(view)]
    at = ids.index(chosen.episode) if chosen.episode in ids else 0
    first = max(min(at - _LISTED // 4, len(ids) - _LISTED), 0)
    st.session_state["selection.episode"] = None if chosen.play else chosen.episode
    st.selectbox(
        "Episode",
        dict.fromkeys([*ids[first : first + _LISTED], chosen.episode]),
        placeholder="your own",
        help="Choose one, or type any id. Type words, such as “piano”, to list the episodes that have them.",
        accept_new_options=True,
        filter_mode="prefix",
        key="selection.episode",
        on_change=partial(_choose_episode, view),
    )
    if wanted := f"{chosen.search} {chosen.house}".strip():
        st.button(
            plain(f"{len(ids):,} with “{shorten(wanted, 24, placeholder='…')}”"),
            icon=":material/close:",
            type="tertiary",
            help="Lists all episodes again.",
            key="clear_search",
            on_click=lambda: select(search="", house=""),
        )


def _choose_dataset() -> None:
    dataset = st.session_state["selection.dataset"]
    new, old = DATASETS[dataset], DATASETS[selection().dataset]
    same_world = (new.world, bool(new.graph_twin)) == (old.world, bool(old.graph_twin))
    sides = {
        "words": WORD_SETTINGS[selection().words],
        "vision": VISUAL_SETTINGS[selection().vision],
        "moves": MOVE_SETTINGS[selection().moves],
    }
    cleared = {side: VANILLA for side, it in sides.items() if not it.suits(DATASETS[dataset])}
    select(
        dataset=dataset,
        **(cleared if same_world else cleared | {"agent": "", "versus": "", "vision": VANILLA}),
    )


def _choose_device() -> None:
    st.session_state["device"] = st.session_state["device_picker"]


def _has_long_names(dataset: Dataset, splits: Sequence[str]) -> bool:
    """Whether its splits, or its world's datasets, need the whole width. Some differ only at their ends."""
    titles = [it.title for it in DATASETS.values() if it.world == dataset.world]
    return any(len(name) > _HALF_WIDTH_LETTERS for name in [*titles, *splits])


def _finer_choices(view: Explorer) -> None:
    """Folded away. The label names those that are not as usual, so that none acts unseen."""
    chosen, usual = view.chosen, Selection()
    unusual = [
        f"{name} {value:g}" if isinstance(value, float) else f"{name} {value}"
        for name in ("rate", "seed", "style")
        if (value := getattr(chosen, name)) != getattr(usual, name)
    ]
    unusual += [chosen.moves] if chosen.moves != VANILLA else []
    with st.expander(f"More: {', '.join(unusual)}" if unusual else "More", key="more", type="compact"):
        _word_box()
        _setting_picker("Forced move", "moves", MOVE_SETTINGS, view.dataset)
        left, right = st.columns(2)
        left.number_input(
            "Rate", 0.0, 1.0, step=0.1, format="%g", help="The share that is edited.", **bound("rate")
        )
        right.number_input("Seed", 0, 10**9, help="Fixes random choices, as in a study.", **bound("seed"))
        left, right = st.columns(2)
        left.selectbox("Mask style", MASK_STYLES, help=_STYLE_HELP, **bound("style"))
        st.session_state["device_picker"] = view.runner.device.type
        right.selectbox(
            "Device",
            available_devices(),
            help="Where agents run.",
            key="device_picker",
            on_change=_choose_device,
        )


def sidebar(view: Explorer, page: str) -> None:
    splits, chosen = found_splits(view.folder), view.chosen
    load_installed()
    with st.sidebar:
        is_stacked = _has_long_names(view.dataset, splits[chosen.dataset])
        left, right = (st.container(), st.container()) if is_stacked else st.columns(2)
        left.selectbox(
            "Dataset",
            list(splits),
            format_func=lambda name: DATASETS[name].title_in(view.folder),
            help="Those in the data folder. The Data page says how to get others.",
            key=bound("dataset")["key"],
            on_change=_choose_dataset,
        )
        right.selectbox("Split", splits[chosen.dataset], help=_SPLIT_HELP, **bound("split"))
        _episode_picker(view)
        st.selectbox(
            "Agent", view.agent_names, help="The Data page says what the others need.", **bound("agent")
        )
        if chosen.versus:
            st.button(
                plain(f"Compared with {chosen.versus}"),
                icon=":material/close:",
                type="tertiary",
                help="Clears the second agent.",
                key="clear_versus",
                on_click=lambda: select(versus=""),
            )
        _setting_picker("Word ablation", "words", WORD_SETTINGS, view.dataset)
        _setting_picker("Visual ablation", "vision", VISUAL_SETTINGS, view.dataset)
        if not view.dataset.world_traits.has_boxes:
            st.caption(f"Object masks are off: {NO_BOXES}.")
        _finer_choices(view)
        with st.container(key="top_row", horizontal=True, gap="small"):
            save_control(view, page)
            copy_control(view, page)


def stand_in_notes(view: Explorer) -> None:
    """Names what stands in for the real thing in the runs on screen."""
    with suppress(InputError):  # an agent that cannot be loaded: the page says so where it runs it
        if notes := view.stand_ins():
            st.sidebar.caption(plain(" ".join(notes)))

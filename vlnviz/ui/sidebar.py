"""The sidebar that every page shares."""

import streamlit as st

from vlnviz.ablations.ablation import MASK_STYLES, VANILLA, VISUAL_SETTINGS, WORD_SETTINGS
from vlnviz.ablations.outdoors import why_inapplicable
from vlnviz.datasets.catalogue import DATASETS
from vlnviz.navigation.devices import available_devices
from vlnviz.session.explorer import Explorer
from vlnviz.session.offers import found_splits
from vlnviz.ui.notices import plain
from vlnviz.ui.selection import bound, select, selection

_SPLIT_HELP = "**unseen** splits lie in places that no agent was trained in. **test** may withhold its goals."
_WORDS_HELP = (
    "**mask** hides a class of words and **replace** swaps them for others. **control** hides as many words "
    "at random: only what a mask costs beyond its control is the class's doing."
)
_VISION_HELP = (
    "**visible**: every object. **foreground**: those within 3 m. **mentioned**: those that the instruction "
    "names. **control** masks as many at random. **flip** mirrors the panorama; moves keep their angles."
)
_STYLE_HELP = (
    "**token**: a mask is one unknown token. **literal**: the paper's text, which LSTM agents read as three."
)


def _setting_name(setting: str) -> str:
    return "none" if setting == VANILLA else setting


def _choose_dataset() -> None:
    dataset = st.session_state["selection.dataset"]
    same_world = DATASETS[dataset].world == DATASETS[selection().dataset].world
    select(dataset=dataset, **({} if same_world else {"agent": "", "versus": "", "vision": VANILLA}))


def _choose_device() -> None:
    st.session_state["device"] = st.session_state["device_picker"]


def sidebar(view: Explorer) -> None:
    splits, chosen = found_splits(view.folder), view.chosen
    with st.sidebar:
        # Touchdown's two names differ only at their ends, so they need the whole width.
        left, right = (st.container(), st.container()) if view.dataset.world == "street" else st.columns(2)
        left.selectbox(
            "Dataset",
            list(splits),
            format_func=lambda name: "Demo" if view.folder.stand_in else DATASETS[name].title,
            help="Those in the data folder. The Data page says how to get others.",
            key=bound("dataset")["key"],
            on_change=_choose_dataset,
        )
        right.selectbox("Split", splits[chosen.dataset], help=_SPLIT_HELP, **bound("split"))
        st.selectbox(
            "Episode",
            list(view.episodes),
            help="Search their texts on the Episodes page.",
            **bound("episode"),
        )
        st.selectbox(
            "Agent", view.agent_names, help="The Data page says what the others need.", **bound("agent")
        )
        st.selectbox(
            "Word ablation",
            list(WORD_SETTINGS),
            format_func=_setting_name,
            help=_WORDS_HELP,
            **bound("words"),
        )
        reasons = {setting: why_inapplicable(setting, view.dataset.world) for setting in VISUAL_SETTINGS}
        st.selectbox(
            "Visual ablation",
            [setting for setting, reason in reasons.items() if not reason or setting == chosen.vision],
            format_func=_setting_name,
            help=_VISION_HELP,
            **bound("vision"),
        )
        if reason := max(reasons.values()):
            st.caption(f"Object masks are off: {reason}.")
        left, right = st.columns(2)
        left.number_input(
            "Rate", 0.0, 1.0, step=0.1, format="%g", help="The share that is edited.", **bound("rate")
        )
        right.number_input("Seed", 0, 10**9, help="Fixes random choices, as in a study.", **bound("seed"))
        left, right = st.columns(2)
        left.selectbox("Mask style", MASK_STYLES, help=_STYLE_HELP, **bound("style"))
        st.session_state["device_picker"] = view.lab.device.type
        right.selectbox(
            "Device",
            available_devices(),
            help="Where agents run.",
            key="device_picker",
            on_change=_choose_device,
        )


def stand_in_notes(view: Explorer) -> None:
    """Names what stands in for the real thing in the runs on screen."""
    if notes := view.stand_ins():
        st.sidebar.caption(plain(" ".join(notes)))

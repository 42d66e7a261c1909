"""What the two annotation tools share: walking the path, and pointing at a word."""

import math
from dataclasses import dataclass
from functools import partial

import streamlit as st

from vlnviz.ablations.ablation import Ablation
from vlnviz.datasets.division import Division
from vlnviz.figures import colours
from vlnviz.figures.episode.panorama import draw_panorama
from vlnviz.figures.episode.panorama_frame import Frame
from vlnviz.figures.episode.scenery import panorama_at
from vlnviz.figures.landmarks.pairs import draw_pairs_map, draw_pairs_text
from vlnviz.figures.maps.paths import Track
from vlnviz.figures.svg import element, haloed
from vlnviz.session.pairs import Pairs
from vlnviz.text.words import word_spans
from vlnviz.ui import controls
from vlnviz.ui.browser import answer_clicks
from vlnviz.ui.picture import picture
from vlnviz.ui.selection import select, selection

_PANORAMA_WIDTH = 660


@dataclass(frozen=True)
class Cursor:
    """Where the user would end a pair."""

    word: int
    text_end: int
    position: int


def point_at(division: Division, word: int, position: int | None = None) -> None:
    st.session_state["cursor"] = (division.episode.scan, division.episode.id, word)
    if position is not None:
        select(step=position + 1)


def last_word(division: Division, pair: int) -> int:
    return sum(start < division.text_ends[pair] for start, _ in word_spans(division.episode.instruction)) - 1


def _point_at_click(division: Division, click: str) -> None:
    """The punctuation after a word goes with it."""
    text, word = division.episode.instruction, int(click)
    for start, _ in word_spans(text)[word + 1 :]:
        if text[start] not in ".,;:!?)":
            break
        word += 1
    point_at(division, word)


def is_pointing(division: Division) -> bool:
    return bool(st.session_state.get("cursor", ())[:2] == (division.episode.scan, division.episode.id))


def current_cursor(division: Division) -> Cursor:
    """With every step and click so far, which in a callback may be more than the last run drew."""
    answer_clicks()
    text, path = division.episode.instruction, division.episode.path
    starts = [start for start, _ in word_spans(text)]
    word = min(st.session_state["cursor"][2], len(starts) - 1) if is_pointing(division) else 0
    position = min(max(selection().step, 1), len(path)) - 1
    return Cursor(word, [*starts, len(text)][word + 1], position)


def cursor_controls(division: Division) -> Cursor:
    cursor = current_cursor(division)
    with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
        st.markdown("Walk", width="content")
        controls.step_control(len(division.episode.path))
        st.markdown("&emsp;Last word", width="content")
        st.session_state["last_word"] = cursor.word + 1
        st.number_input(
            "Last word",
            1,
            len(word_spans(division.episode.instruction)),
            key="last_word",
            on_change=lambda: point_at(division, st.session_state["last_word"] - 1),
            label_visibility="collapsed",
            width=130,
        )
    return cursor


def scene(pairs: Pairs, division: Division, cursor: Cursor, open_end: bool = False) -> None:
    """The panorama and the map where the user stands, and the text."""
    path, house = division.episode.path, pairs.view.folder.house(division.episode.scan)
    here, heading = path[cursor.position], division.heading_at(house, cursor.position)
    panorama_column, map_column = st.columns([_PANORAMA_WIDTH, 340])
    with panorama_column:
        panorama = panorama_at(pairs.view.subject, here, heading, Ablation())
        figure = draw_panorama(panorama, _PANORAMA_WIDTH, most_labels=0 if panorama.photo is not None else 16)
        if cursor.position + 1 < len(path):
            frame = Frame(_PANORAMA_WIDTH, heading)
            x = min(max(frame.x(division.heading_at(house, cursor.position + 1)), 16), _PANORAMA_WIDTH - 16)
            y = frame.y(-math.pi / 8)
            figure.append(
                element("circle", cx=x, cy=y, r=7, fill=colours.ORIGINAL, stroke="white", stroke_width=2)
            )
            figure.append(haloed(x, y + 17, "next", "middle", font_weight="700"))
        picture(figure, "standing")
    with map_column:
        walked = Track("you", path[: cursor.position + 1], colours.ORIGINAL, (here, heading))
        picture(draw_pairs_map(house, division, [walked], 340, 236, open_end=open_end), "walked")
    words = draw_pairs_text(division, cursor.word, open_end)
    picture(words, "pair_words", partial(_point_at_click, division), tallest="max(26vh, 100vh - 34rem)")

"""Slides that step in the browser alone: the presenter's screen, and the HTML file that works offline."""

from collections.abc import Sequence
from functools import cache
from html import escape
from pathlib import Path
from typing import NamedTuple
from xml.etree.ElementTree import Element

from vlnviz.figures.svg import element, markup

_STEPPING = {"ArrowLeft": "←", "ArrowRight": "→"}
_JUMPING = {"b": "stop before (B)", "n": "next stop (N)"}
_SHOWING = {"p": "play (P)", "d": "dark (D)", "f": "full screen (F)"}


class Stop(NamedTuple):
    """The slides of one view."""

    slides: Sequence[Element]
    first: int = 0  # the one that it opens on


@cache
def export_asset(name: str) -> str:
    return (Path(__file__).parent / "assets" / name).read_text(encoding="utf-8")


def player_markup(stops: Sequence[Stop], can_leave: bool = False, left_out: int = 0) -> str:
    articles = [
        element("article", *(element("section", slide) for slide in stop.slides), data_first=stop.first)
        for stop in stops
    ]
    keys = _STEPPING | (_JUMPING if len(stops) > 1 else {}) | _SHOWING
    if can_leave:
        keys["Escape"] = "leave (Esc)"
    controls = [element("span", text=f"{left_out} left out: leave to see why")] if left_out else []
    controls += [element("button", text=name, data_key=key) for key, name in keys.items()]
    return markup(element("main", *articles, element("nav", *controls, element("output")), class_="player"))


def player_page(stops: Sequence[Stop], made_by: str) -> bytes:
    return (
        '<!doctype html><html lang="en"><meta charset="utf-8"><title>vlnviz</title>'
        f'<meta name="description" content="{escape(made_by)}"><style>{export_asset("player.css")}</style>'
        f"{player_markup(stops)}"
        f"<script>{export_asset('player.js')}\n"
        'play(document.querySelector(".player"), () => {});</script></html>'
    ).encode()

"""Slides that step in the browser alone: the presenter's screen, and the HTML file that works offline."""

from collections.abc import Sequence
from functools import cache
from html import escape
from pathlib import Path
from xml.etree.ElementTree import Element

from vlnviz.figures.svg import element, markup

_BUTTONS = {"ArrowLeft": "←", "ArrowRight": "→", "p": "play (P)", "d": "dark (D)", "f": "full screen (F)"}


@cache
def player_asset(suffix: str) -> str:
    return (Path(__file__).parent / "assets" / f"player.{suffix}").read_text(encoding="utf-8")


def player_markup(stops: Sequence[Sequence[Element]], can_leave: bool = False) -> str:
    """Each stop is the slides of one episode."""
    slides = [
        element("section", slide, data_place=f"stop {number} of {len(stops)}" * (len(stops) > 1))
        for number, stop in enumerate(stops, start=1)
        for slide in stop
    ]
    keys = _BUTTONS | ({"Escape": "leave (Esc)"} if can_leave else {})
    buttons = [element("button", text=name, data_key=key) for key, name in keys.items()]
    return markup(element("main", *slides, element("nav", element("output"), *buttons), class_="player"))


def player_page(stops: Sequence[Sequence[Element]], view: str) -> bytes:
    return (
        '<!doctype html><html lang="en"><meta charset="utf-8"><title>vlnviz</title>'
        f'<meta name="description" content="{escape(view)}"><style>{player_asset("css")}</style>'
        f"{player_markup(stops)}"
        f'<script>{player_asset("js")}\nplay(document.querySelector(".player"), () => {{}});</script></html>'
    ).encode()

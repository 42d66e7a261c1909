"""Shows the figures of `vlnviz.figures`, with their tips and clicks."""

from collections.abc import Callable
from xml.etree.ElementTree import Element

from vlnviz.figures.svg import markup
from vlnviz.ui.browser import component, listen
from vlnviz.ui.forced_moves import force, release
from vlnviz.ui.selection import select, selection


def edit_selection(click: str) -> None:
    kind, _, target = click.partition(":")
    if kind == "word":
        select(masked=tuple(sorted({*selection().masked} ^ {int(target)})))
    elif kind == "object":
        select(objects=tuple(sorted({*selection().objects} ^ {target})))
    elif kind == "step":
        select(step=int(target) + 1)
    elif kind == "force":
        force(target)
    elif kind == "release":
        release(target)


def picture(
    figure: Element, key: str, on_click: Callable[[str], None] = edit_selection, tallest: str = ""
) -> None:
    """By default a click masks a word or object, or goes to a step. With a `tabindex`, Enter clicks too.

    Past `tallest` (CSS) it scrolls, to the element with `data-follow` if there is one.
    """
    listen(key, on_click)
    data = {"key": key, "markup": markup(figure), "tallest": tallest}
    component("picture", "figures", css="figures")(key=key, data=data)

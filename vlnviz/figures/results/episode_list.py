"""The episodes behind a number."""

from collections.abc import Mapping
from xml.etree.ElementTree import Element

from vlnviz.figures.svg import element

_STYLE = """
.list { display: grid; grid-template-columns: max-content max-content minmax(0, 1fr); column-gap: .6rem; }
.line { display: grid; grid-column: 1 / -1; grid-template-columns: subgrid; padding: .15rem .3rem;
  font-size: .87rem; white-space: nowrap; font-variant-numeric: tabular-nums; }
.line:nth-child(even) { background: #8881; }
.line[data-click]:hover { background: #8884; }
b { font-weight: 600; }
i { overflow: hidden; text-overflow: ellipsis; font-style: normal; opacity: .8; }
"""


def draw_episode_list(
    remarks: Mapping[str, str], instructions: Mapping[str, str], clickable: bool
) -> Element:
    """A line for each episode that has a remark. Its click is the episode's id."""
    lines = (
        element(
            "div",
            element("b", text=episode),
            element("span", text=remark),
            element("i", text=instructions.get(episode, "")[:200]),
            class_="line",
            **{"click": episode, "tabindex": "0"} if clickable else {},
        )
        for episode, remark in remarks.items()
    )
    return element("div", element("style", text=_STYLE), element("div", *lines, class_="list"))

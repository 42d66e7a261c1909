"""A viewpoint's objects as chips to click."""

from collections.abc import Collection, Mapping, Sequence
from xml.etree.ElementTree import Element

from vlnviz.datasets.scenes import Scene
from vlnviz.figures import colours
from vlnviz.figures.svg import element


def draw_object_list(scene: Scene, hidden: Collection[str], mentions: Mapping[str, Sequence[str]]) -> Element:
    """HTML, with the objects that the instruction names first. A chip's click is "object:<id>"."""
    chips = []
    for thing in sorted(scene.objects, key=lambda thing: (not mentions[thing.id], thing.name)):
        words, masked = mentions[thing.id], thing.id in hidden
        colour = colours.ABLATED if masked else colours.WORD_CLASS["object"] if words else colours.NEUTRAL
        style = f"border:1px solid {colour};background:{colour}1a;border-radius:1em;padding:0 .55em"
        style += ";text-decoration:line-through" * masked + ";font-style:italic" * (
            thing.source == "detected"
        )
        other_words = [f"“{word}”" for word in words if word != thing.name]
        chips.append(
            element(
                "span",
                text=" ".join([thing.name, *other_words]),
                style=style,
                tip=f"in views {', '.join(map(str, sorted({box.view for box in thing.boxes})))}",
                click=f"object:{thing.id}",
            )
        )
    return element("div", *chips, style="display:flex;flex-wrap:wrap;gap:.3em;font-size:.9rem")

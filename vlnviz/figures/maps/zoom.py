"""A map to pan and zoom, which names each viewpoint on hover."""

from collections.abc import Iterable, Sequence
from html import escape
from typing import Any

from plotly import graph_objects as go

from vlnviz.figures import colours
from vlnviz.figures.episode.forced import FORCED, OWN_CHOICE
from vlnviz.figures.maps.ground import Ground
from vlnviz.figures.maps.paths import Track
from vlnviz.navigation.trace import Step

_FORCED = {"symbol": "square", "size": 9, "line": {"color": "white", "width": 1}}  # also on a dark page
_OWN = {"symbol": "square-open", "size": 13}


def _leg(step: Step, index: int) -> list[str]:
    """The viewpoints of a move. The stop has the agent's own alone."""
    walked = step.jump if index == step.choice else ()
    return [step.viewpoint, *(walked or [step.actions[index].viewpoint or step.viewpoint])]


def draw_zoom_map(ground: Ground, reference: Sequence[str], tracks: Sequence[Track]) -> go.Figure:
    def scatter(
        strokes: Iterable[Sequence[str]], name: str, colour: str, width: float, **style: Any
    ) -> go.Scatter:
        viewpoints = [at for stroke in strokes for at in (*stroke, None)]
        x, y = zip(*(ground.positions[at] if at else (None, None) for at in viewpoints), strict=True)
        names = [at and escape(at) for at in viewpoints]  # Plotly reads labels as HTML
        look = {"mode": "lines+markers", "line": {"color": colour, "width": width}} | style
        return go.Scatter(x=x, y=y, text=names, hoverinfo="text", name=escape(name), **look)

    edges: Sequence[Sequence[str]] = ground.edges or [reference]
    layers = [
        scatter(edges, "graph", colours.NEUTRAL, 0.6, opacity=0.5, marker_size=4, showlegend=False),
    ]
    if len(reference) > 1:
        layers.append(scatter([reference], "true path", colours.TRUE_PATH, 10, opacity=0.55))
    for at, track in enumerate(tracks):
        layers.append(scatter([track.path], track.name, track.colour, 2 if at else 4))
    for track in tracks:
        steps = track.forced.values()
        own = [
            _leg(it, it.preferred) for it in steps if it.preferred is not None and it.preferred != it.choice
        ]
        if own:
            layers.append(scatter(own, OWN_CHOICE, track.colour, 3, line_dash="dot", marker=_OWN))
        if steps:
            legs = [_leg(it, it.choice) for it in steps]
            layers.append(scatter(legs, f"{FORCED} move", "black", 4, marker=_FORCED))
    return go.Figure(layers).update_layout(
        dragmode="pan",
        height=330,
        margin={"l": 0, "r": 0, "t": 0, "b": 0},
        legend={"orientation": "h", "y": 1, "yanchor": "bottom"},
        xaxis={"ticksuffix": " m", "showgrid": False, "zeroline": False},
        yaxis={"ticksuffix": " m", "showgrid": False, "zeroline": False, "scaleanchor": "x"},
    )

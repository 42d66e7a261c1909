"""What can be exported of a view of an episode. The pages and `vlnviz export` share this, so no Streamlit."""

from collections.abc import Callable, Sequence
from functools import partial
from xml.etree.ElementTree import Element

from vlnviz.ablations.words import split_words
from vlnviz.evaluation.explorer import Explorer, complete
from vlnviz.evaluation.saved_views import SavedView
from vlnviz.figures import colours
from vlnviz.figures.composed import draw_episode, draw_panoramas, draw_slide
from vlnviz.figures.decisions import draw_probabilities
from vlnviz.figures.export import SIZES, STILL_FORMATS, export_animation, export_figure
from vlnviz.figures.heatmap import Heat, draw_heatmaps
from vlnviz.figures.layout import abreast, fitted, stacked
from vlnviz.figures.pairs import draw_pairs_map, picture_badge
from vlnviz.figures.player import player_page
from vlnviz.figures.runs import draw_attention, run_tracks
from vlnviz.figures.scenery import floors_map
from vlnviz.figures.svg import canvas
from vlnviz.figures.typeset import draw_paragraph
from vlnviz.navigation.attribution import word_effects
from vlnviz.navigation.lab import Lab
from vlnviz.navigation.selection import parse_link
from vlnviz.navigation.trace import Trace
from vlnviz.storage.errors import InputError
from vlnviz.ui.landmarks.sources import Pairs

MOVING_FORMATS = ("gif", "html")


def shown_runs(view: Explorer) -> Sequence[Trace]:
    return view.runs()[: 1 + view.is_comparison]


def _step(view: Explorer) -> int:
    return min(max(view.chosen.step, 1), max(len(run.steps) for run in shown_runs(view))) - 1


def _map(view: Explorer, width: float) -> Element:
    return floors_map(view.folder, view.episode, run_tracks(view, shown_runs(view)), width)


def _heatmap(view: Explorer, width: float) -> Element:
    if not (heatmaps := draw_attention(view, shown_runs(view), None, width)):
        raise InputError(f"{view.chosen.agent} has no attention on words. Choose another figure or agent.")
    return fitted(stacked(heatmaps), width)


def _probabilities(view: Explorer, width: float) -> Element:
    runs = shown_runs(view)
    column = (width - 14 * (len(runs) - 1)) / len(runs)
    bars = [
        draw_probabilities([run.step_at(_step(view))], column, colours.RUNS[side:])
        for side, run in enumerate(runs)
    ]
    return abreast(
        [stacked([draw_paragraph(name, column), it]) for name, it in zip(view.run_names, bars, strict=False)]
    )


def _causes(view: Explorer, width: float) -> Element:
    if not view.is_live(view.chosen.agent):
        raise InputError(f"{view.chosen.agent} was run outside vlnviz, so its words cannot be masked here.")
    trace = view.runs()[0]
    effects = Heat(word_effects(view.lab, view.agent, trace), colours.ABLATED, "less likely")
    parts = draw_attention(view, [trace], None, width, 170)
    parts = [draw_paragraph("Attention on each word", width), *parts] if parts else []
    parts += [
        draw_paragraph("Fall in the chosen action's probability with the word masked (grey: a rise)", width),
        draw_heatmaps(split_words(trace.text.source), [effects], None, width, 170),
    ]
    return fitted(stacked(parts), width)


def _landmarks(view: Explorer, width: float) -> Element:
    pairs = Pairs(view)
    if view.dataset.world != "indoor" or pairs.current is None:
        raise InputError(pairs.why_absent())
    house, tracks = view.folder.house(view.episode.scan), run_tracks(view, shown_runs(view))
    listed = [
        abreast([canvas(16, 16, "", picture_badge(pair, 8, 8)), draw_paragraph(text, width - 22)], 6)
        for pair, text in enumerate(pairs.current.sub_instructions)
    ]
    return stacked([draw_pairs_map(house, pairs.current, tracks, width, min(width * 0.7, 360)), *listed], 3)


FIGURES: dict[str, Callable[[Explorer, float], Element]] = {
    "episode": lambda view, width: draw_episode(view, shown_runs(view), _step(view), width),
    "map": _map,
    "panorama": lambda view, width: draw_panoramas(view, shown_runs(view), _step(view), width),
    "heatmap": _heatmap,
    "probabilities": _probabilities,
    "causes": _causes,
    "landmarks": _landmarks,
}


def export_notes(view: Explorer, marks_words: bool = True) -> list[str]:
    notes = [*view.stand_ins(), *[f"Object words by {view.lab.tagger.label}."] * marks_words]
    return list(dict.fromkeys(notes))


def slides(view: Explorer, title: str = "") -> list[Element]:
    runs, notes = shown_runs(view), export_notes(view)
    return [
        draw_slide(view, runs, index, notes, title) for index in range(max(len(run.steps) for run in runs))
    ]


def open_link(lab: Lab, link: str, own_agents: tuple[str, ...] = ()) -> Explorer:
    """The view in a link. Unlike the explorer, this shows nothing in place of what is missing."""
    view, problems = complete(lab, parse_link(link), own_agents)
    if problems:
        raise InputError(problems[0])
    return view


def tour_stop(saved: SavedView, lab: Lab, own_agents: tuple[str, ...] = ()) -> list[Element]:
    try:
        return slides(open_link(lab, saved.link, own_agents), saved.name)
    except InputError as error:
        raise InputError(f"The view “{saved.name}” cannot be shown. {error}") from error


def export_view(view: Explorer, figure: str, form: str, size: str) -> bytes:
    """Moving formats hold every step, whatever the figure and size."""
    made_by = f"vlnviz export {figure} --view '{view.chosen.query}'"
    if form in STILL_FORMATS:
        notes = export_notes(view, marks_words=figure in ("episode", "panorama"))
        return export_figure(partial(FIGURES[figure], view), form, SIZES[size], notes, made_by)
    return export_animation(slides(view), made_by) if form == "gif" else player_page([slides(view)], made_by)

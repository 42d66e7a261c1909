"""A figure of an episode as a file, with its caption and notes."""

from functools import partial

from vlnviz.export.captions import caption, cut_notes
from vlnviz.export.episode_runs import EpisodeRuns, LiveAgent, with_tagger_note
from vlnviz.export.figures import FIGURES, AgentFigure, TraceFigure, draw_figure
from vlnviz.export.files import SIZES, STILL_FORMATS, export_animation, export_figure
from vlnviz.export.player import Stop, player_page
from vlnviz.export.slides import episode_slides
from vlnviz.figures.episode.attention import attention_note

MOVING_FORMATS = ("gif", "html")


def formats_of(figure: str) -> tuple[str, ...]:
    return STILL_FORMATS + MOVING_FORMATS if figure == "episode" else STILL_FORMATS


def _notes(shown: EpisodeRuns, figure: TraceFigure | AgentFigure) -> list[str]:
    if isinstance(figure, AgentFigure):
        return list(shown.stand_ins)
    heads = [note] if (note := attention_note(shown.subject, shown.traces, *figure.shades)) else []
    if figure.marks_words:
        return heads + with_tagger_note(shown.stand_ins, shown.subject.tagger)
    return heads + list(shown.stand_ins)


def _export_steps(shown: EpisodeRuns, form: str, made_by: str) -> bytes:
    subject = shown.subject
    notes = with_tagger_note(shown.stand_ins, subject.tagger)
    slides = episode_slides(shown, [caption(subject, shown.runs), *notes])
    return export_animation(slides, made_by) if form == "gif" else player_page([Stop(slides)], made_by)


def export_episode(
    shown: EpisodeRuns, name: str, form: str, size: str, made_by: str, live: LiveAgent | None = None
) -> bytes:
    """The file of one of `FIGURES`. A moving format holds every step, whatever the figure and size."""
    if form in MOVING_FORMATS:
        return _export_steps(shown, form, made_by)
    figure = FIGURES[name]
    runs = figure.runs(shown, live) if isinstance(figure, AgentFigure) else shown.runs
    drawing = partial(draw_figure, name, shown, live)
    notes = [*cut_notes([run.trace for run in runs]), *_notes(shown, figure)]
    return export_figure(drawing, form, SIZES[size], notes, made_by, caption(shown.subject, runs))

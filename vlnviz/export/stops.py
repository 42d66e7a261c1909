"""Which page gives which slides. The views of a page that is listed here can be saved and presented."""

from collections.abc import Callable, Sequence
from typing import NamedTuple
from xml.etree.ElementTree import Element

from vlnviz.ablations.ablation import Ablation
from vlnviz.attribution.smallest_edit import smallest_edit
from vlnviz.export.captions import cut_notes
from vlnviz.export.comparisons import export_choice
from vlnviz.export.diagnosis_slides import diagnosis_slides
from vlnviz.export.episode_runs import with_tagger_note
from vlnviz.export.figures import CAUSAL_FIGURES, FIGURES, draw_figure
from vlnviz.export.from_explorer import episode_runs, live_agent
from vlnviz.export.player import Stop
from vlnviz.export.slides import episode_slides, key_steps, story
from vlnviz.export.stored import stored_table
from vlnviz.export.tables import export_landmarks, table_slide
from vlnviz.figures.episode.runs import run_tracks
from vlnviz.figures.episode.scenery import floors_map
from vlnviz.figures.episode.slide import draw_before_and_after, draw_words
from vlnviz.figures.landmarks.diagnosis import draw_pair_list, draw_turn_map, draw_whole_map
from vlnviz.figures.landmarks.pairs import draw_pairs_map
from vlnviz.figures.layout import abreast, size_of, stacked
from vlnviz.figures.slide import HEIGHT, WIDTH, draw_slide
from vlnviz.figures.typeset import draw_class_key, draw_paragraph
from vlnviz.landmarks.diagnosis import diagnose, stories
from vlnviz.navigation.trace import Trace
from vlnviz.session.compare_choice import CompareChoice, strict_choice
from vlnviz.session.diagnosis_choice import DiagnosisChoice
from vlnviz.session.explorer import Explorer
from vlnviz.session.landmark_table import landmark_table
from vlnviz.session.pairs import Pairs
from vlnviz.session.selection import Selection
from vlnviz.session.table_choice import TableChoice, mark
from vlnviz.storage.errors import InputError
from vlnviz.studies.tables.table import ResultTable
from vlnviz.text.words import is_long

_NARROW = 590  # drawn at this width and enlarged, a figure's type can be read from the back of a room
_ABREAST = 790  # for two maps that are too tall to lie one under the other
_LIST_WIDTHS = (210, 300, 400, 520)  # of sub-instructions


def _notes(view: Explorer) -> list[str]:
    return with_tagger_note(view.stand_ins(), view.runner.tagger)


def _still(view: Explorer, title: str, sentence: str, body: Element, runs: Sequence[Trace] = ()) -> Stop:
    return Stop([draw_slide(title, sentence, body, [*_notes(view), *cut_notes(runs)])])


def _steps(view: Explorer, title: str) -> Stop:
    shown, notes = episode_runs(view), _notes(view)
    steps = key_steps(shown.traces, shown.index)
    if len(steps) < shown.step_count:
        notes.insert(0, f"These slides show {len(steps)} of the {shown.step_count} steps.")
    return Stop(episode_slides(shown, notes, title, steps), steps.index(shown.index))


def _walkthrough(view: Explorer, title: str) -> Stop:
    chosen = view.chosen
    if chosen.cause in CAUSAL_FIGURES:
        name = CAUSAL_FIGURES[chosen.cause]
        where = "this episode" if view.episode.is_own else f"episode {view.episode.id}"
        sentence = f"{FIGURES[name].title}: what {chosen.agent} depends on in {where}."
        shown = episode_runs(view)
        width = _ABREAST if chosen.cause == "words" and is_long(shown.first.trace.text.source) else _NARROW
        body = draw_figure(name, shown, live_agent(view), width)
        return _still(view, title, sentence, body, shown.traces[:1])
    if chosen.cause == "edit":
        if not (found := smallest_edit(view.runner, view.agent, view.runs()[0])):
            raise InputError("No masking of words that was tried makes the agent end anywhere else.")
        masked = tuple(sorted(found.ablation.masked_words))
        unedited = chosen.under(Ablation(seed=chosen.seed))
        view = view.showing(unedited.changed(masked=masked, versus=""))
    return _steps(view, title)


def _episodes(view: Explorer, title: str) -> Stop:
    shown = episode_runs(view)
    subject = shown.subject
    words = draw_words(subject, shown.last.trace, 1, None, 340, HEIGHT - 30)
    paths = floors_map(subject.folder, subject.episode, run_tracks(subject, shown.traces), 570, HEIGHT)
    body = abreast([stacked([words, draw_class_key(340, 12)]), paths])
    return _still(view, title, story(shown), body, shown.traces)


def _panorama(view: Explorer, title: str) -> Stop:
    shown = episode_runs(view)
    traces = (shown.first.trace, shown.last.trace)
    body = draw_before_and_after(shown.subject, traces, shown.index_in_first, not view.chosen.outlined)
    return _still(view, title, story(shown), body, shown.traces)


def _table(table: ResultTable, title: str, notes: Sequence[str]) -> Stop:
    return Stop([draw_slide(title, table.title, table_slide(table, WIDTH, HEIGHT), notes)])


def _settled_table(view: Explorer) -> Selection:
    """Spells out what the selection leaves open, as Results chooses it."""
    chosen, choice = view.chosen, TableChoice.of(view.store, view.chosen, view.data)
    measured = chosen.measured or (mark(choice.data) if choice.splits else "")
    return chosen.changed(table=chosen.table or choice.layout.name, measured=measured)


def _settled_sides(view: Explorer) -> Selection:
    return view.chosen.changed(**CompareChoice(view).spelt_out())


def _results(view: Explorer, title: str) -> Stop:
    table = stored_table(view.store, _settled_table(view))
    return _table(table, title, table.caveats)


def _compare(view: Explorer, title: str) -> Stop:
    found = (choice := strict_choice(view)).comparison()
    plot = export_choice(choice, "comparison").plot
    assert plot
    return Stop([draw_slide(title, found.verdict, plot(WIDTH), found.caveats)])


def _landmarks(view: Explorer, title: str) -> Stop:
    pairs = Pairs(view)
    if view.chosen.tool == "all" and pairs.everything:
        table = landmark_table(pairs)
        return _table(export_landmarks(table), title, table.notes)
    if (division := pairs.current) is None:
        raise InputError(pairs.why_absent())
    lists = [draw_pair_list(division, width) for width in _LIST_WIDTHS]
    listed = next((it for it in lists if size_of(it)[1] <= HEIGHT), lists[-1])
    if view.chosen.tool != "lost":
        paths = draw_pairs_map(view.folder.house(view.episode.scan), division, [], 480, 330)
        return _still(view, title, f"{pairs.credit()}, episode {view.episode.id}.", abreast([listed, paths]))
    runs = diagnose(view.runner, view.agent, view.episode, division, view.chosen.ablation)
    maps = [
        stacked([draw_paragraph(name, 250, bold=True), draw(view.folder, division, runs, 250, 320)], 2)
        for name, draw in (("Whole instruction", draw_whole_map), ("In turn (a cross: lost)", draw_turn_map))
    ]
    sentence = " ".join(stories(view.folder, view.chosen.agent, division, runs))
    return _still(view, title, sentence, abreast([listed, *maps]), [run.whole for run in runs])


def _of_an_episode(chosen: Selection) -> str:
    analysis = {"": "", "edit": "smallest edit"}.get(chosen.cause, f"causal map of {chosen.cause}")
    where = f"free play in {chosen.play}" if chosen.play else chosen.episode
    facts = [where, chosen.agent, chosen.versus, chosen.ablation.describe()]
    if chosen.step > 1:
        facts.append(f"step {chosen.step}")
    return ", ".join(filter(None, [*facts, analysis]))


def _of_a_run(chosen: Selection) -> str:
    return _of_an_episode(chosen.changed(step=1, cause=""))


def _of_landmarks(chosen: Selection) -> str:
    return _of_a_run(chosen.changed(episode="all episodes") if chosen.tool == "all" else chosen)


def _of_a_table(chosen: Selection) -> str:
    return ", ".join(filter(None, [chosen.table or TableChoice([], chosen, None).layout.name, chosen.metric]))


class PageSlides(NamedTuple):
    draw: Callable[[Explorer, str], Stop]  # given the view and a title
    about: Callable[[Selection], str]  # a few words on what it shows, without running anything
    settled: Callable[[Explorer], Selection] = lambda view: view.chosen
    """What to save, so that runs which are stored later cannot change what it is about."""


PAGE_SLIDES = {
    "episodes": PageSlides(_episodes, _of_a_run),
    "panorama": PageSlides(_panorama, lambda chosen: _of_an_episode(chosen.changed(cause=""))),
    "walkthrough": PageSlides(_walkthrough, _of_an_episode),
    "landmarks": PageSlides(_landmarks, _of_landmarks),
    "diagnosis": PageSlides(
        lambda view, title: diagnosis_slides(DiagnosisChoice(view), title),
        lambda it: " against ".join(filter(None, [it.agent, it.against])) or "the first agent",
    ),
    "results": PageSlides(_results, _of_a_table, _settled_table),
    "compare": PageSlides(
        _compare, lambda it: f"{it.a or it.agent} against {it.b or 'the best other agent'}", _settled_sides
    ),
}
"""By the name of the page's script."""

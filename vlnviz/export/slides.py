"""An episode's steps as slides."""

from collections.abc import Iterable, Sequence
from xml.etree.ElementTree import Element

from vlnviz.export.figures import shown_runs
from vlnviz.figures.episode.slide import draw_step
from vlnviz.figures.slide import draw_slide
from vlnviz.navigation.story import tell
from vlnviz.navigation.trace import Trace, parting_step
from vlnviz.session.explorer import Explorer

MOST_SLIDES = 12


def story(view: Explorer) -> str:
    return tell(view.folder, *view.runs(), tagger=view.runner.tagger)


def key_steps(runs: Sequence[Trace], wanted: int) -> list[int]:
    """Every step of a short route. Of a long one, `wanted`, the start, the parting, the ends and turns."""
    count = max(len(run.steps) for run in runs)
    ends = [len(run.steps) - 1 for run in runs]
    turns = [
        at for run in runs for at, step in enumerate(run.steps) if step.chosen.action in ("left", "right")
    ]
    spread = [count * part // MOST_SLIDES for part in range(MOST_SLIDES)]
    ranked = [wanted, 0, parting_step(runs[0], runs[-1]) or 0, *ends, *sorted(turns)[:4], *spread]
    return sorted(list(dict.fromkeys(ranked))[:MOST_SLIDES])


def episode_slides(
    view: Explorer, notes: Sequence[str], title: str = "", steps: Iterable[int] | None = None
) -> list[Element]:
    """Of every step, unless `steps` are given."""
    runs = shown_runs(view)
    sentence = story(view)
    return [
        draw_slide(title, sentence, draw_step(view.subject, runs, index), notes)
        for index in steps or range(max(len(run.steps) for run in runs))
    ]

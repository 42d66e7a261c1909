"""An episode's steps as slides."""

from collections.abc import Iterable, Sequence
from xml.etree.ElementTree import Element

from vlnviz.export.captions import cut_notes
from vlnviz.export.episode_runs import EpisodeRuns
from vlnviz.figures.episode.attention import attention_note
from vlnviz.figures.episode.slide import draw_step
from vlnviz.figures.slide import draw_slide
from vlnviz.navigation.story import tell
from vlnviz.navigation.trace import ITEMS, Trace, parting_step

MOST_SLIDES = 12


def story(shown: EpisodeRuns) -> str:
    return tell(shown.subject.folder, shown.first.trace, shown.last.trace, shown.subject.tagger)


def key_steps(runs: Sequence[Trace], wanted: int) -> list[int]:
    """Every step of a short route. Of a long one, `wanted`, the start, the parting, the ends, turns
    and what was forced.
    """
    count = max(len(run.steps) for run in runs)
    ends = [len(run.steps) - 1 for run in runs]
    turns = [
        at for run in runs for at, step in enumerate(run.steps) if step.chosen.action in ("left", "right")
    ]
    forced = [at for run in runs for at, step in enumerate(run.steps) if step.forced]
    spread = [count * part // MOST_SLIDES for part in range(MOST_SLIDES)]
    ranked = [wanted, 0, parting_step(runs[0], runs[-1]) or 0, *ends, *forced, *sorted(turns)[:4], *spread]
    return sorted(list(dict.fromkeys(ranked))[:MOST_SLIDES])


def episode_slides(
    shown: EpisodeRuns, notes: Sequence[str], title: str = "", steps: Iterable[int] | None = None
) -> list[Element]:
    """A slide for each of `steps`, or else for every step."""
    sentence, notes = story(shown), [*notes, *cut_notes(shown.traces)]
    if layers := attention_note(shown.subject, shown.traces, *ITEMS):
        notes = [*notes, layers]
    return [
        draw_slide(title, sentence, draw_step(shown.subject, shown.traces, index), notes)
        for index in steps or range(shown.step_count)
    ]

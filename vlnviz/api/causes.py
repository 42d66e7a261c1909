"""A causal map as a table."""

from collections.abc import Iterator

from vlnviz.attribution.effects import object_effects, view_effects, word_effects
from vlnviz.export.captions import caption
from vlnviz.export.figures import indoor_step
from vlnviz.export.tables import Export
from vlnviz.session.explorer import Explorer
from vlnviz.studies.tables.sheets import Record, Sheet

_LISTED = 5


def _words(view: Explorer) -> Iterator[Record]:
    trace = view.runs()[0]
    for step, effects in enumerate(word_effects(view.runner, view.agent, trace).tolist(), start=1):
        for position, ((start, end), effect) in enumerate(zip(trace.text.spans, effects, strict=True)):
            yield {"step": step, "position": position, "word": trace.text.source[start:end], "effect": effect}


def _views(view: Explorer) -> Iterator[Record]:
    trace, index = indoor_step(view)
    for number, effect in enumerate(view_effects(view.runner, view.agent, trace, index).tolist()):
        yield {"step": index + 1, "view": number, "effect": effect}


def _objects(view: Explorer) -> Iterator[Record]:
    trace, index = indoor_step(view)
    effects = object_effects(view.runner, view.agent, trace, index)
    for thing in view.folder.scene(trace.episode.scan, trace.steps[index].viewpoint).objects:
        yield {"step": index + 1, "id": thing.id, "object": thing.name, "effect": effects[thing.id]}


CAUSES = {"words": _words, "views": _views, "objects": _objects}


def causes_table(view: Explorer, of: str) -> Export:
    """It lists the largest effects at the view's step. Its records hold them all."""
    records, item, step = list(CAUSES[of](view)), of.removesuffix("s"), view.chosen.step
    effects = [(float(str(it["effect"])), str(it[item])) for it in records if it["step"] == step]
    rows = [[name, f"{100 * effect:+.1f}"] for effect, name in sorted(effects, reverse=True)[:_LISTED]]
    meaning = "An effect is the fall in the probability of the action taken when that one thing is masked."
    notes = [caption(view, view.sides[:1]), meaning, *view.stand_ins()]
    sheet = Sheet(f"The {of} that matter most at step {step}", [item.title(), "Effect (points)"], rows, notes)
    return Export(of, sheet, records, ())

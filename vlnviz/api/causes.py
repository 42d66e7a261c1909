"""A causal map as a table."""

from collections.abc import Iterator

from vlnviz.attribution.effects import object_effects, view_effects, word_effects
from vlnviz.export.captions import caption
from vlnviz.export.episode_runs import EpisodeRuns, LiveAgent
from vlnviz.export.figures import panorama_step
from vlnviz.studies.tables.table import Record, ResultTable

_LISTED = 5


def _words(shown: EpisodeRuns, live: LiveAgent) -> Iterator[Record]:
    trace = shown.first.trace
    for step, effects in enumerate(word_effects(live.runner, live.agent, trace).tolist(), start=1):
        for position, ((start, end), effect) in enumerate(zip(trace.text.spans, effects, strict=True)):
            yield {"step": step, "position": position, "word": trace.text.source[start:end], "effect": effect}


def _views(shown: EpisodeRuns, live: LiveAgent) -> Iterator[Record]:
    trace, index = panorama_step(shown)
    for number, effect in enumerate(view_effects(live.runner, live.agent, trace, index).tolist()):
        yield {"step": index + 1, "view": number, "effect": effect}


def _objects(shown: EpisodeRuns, live: LiveAgent) -> Iterator[Record]:
    trace, index = panorama_step(shown)
    effects = object_effects(live.runner, live.agent, trace, index)
    for thing in shown.subject.folder.scene(trace.episode.scan, trace.steps[index].viewpoint).objects:
        yield {"step": index + 1, "id": thing.id, "object": thing.name, "effect": effects[thing.id]}


CAUSES = {"words": _words, "views": _views, "objects": _objects}


def causes_table(shown: EpisodeRuns, live: LiveAgent, of: str) -> ResultTable:
    """Lists the largest effects at the chosen step. The records hold them all."""
    records = list(CAUSES[of](shown, live))
    item, step = of.removesuffix("s"), shown.step
    effects = [(float(str(it["effect"])), str(it[item])) for it in records if it["step"] == step]
    rows = [[name, f"{100 * effect:+.1f}"] for effect, name in sorted(effects, reverse=True)[:_LISTED]]
    meaning = "An effect is the fall in the probability of the action taken when that one thing is masked."
    notes = [caption(shown.subject, [shown.first]), meaning, *shown.stand_ins]
    title = f"The {of} that matter most at step {step}"
    return ResultTable(of, title, [item.title(), "Effect (points)"], rows, notes, records)

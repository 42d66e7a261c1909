"""The sentences under a table: how to read it, and what its runs rest on."""

import math
from collections import defaultdict
from collections.abc import Sequence

from vlnviz.agents.namesakes import NAMESAKES
from vlnviz.metrics.names import metric_label
from vlnviz.metrics.statistics import SIGNIFICANT
from vlnviz.studies import estimates
from vlnviz.studies.provenance import Condition, Provenance
from vlnviz.studies.request import Request
from vlnviz.studies.run import Run
from vlnviz.studies.runs.versions import dated_notes
from vlnviz.studies.tables.building import Effects
from vlnviz.studies.tables.formatting import number, span
from vlnviz.studies.tables.published import OTHER_SPLIT, is_other_split, paper, published_for
from vlnviz.studies.tables.splits import split_note
from vlnviz.text.wording import listing

METHOD_POINTER = "The method is in the manual: docs/statistics.md."
"""Follows the notes on a screen. A file for a paper goes without it."""


def method_notes(effects: Effects, with_published: bool = True) -> list[str]:
    """Says what changes how a study's table reads. The rest of the method is left to the manual."""
    notes = [
        *reach_notes(effects),
        *_tally_notes(effects),
        *_estimate_notes(effects),
        f"Settings show the change relative to vanilla, with 95% intervals clustered by {effects.cluster}.",
    ]
    if any(not math.isnan(cell.gap.p) for cell in effects.cells):
        notes.append(
            f"*: differs from its paired setting, or else from vanilla (p < {SIGNIFICANT}, Holm-corrected)."
        )
    seeds = sorted({len(it.runs) for it in effects.cells if it.runs[0].about.condition.is_random} - {1})
    if set(seeds) - {Request().seeds}:  # the manual gives the default
        notes.append(f"Random settings are the mean of {' or '.join(map(str, seeds))} seeds.")
    for agent in dict.fromkeys(column.agent for column in effects.columns if column.is_retrained):
        notes.append(f"{agent} is the mean of its training seeds. Its gaps and tests count their spread.")
    if effects.layout.is_numeric:
        notes.append("Only the instructions that have a number.")
    for column in effects.columns:
        name = f"{column.title} on {column.data.label}"
        vanilla = column.cells.get(Condition())
        has_settings = any(row != Condition() for row in column.cells)
        if has_settings and not (vanilla and vanilla.score.value > 0):
            cause = "a vanilla score of 0 or less" if vanilla else "no vanilla run"
            notes.append(f"{name} has {cause}, so its cells are scores, not relative changes.")
        if column.unscored:
            notes.append(
                f"{name}: {metric_label(column.metric)} covers {column.episodes:,} episodes. In "
                f"{column.unscored:,} more, a run has none, or has NaN or Infinity."
            )
        if math.isnan(next(iter(column.cells.values())).score.low):
            notes.append(f"{name} has only one {effects.cluster} here, so no intervals.")
    if compared := [
        column for column in effects.columns if with_published and published_for(effects, column)
    ]:
        note = f"Published figures: {paper().source}, with literal masks."
        if any(column.agent in NAMESAKES for column in compared):
            note += " Not like for like: the paper ran full-size agents on photos."
        notes.append(note)
        if any(is_other_split(column.data) for column in compared):
            notes.append(OTHER_SPLIT)
    return notes


def reach_notes(effects: Effects) -> list[str]:
    """Says which settings have no effect to show, as their edit did not reach the agent, or may not have."""
    withheld: dict[tuple[str, str], dict[str, None]] = defaultdict(dict)
    for column in effects.columns:
        doubts = {row: cell.doubt for row, cell in column.cells.items() if cell.doubt}
        for row, why in (column.unreached | doubts).items():
            withheld[f"{column.agent} on {column.data.label}", why][row.label] = None
    return [f"{who} has no figure for {listing(rows)}: {why}." for (who, why), rows in withheld.items()]


def _tally_notes(effects: Effects) -> list[str]:
    """Says what the runs show beside their scores, such as how often an agent gave no valid answer."""
    return [
        f"{column.title}, {row.label}: {name} in {it.episodes:,.0f} of {it.out_of:,.0f} episodes, "
        + f"{number(it.share.value, '.0%')} {span(it.share, 100, '.0f')}".strip()
        + "."
        for column in effects.columns
        for row, cell in column.cells.items()
        for name, it in cell.tallies.items()
        if it.out_of
    ]


def _estimate_notes(effects: Effects) -> list[str]:
    """Gives the range of success for the runs that have positions alone."""
    notes = []
    for column in effects.columns:
        cells = column.cells.items()
        if ranges := [f"{row.label} {it.estimates['sr'].text()}" for row, it in cells if it.estimates]:
            notes.append(f"{column.title}'s SR is an estimate: {', '.join(ranges)}.")
    return [*notes, estimates.METHOD] if notes else []


def _seen(about: Provenance) -> tuple[str, ...]:
    return about.encoder, about.features, about.scenes


def run_notes(stored: Sequence[Run]) -> list[str]:
    """Names every run's stand-ins, each once. Agents of which the same is said share a sentence."""
    runs = [run.about for run in stored]
    families: dict[str, dict[str, Provenance]] = defaultdict(dict)
    sights: dict[str, dict[str, None]] = defaultdict(dict)
    # Runs that saw the same may word it differently, as their releases did. Shipped ones word it as today.
    by_age = sorted(stored, key=lambda run: (run.is_shipped, run.about.created))
    wording = {_seen(run.about): run.about.sees for run in by_age}
    for about in runs:
        sights[wording[_seen(about)]][about.agent] = None
        if about.stand_in:
            family = NAMESAKES[about.agent].trained if about.agent in NAMESAKES else ""
            families[family or about.agent][about.agent] = about
    notes = [*dated_notes(stored), *dict.fromkeys(note for about in runs for note in about.notes)]
    agents = {about.agent for about in runs}
    notes += dict.fromkeys(
        filter(None, (split_note(data, agents) for data in dict.fromkeys(it.data for it in runs)))
    )
    for trained, members in families.items():
        first, *others = members.values()
        family = f"are small versions trained {trained}, not the published agents"
        notes.append(f"{listing(members)} {family if others else f'is {first.stand_in}'}.")
    return notes + [
        f"{listing(who)} {'sees' if len(who) == 1 else 'see'} {what}." for what, who in sights.items() if what
    ]

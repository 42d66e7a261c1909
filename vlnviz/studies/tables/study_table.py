"""A study's effects as a table, in the paper's layout."""

import math
import re
from collections.abc import Iterator
from functools import partial

from vlnviz.metrics.names import metric_label
from vlnviz.studies.provenance import Condition, Data
from vlnviz.studies.rows import FACTS
from vlnviz.studies.tables.building import Cell, Column, Effects
from vlnviz.studies.tables.formatting import (
    change_text,
    count_text,
    gap_text,
    number,
    on_one_line,
    score_text,
    span,
    starred,
)
from vlnviz.studies.tables.notes import method_notes, reach_notes, run_notes
from vlnviz.studies.tables.published import published_for
from vlnviz.studies.tables.reach import Edited
from vlnviz.studies.tables.table import Record, ResultTable, transposed

SAME_PATHS = "same paths"
"""Stands in place of a change where the edit may never have reached the agent."""


def study_table(effects: Effects, with_published: bool = True) -> ResultTable:
    """Lays out a row for each setting and then one for each test, and a column for each agent and split."""
    rows, minorities = effects.rows, effects.minority_rows
    contrasts = {row: rival for row, rival in effects.rivals.items() if rival != Condition()}
    shares = list(contrasts) if effects.layout.splits_by_style else []
    measures = {_measure(column) for column in effects.columns}

    labels = ["Setting", *(row.label for row in rows)]
    labels += [f"{row.label}, in the edited episodes" for row in minorities]
    labels += [contrast_label(row, rival) for row, rival in contrasts.items()]
    labels += [f"{row.setting}: share of the drop due to the style" for row in shares]
    columns = [labels]
    for column in effects.columns:
        texts = [_heading(column, with_measure=len(measures) > 1)]
        texts += [on_one_line(cell_text(column, row)) if row in column.cells else "" for row in rows]
        texts += [on_one_line(edited_change_text(column.cells.get(row))) for row in minorities]
        texts += [_gap_text(column.cells.get(row), column.metric) for row in contrasts]
        texts += [share_text(column.cells[row]) if row in column.cells else "" for row in shares]
        columns.append(texts)
        if with_published and (published := published_for(effects, column)):
            columns.append([f"{published.title}, published", *(published.text(row) for row in rows)])
    splits = list(dict.fromkeys(column.data for column in effects.columns))
    for data in splits:
        if any(counts := [edited_text(effects, row, data) for row in rows]):
            columns.append([f"Edited in {data.label}" if len(splits) > 1 else "Episodes edited", *counts])
    header, *lines = transposed(texts + [""] * (len(labels) - len(texts)) for texts in columns)

    title = effects.layout.title
    stand_ins = run_notes(effects.runs)
    return ResultTable(
        name=effects.layout.name,
        title=f"{title} ({measures.pop()})" if len(measures) == 1 else title,
        header=header,
        rows=lines,
        notes=[*method_notes(effects, with_published), *stand_ins],
        records=list(_cell_records(effects)),
        episode_records=partial(_episode_records, effects),
        caveats=[f"{effects.columns[0].data.label}.", *reach_notes(effects), *stand_ins],
    )


def cell_text(column: Column, row: Condition) -> tuple[str, str]:
    """Writes the paper's entry and its interval: vanilla's score, or a setting's change where it has one."""
    cell = column.cells[row]
    if cell.doubt:
        return SAME_PATHS, ""
    if math.isnan(cell.change.value):
        value, interval = score_text(cell.score, column.metric)
    else:
        value, interval = change_text(cell.change)
    # A test against anything but vanilla has a row of its own, which gets the star.
    return starred(value, cell.gap.is_significant and cell.rival == Condition()), interval


def edited_change_text(cell: Cell | None) -> tuple[str, str]:
    """Writes a setting's change in the episodes that it edited, and its interval."""
    if not (cell and cell.edited) or math.isnan(cell.edited.change.value):
        return "", ""
    return change_text(cell.edited.change)


def edited_text(effects: Effects, row: Condition, data: Data) -> str:
    """Writes how many of a split's episodes a row edited: a range, if that differs by agent."""
    by_agent: dict[str, Edited] = {}
    for column in effects.columns:  # an agent's slices add up
        if column.data == data and (cell := column.cells.get(row)) and cell.edited:
            so_far = by_agent.get(column.agent, Edited(0, 0))
            by_agent[column.agent] = Edited(
                so_far.episodes + cell.edited.episodes, so_far.out_of + cell.edited.out_of
            )
    if not by_agent:
        return ""
    counted = sorted(by_agent.values(), key=lambda it: it.episodes)
    fewest, most = counted[0], counted[-1]
    if fewest.count_text == most.count_text:
        return most.count_text
    return f"{count_text(fewest.episodes)} to {most.count_text}"


def contrast_label(row: Condition, rival: Condition) -> str:
    return f"{row.label} − {'control' if rival.kind.is_control else rival.label}"


def share_text(cell: Cell) -> str:
    return f"{number(cell.share.value, 'z.0%')} {span(cell.share, 100, 'z.0f')}".strip()


def _heading(column: Column, with_measure: bool) -> str:
    heading = f"{column.agent} ({column.part.label})" if column.part else column.agent
    return f"{heading}, {_measure(column)}" if with_measure else heading


def _measure(column: Column) -> str:
    return f"{metric_label(column.metric)} on {column.data.label}"


def _gap_text(cell: Cell | None, metric: str) -> str:
    if not (cell and cell.rival):
        return ""
    value, interval = gap_text(cell.gap.interval, metric)
    return on_one_line((starred(value, cell.gap.is_significant), interval))


def _condition_fields(row: Condition) -> Record:
    return {"setting": row.kind.label, "rate": row.rate, "mask_style": row.mask_style}


def _cell_records(effects: Effects) -> Iterator[Record]:
    """Gives a record for each cell, in which what is unknown is None."""
    tallies = dict.fromkeys(name for cell in effects.cells for name in cell.tallies)
    for column in effects.columns:
        published = published_for(effects, column)
        of_column: Record = {
            "agent": column.agent,
            "dataset": column.data.dataset,
            "split": column.data.split,
            "demo": bool(column.data.stand_in),
            "metric": column.metric,
            "n": column.episodes,
            "sample": bool(column.data.sample),
        }
        if column.part:
            of_column["slice"] = column.part.label
        for row, cell in column.cells.items():
            record = of_column | _condition_fields(row)
            record |= {"seeds": len(cell.runs), "against": cell.rival and cell.rival.label}
            for name, found in (("score", cell.score), ("change", cell.change), ("gap", cell.gap.interval)):
                record |= {name: found.value, f"{name}_low": found.low, f"{name}_high": found.high}
            for name in tallies:
                tallied = cell.tallies.get(name)
                record[re.sub(r"\W", "_", name)] = tallied.share.value if tallied else None
            record |= {"p": cell.gap.p, "p_holm": cell.gap.p_holm}
            record |= _edited_fields(cell)
            record["published_score"] = published.vanilla / 100 if published and row == Condition() else None
            record["published_change"] = published and published.change(row)
            yield {name: None if _is_nan(value) else value for name, value in record.items()}


def _edited_fields(cell: Cell) -> Record:
    edited = cell.edited or Edited(math.nan, 0)
    change, low, high = edited.change
    return {
        "edited": edited.episodes,
        "edited_change": change,
        "edited_change_low": low,
        "edited_change_high": high,
        "doubt": cell.doubt or None,
    }


def _is_nan(value: object) -> bool:
    return isinstance(value, float) and math.isnan(value)


def _episode_records(effects: Effects) -> Iterator[Record]:
    for run in dict.fromkeys(effects.runs):
        about = run.about
        of_run: Record = {"agent": about.agent, "dataset": about.data.dataset, "split": about.data.split}
        of_run |= _condition_fields(about.condition) | {"seed": about.seed}
        for scores in run.rows().select([*FACTS, *run.metrics]).to_pylist():
            yield of_run | scores

"""Tables as plain text with their notes, and as records of numbers."""

import math
import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from vlnviz.agents.namesakes import NAMESAKES
from vlnviz.metrics.names import DISTANCES, metric_label
from vlnviz.metrics.statistics import Interval
from vlnviz.studies.provenance import Condition, Provenance
from vlnviz.studies.store import Run
from vlnviz.studies.tables.building import SIGNIFICANT, Cell, Column, Table
from vlnviz.studies.tables.counts import COUNT_TABLES, Counts
from vlnviz.studies.tables.layouts import Layout
from vlnviz.studies.tables.published import PublishedAgent, namesake, paper, published_counts
from vlnviz.studies.tables.splits import split_note
from vlnviz.text.wording import listing

Record = dict[str, object]

_OTHER_SPLIT = "The paper's Touchdown figures are of its test split."


class Sheet(NamedTuple):
    """Plain text, laid out."""

    title: str
    header: list[str]
    rows: list[list[str]]
    notes: list[str]

    def tall(self) -> "Sheet":
        """Turned, if it has more columns than lines: many agents fit a page better as rows."""
        if len(self.header) <= len(self.rows) + 1:
            return self
        header, *rows = map(list, zip(self.header, *self.rows, strict=True))
        return Sheet(self.title, ["", *header[1:]], rows, self.notes)


def scale(metric: str) -> int:
    """Rates show as percentages, as in the papers."""
    return 1 if metric in DISTANCES else 100


def number(value: float, form: str) -> str:
    written = re.sub(r"^\+(?=[0.%]+$)", "", format(value, form))
    return "n/a" if math.isnan(value) else written.replace("-", "−")


def span(interval: Interval, factor: float, form: str) -> str:
    if math.isnan(interval.low):
        return ""
    return f"[{number(interval.low * factor, form)}, {number(interval.high * factor, form)}]"


def points(interval: Interval, metric: str, sign: str = "") -> tuple[str, str]:
    """A score or a difference of scores, and its interval."""
    factor, form = scale(metric), f"{sign}z.1f"
    return number(interval.value * factor, form), span(interval, factor, form)


def cell_text(column: Column, row: Condition) -> tuple[str, str]:
    """The paper's entry and its interval: vanilla's score, and the others' change, where there is one."""
    cell = column.cells[row]
    star = "*" * (cell.is_significant and cell.rival == Condition())
    if math.isnan(cell.change.value):
        value, interval = points(cell.score, column.metric)
        return value + star, interval
    return number(cell.change.value, "+z.0%") + star, span(cell.change, 100, "+z.0f")


def published_for(table: Table, column: Column) -> PublishedAgent | None:
    """The paper gives the measure of success alone, and over whole splits."""
    if column.part or column.metric != column.runs[0].metrics[0] or table.layout.is_ours:
        return None
    found = namesake(column.agent, column.data, table.layout.is_numeric)
    return found if found and any(found.change(row) is not None for row in table.layout.rows) else None


def published_text(published: PublishedAgent, row: Condition) -> str:
    if row == Condition():
        return f"{published.vanilla:.1f}"
    change = published.change(row)
    return "" if change is None else number(change, "+.0%")


def p_text(p: float) -> str:
    return "" if math.isnan(p) else "p < 0.001" if p < 0.001 else f"p = {p:.3f}"


def contrast_label(row: Condition, rival: Condition) -> str:
    return f"{row.label} − {'control' if rival.kind.is_control else rival.label}"


def method_notes(table: Table, with_published: bool = True) -> list[str]:
    seeds = sorted({len(cell.runs) for column in table.columns for cell in column.cells.values()} - {1})
    tests = sum(not math.isnan(cell.p) for column in table.columns for cell in column.cells.values())
    notes = [
        *tally_notes(table),
        "Vanilla is the score, a setting is its relative change, and a gap between two is in points. "
        f"Brackets: 95% bootstrap intervals, clustered by {table.cluster}."
        + (f" Random settings: the mean of {' or '.join(map(str, seeds))} seeds." if seeds else ""),
    ]
    if tests:
        notes.append(
            f"*: differs from the setting that it is paired with, or else from vanilla (p < {SIGNIFICANT}, "
            f"Holm-corrected over {tests} test{'s' * (tests != 1)})."
        )
    runs = (run.about for column in table.columns for run in column.runs)
    if earlier := dict.fromkeys(about.agent for about in runs if about.is_of_earlier_method):
        notes.append(
            f"{listing(earlier)}: objects were masked by an earlier method, which left most object words in "
            "the captions. Run the study again for the present one."
        )
    if table.layout.is_numeric:
        notes.append("Only the instructions that have a number.")
    for column in table.columns:
        vanilla, name = column.cells.get(Condition()), f"{column.title} on {column.data.label}"
        if len(column.cells) > bool(vanilla) and not (vanilla and vanilla.score.value):
            cause = "a vanilla score of 0" if vanilla else "no vanilla run"
            notes.append(f"{name} has {cause}, so its cells are scores, not relative changes.")
        if math.isnan(next(iter(column.cells.values())).score.low):
            notes.append(f"{name} has only one {table.cluster} here, so no intervals.")
    if compared := [column for column in table.columns if with_published and published_for(table, column)]:
        notes.append(f"Published figures: {paper().source}, with literal masks.")
        if any(column.agent in NAMESAKES for column in compared):
            notes.append(
                "Not like for like: the paper ran full-size agents on photos, and a mini is neither."
            )
        if any(column.data.world == "street" and column.data.split != "test" for column in compared):
            notes.append(_OTHER_SPLIT)
    return notes


def tally_notes(table: Table) -> list[str]:
    """What the runs show beside their scores, such as how often an agent gave no valid answer."""
    return [
        f"{column.title}, {row.label}: {name} in {it.episodes:,.0f} of {it.out_of:,.0f} episodes, "
        + f"{number(it.share.value, '.0%')} {span(it.share, 100, '.0f')}".strip()
        + "."
        for column in table.columns
        for row, cell in column.cells.items()
        for name, it in cell.tallies.items()
        if it.out_of
    ]


def _seen(about: Provenance) -> tuple[str, ...]:
    return about.encoder, about.features, about.scenes


def stand_in_notes(table: Table) -> list[str]:
    return run_notes([run for column in table.columns for run in column.runs])


def run_notes(stored: Sequence[Run]) -> list[str]:
    """Every run's stand-ins, each said once. Agents of which the same is said share a sentence."""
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
    notes = list(dict.fromkeys(note for about in runs for note in about.notes))
    agents = {about.agent for about in runs}
    notes += dict.fromkeys(
        filter(None, (split_note(data, agents) for data in dict.fromkeys(it.data for it in runs)))
    )
    for trained, members in families.items():
        first, *others = members.values()
        family = f"are small versions trained {trained}, not the published agents"
        notes.append(f"{listing(members)} {family if others else f'is {first.stand_in}'}.")
    return notes + [
        f"{listing(who)} see{'s' * (len(who) == 1)} {what}." for what, who in sights.items() if what
    ]


def table_sheet(table: Table, with_published: bool = True) -> Sheet:
    """A row for each setting and then one for each test; a column for each agent and split."""
    contrasts = {
        row: cell.rival
        for row in table.rows
        for column in table.columns
        if (cell := column.cells.get(row)) and cell.rival and cell.rival != Condition()
    }
    labels = [row.label for row in table.rows] + [contrast_label(*pair) for pair in contrasts.items()]
    measures = set(map(_measure, table.columns))
    shares = list(contrasts) if table.layout.splits_by_style else []
    columns = [
        ["Setting", *labels, *(f"{row.setting}: share of the drop due to the style" for row in shares)]
    ]
    for column in table.columns:
        texts = [_heading(column) + f", {_measure(column)}" * (len(measures) > 1)]
        texts += [
            " ".join(cell_text(column, row)).strip() if row in column.cells else "" for row in table.rows
        ]
        texts += [_gap_text(column.cells.get(row), column.metric) for row in contrasts]
        texts += [share_text(column.cells[row]) if row in column.cells else "" for row in shares]
        columns.append(texts)
        if with_published and (published := published_for(table, column)):
            texts = [f"{published.title}, published", *(published_text(published, row) for row in table.rows)]
            columns.append(texts + [""] * (len(columns[0]) - len(texts)))
    header, *rows = map(list, zip(*columns, strict=True))
    title = table.layout.title + (f" ({measures.pop()})" if len(measures) == 1 else "")
    return Sheet(title, header, rows, method_notes(table, with_published) + stand_in_notes(table))


def _heading(column: Column) -> str:
    return f"{column.agent} ({column.part.label})" if column.part else column.agent


def _measure(column: Column) -> str:
    return f"{metric_label(column.metric)} on {column.data.label}"


def _gap_text(cell: Cell | None, metric: str) -> str:
    if not (cell and cell.rival):
        return ""
    value, interval = points(cell.gap, metric, "+")
    return f"{value}{'*' * cell.is_significant} {interval}".strip()


def share_text(cell: Cell) -> str:
    return f"{number(cell.share.value, 'z.0%')} {span(cell.share, 100, 'z.0f')}".strip()


def _column_notes(counted: Sequence[Counts]) -> list[str]:
    """A note that is not true of every column names those of which it is."""
    holders = defaultdict(list)
    for counts in counted:
        for note in counts.notes:
            holders[note].append(counts.data.label)
    return [
        note if len(labels) == len(counted) else f"{note.removesuffix('.')} (only for {listing(labels)})."
        for note, labels in holders.items()
    ]


def counts_sheet(layout: Layout, counted: Sequence[Counts], with_published: bool = True) -> Sheet:
    shown = COUNT_TABLES[layout.name]
    columns = [["Count", *(label for label, _ in shown.values())]]
    notes = _column_notes(counted)
    notes += dict.fromkeys(filter(None, (split_note(counts.data) for counts in counted)))
    for counts in counted:
        columns.append([counts.data.label, *(format(counts.values[name], shown[name][1]) for name in shown)])
        published = published_counts(counts.data)
        if with_published and shown.keys() <= published.keys():
            figures = (format(published[name], shown[name][1]) for name in shown)
            columns.append([f"{counts.data.title}, published", *figures])
            if counts.data.world == "street" and counts.data.split != "test":
                notes.append(_OTHER_SPLIT)
    if len(columns) > len(counted) + 1:
        notes.append(f"Published figures: {paper().source}, which rounds large counts to hundreds.")
    header, *rows = map(list, zip(*columns, strict=True))
    return Sheet(layout.title, header, rows, notes)


def table_records(table: Table) -> list[Record]:
    """One record for each cell, unrounded. Rates run from 0 to 1, and what is unknown is None."""
    records = []
    tallies = dict.fromkeys(
        name for it in table.columns for cell in it.cells.values() for name in cell.tallies
    )
    for column in table.columns:
        published = published_for(table, column)
        for row, cell in column.cells.items():
            record: Record = {
                "agent": column.agent,
                "dataset": column.data.dataset,
                "split": column.data.split,
            }
            record |= {"demo": bool(column.data.stand_in), "metric": column.metric, "n": column.episodes}
            record |= {"sample": bool(column.data.sample)}
            record |= {"slice": column.part.label} if column.part else {}
            record |= {"setting": row.kind.label, "rate": row.rate, "mask_style": row.mask_style}
            record |= {"seeds": len(cell.runs), "against": cell.rival and cell.rival.label}
            for name, interval in (("score", cell.score), ("change", cell.change), ("gap", cell.gap)):
                record |= dict(zip((name, f"{name}_low", f"{name}_high"), interval, strict=True))
            for name in tallies:
                record[re.sub(r"\W", "_", name)] = (
                    cell.tallies[name].share.value if name in cell.tallies else None
                )
            record |= {"p": cell.p, "p_holm": cell.p_holm}
            record["published_score"] = published.vanilla / 100 if published and row == Condition() else None
            record["published_change"] = published and published.change(row)
            records.append({name: None if value != value else value for name, value in record.items()})
    return records


def counts_records(counted: Iterable[Counts]) -> list[Record]:
    return [
        {"dataset": it.data.dataset, "split": it.data.split, "demo": bool(it.data.stand_in), **it.values}
        for it in counted
    ]

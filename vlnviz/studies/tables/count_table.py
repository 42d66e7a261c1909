"""Counts of words and objects as a table."""

from collections import defaultdict
from collections.abc import Sequence

from vlnviz.studies.tables.counts import COUNT_TABLES, Counts
from vlnviz.studies.tables.layouts import Layout
from vlnviz.studies.tables.published import OTHER_SPLIT, is_other_split, paper, published_counts
from vlnviz.studies.tables.splits import split_note
from vlnviz.studies.tables.table import Record, ResultTable, transposed
from vlnviz.text.wording import listing


def count_table(layout: Layout, counted: Sequence[Counts], with_published: bool = True) -> ResultTable:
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
            if is_other_split(counts.data):
                notes.append(OTHER_SPLIT)
    if len(columns) > len(counted) + 1:
        notes.append(f"Published figures: {paper().source}, which rounds large counts to hundreds.")
    header, *rows = transposed(columns)
    records: list[Record] = [
        {"dataset": it.data.dataset, "split": it.data.split, "demo": bool(it.data.stand_in), **it.values}
        for it in counted
    ]
    return ResultTable(layout.name, layout.title, header, rows, notes, records, caveats=notes)


def _column_notes(counted: Sequence[Counts]) -> list[str]:
    """Gathers the columns' notes. One that is not true of all names those of which it is."""
    holders = defaultdict(list)
    for counts in counted:
        for note in counts.notes:
            holders[note].append(counts.data.label)
    return [
        note if len(labels) == len(counted) else f"{note.removesuffix('.')} (only for {listing(labels)})."
        for note, labels in holders.items()
    ]

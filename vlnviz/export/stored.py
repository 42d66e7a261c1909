"""A table of stored runs, as a selection names it."""

from collections.abc import Sequence

from vlnviz.datasets.catalogue import get_dataset
from vlnviz.datasets.folder import DataFolder
from vlnviz.export.tables import export_counts, export_effects
from vlnviz.session.selection import Selection
from vlnviz.session.table_choice import TableChoice, mark
from vlnviz.storage.errors import InputError, unknown_name
from vlnviz.studies.provenance import describe_data
from vlnviz.studies.store import fullest_part
from vlnviz.studies.tables.counts import COUNT_TABLES
from vlnviz.studies.tables.layouts import LAYOUTS
from vlnviz.studies.tables.table import ResultTable
from vlnviz.studies.versions import stored_runs


def stored_table(folder: DataFolder, chosen: Selection, agents: Sequence[str]) -> ResultTable:
    """The selection's table. Unlike the page, this shows nothing in place of what is not stored."""
    nothing = InputError(
        f"No runs are stored for {chosen.table} on this split. Run `vlnviz study {chosen.table}`."
    )
    if chosen.table in COUNT_TABLES:
        if export := export_counts(LAYOUTS[chosen.table], chosen.published):
            return export
        raise nothing
    if not chosen.measured:
        from vlnviz.session.offers import found_splits  # needs torch

        dataset = get_dataset(chosen.dataset or next(iter(found_splits(folder)), "r2r"))
        data = describe_data(folder, dataset.episodes(folder, dataset.split_named(folder, chosen.split)))
        chosen = chosen.changed(measured=mark(fullest_part(stored_runs(), data, agents)))
    choice = TableChoice(stored_runs(), chosen, None)
    if not choice.splits or {"table", "measured"}.intersection(choice.unmet()):
        raise nothing
    if absent := set(agents).difference(choice.agents):
        raise unknown_name("agent with stored runs", min(absent), sorted(choice.agents))
    choice = TableChoice(
        [run for run in choice.runs if not agents or run.about.agent in agents], chosen, None
    )
    if "metric" in choice.unmet():
        raise unknown_name("metric", chosen.metric, choice.metrics)
    if problems := choice.absent():
        raise InputError(problems[0])
    return export_effects(choice.effects(), choice.settled())

"""A table of stored runs, as a selection names it."""

from collections.abc import Sequence

from vlnviz.datasets.catalogue import get_dataset
from vlnviz.export.tables import export_counts, export_effects
from vlnviz.session.offers import found_splits
from vlnviz.session.selection import Selection
from vlnviz.session.table_choice import TableChoice, fullest_part, mark
from vlnviz.storage.errors import InputError, unknown_name
from vlnviz.studies.provenance import describe_split
from vlnviz.studies.store import Store
from vlnviz.studies.tables.counts import COUNT_TABLES
from vlnviz.studies.tables.layouts import LAYOUTS
from vlnviz.studies.tables.table import ResultTable


def stored_table(store: Store, chosen: Selection, agents: Sequence[str] = ()) -> ResultTable:
    """The selection's table. Unlike the page, this shows nothing in place of what is not stored."""
    nothing = InputError(
        f"No current runs are stored for {chosen.table} on this split. Run `vlnviz study {chosen.table}`."
    )
    if chosen.table in COUNT_TABLES:
        if export := export_counts(LAYOUTS[chosen.table], chosen.published):
            return export
        raise nothing
    if not chosen.measured:
        folder = store.folder
        dataset = get_dataset(chosen.dataset or next(iter(found_splits(folder)), "r2r"))
        split = describe_split(folder, dataset.name, dataset.split_named(folder, chosen.split))
        chosen = chosen.changed(measured=mark(fullest_part(store.find(split), split, agents)))
    choice = TableChoice.of(store, chosen, None)
    is_measured = bool(choice.splits) and not {"table", "measured"}.intersection(choice.unmet())
    absent = set(agents).difference(choice.agents if is_measured else ())
    for run in (run for version in choice.earlier.values() for run in version):
        if run.outdated and run.about.agent in absent and mark(run.about.data) == chosen.measured:
            raise InputError(
                f"{run.about.agent}'s runs of {run.about.date} are no longer current: {run.outdated}. Run "
                "its study again. Results shows them apart."
            )
    if not is_measured:
        raise nothing
    if absent:
        raise unknown_name("agent with stored runs", min(absent), sorted(choice.agents))
    choice = TableChoice(
        [run for run in choice.found if not agents or run.about.agent in agents], chosen, None
    )
    if "metric" in choice.unmet():
        raise unknown_name("metric", chosen.metric, choice.metrics)
    if problems := choice.absent():
        raise InputError(problems[0])
    return export_effects(choice.effects(), choice.settled())

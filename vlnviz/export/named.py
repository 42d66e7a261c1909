"""Every table that is exported by its name."""

from collections.abc import Sequence
from dataclasses import asdict

from vlnviz.agents.spending import Reuse, allowance
from vlnviz.datasets.folder import DataFolder
from vlnviz.export import diagnoses
from vlnviz.export.comparisons import COMPARISONS, export_choice
from vlnviz.export.files import STILL_FORMATS
from vlnviz.export.stored import stored_table
from vlnviz.export.tables import LANDMARK_SCORES, TEXT_FORMATS, export_landmarks
from vlnviz.export.views import open_link
from vlnviz.navigation.runner import Runner
from vlnviz.session.compare_choice import strict_choice
from vlnviz.session.diagnosis_choice import DiagnosisChoice
from vlnviz.session.inventory import agent_findings, data_findings
from vlnviz.session.landmark_table import landmark_table
from vlnviz.session.pairs import Pairs
from vlnviz.session.selection import Selection
from vlnviz.storage.errors import InputError, unknown_name
from vlnviz.studies.agents import resolve_agents
from vlnviz.studies.store import Store
from vlnviz.studies.tables.layouts import CUSTOM, LAYOUTS
from vlnviz.studies.tables.table import ResultTable

INVENTORY = "inventory"
TABLES: dict[str, Sequence[str]] = dict.fromkeys(
    [*LAYOUTS, *CUSTOM, *COMPARISONS, *diagnoses.DIAGNOSIS_TABLES], STILL_FORMATS + TEXT_FORMATS
)
TABLES |= dict.fromkeys([LANDMARK_SCORES, INVENTORY], TEXT_FORMATS)
"""With their formats."""


def _inventory(folder: DataFolder) -> ResultTable:
    findings = [*data_findings(folder), *agent_findings(folder)]
    rows = [[it.name, it.found or "missing", it.advice] for it in findings]
    return ResultTable(
        name=INVENTORY,
        title="What the data folder holds",
        header=["Part", "Found", "How to get it"],
        rows=rows,
        notes=folder.notes,
        records=list(map(asdict, findings)),
        command=["export", INVENTORY],
    )


def named_table(runner: Runner, name: str, chosen: Selection, agents: Sequence[str] = ()) -> ResultTable:
    """`agents` are a study's columns or, for other tables, the user's own that `chosen` may name."""
    if name not in TABLES:
        raise unknown_name("table", name, TABLES)
    if name == INVENTORY:
        return _inventory(runner.folder)
    if name in COMPARISONS:
        return export_choice(strict_choice(open_link(runner, chosen.query, tuple(agents))), name)
    if part := diagnoses.DIAGNOSIS_TABLES.get(name):
        return diagnoses.export_choice(DiagnosisChoice(open_link(runner, chosen.query, tuple(agents))), part)
    if name != LANDMARK_SCORES:
        if allowance().reuse is Reuse.NOTHING:
            raise InputError(
                f"{name} is made of stored runs. For new ones, run `vlnviz study {name} --fresh`."
            )
        columns = resolve_agents(runner.folder, agents)
        return stored_table(
            Store.of(runner, columns), chosen.changed(table=name), [it.name for it in columns]
        )
    if not (pairs := Pairs(open_link(runner, chosen.query, tuple(agents)))).everything:
        raise InputError(pairs.why_absent())
    return export_landmarks(landmark_table(pairs))

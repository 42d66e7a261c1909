"""Packs an agent's diagnosis into the package, so that it shows with nothing to run."""

from vlnviz.diagnosis import attachments
from vlnviz.diagnosis.evidence import Evidence
from vlnviz.diagnosis.reading import IMPORTANCES, importances_key
from vlnviz.diagnosis.walks import WALKS
from vlnviz.storage.errors import InputError
from vlnviz.studies.runs.files import read_header
from vlnviz.studies.store import Store


def ship_diagnosis(store: Store, evidence: Evidence) -> str:
    """Adds its runs to the shipped studies, and their attachments beside them. Says what those hold."""
    if evidence.data.sample or not (evidence.agent and evidence.agent.is_pinned):
        raise InputError("Shipped diagnoses are of a shipped agent on a whole split.")
    packs, folder = store.ship(evidence.runs), attachments.SHIPPED
    WALKS.keep(evidence.runs[0].about.key, dict(zip(evidence.ids, evidence.walks, strict=True)), folder)
    for of, attachment in IMPORTANCES.items():
        key = importances_key(evidence, of)
        if found := attachment.recall(key):
            attachment.keep(key, found, folder)

    shipped = {key for pack in packs for key in read_header(pack).runs}
    for file in folder.glob("*.json.gz"):
        if file.name.split(".")[1] not in shipped:
            file.unlink()
    sizes = [file.stat().st_size for file in folder.glob("*.json.gz")]
    return f"{folder} holds {len(sizes)} files beside the runs, {sum(sizes) / 1e6:.1f} MB."

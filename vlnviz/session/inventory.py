"""What a data folder holds, what each missing part would unlock, and how to get it."""

from dataclasses import dataclass
from typing import NamedTuple

from vlnviz.agents.availability import why_unavailable
from vlnviz.agents.registry import list_agents
from vlnviz.datasets.catalogue import DATASETS
from vlnviz.datasets.folder import DataFolder, Kind, places_of
from vlnviz.datasets.r2r import R2R
from vlnviz.datasets.rxr import RxR
from vlnviz.text.taggers import stanza_folder


@dataclass(frozen=True)
class Finding:
    name: str
    found: str  # empty if it is missing
    unlocks: str
    advice: str  # how to get it, if it is missing


class _Part(NamedTuple):
    name: str
    kind: Kind
    pattern: str  # of its files' names
    unit: str
    unlocks: str
    source: str  # a name for `vlnviz fetch`, or where to get it


_PARTS = (
    _Part(
        "House graphs",
        "connectivity",
        r"(.+)_connectivity\.json",
        "houses",
        "every indoor dataset",
        "connectivity",
    ),
    _Part(
        "Caption views",
        "captions",
        r"(.+)\.json",
        "houses",
        "the small indoor agents, without photos",
        "captions",
    ),
    _Part(
        "REVERIE boxes",
        "foreground",
        r"(.+)\.json",
        "viewpoints",
        "masking objects within 3 m; the small indoor agents were trained with them",
        "reverie",
    ),
    _Part(
        "Boxes of all objects",
        "objects",
        r"(.+)\.json",
        "viewpoints",
        "mask-visible as in the paper; detected boxes stand in otherwise",
        "the authors of Diagnose_VLN, who have not published them",
    ),
    _Part(
        "Matterport3D photos",
        "photos",
        r"([\w-]+)",
        "houses",
        "real panoramas and masks on pixels",
        "matterport",
    ),
    _Part(
        "Feature files",
        "features",
        r"(.+\.(?:tsv|hdf5|h5))",
        "files",
        "the published indoor agents, without photos",
        "the README of github.com/VegB/Diagnose_VLN",
    ),
    _Part(
        "Fine-Grained R2R",
        R2R.pair_files.places,
        r"FGR2R_(.+)\.json",
        "splits",
        "the Landmarks page on R2R",
        "fgr2r",
    ),
    _Part(
        "Landmark-RxR",
        RxR.pair_files.places,
        r"(landmark.+)\.json",
        "files",
        "the Landmarks page on RxR",
        "github.com/hekj/Landmark-RxR",
    ),
    _Part("Street graph", "streets", r"(nodes|links)\.txt", "files", "every street dataset", "touchdown"),
    _Part(
        "Street View photos",
        "street-photos",
        r"(.+)\.jpg",
        "panoramas",
        "real street panoramas and their features",
        "the StreetLearn dataset, on application",
    ),
    _Part(
        "Street feature maps",
        "street-features",
        r"(.+)\.npy",
        "panoramas",
        "the published street agents",
        "`vlnviz features --dataset touchdown`, from the photos",
    ),
)


def _advice(source: str, kind: Kind) -> str:
    if source.isalnum():
        return f"Run `vlnviz fetch {source}`."
    return f"Get it from {source}, and put it in {places_of(kind)[0]}/."


def data_findings(folder: DataFolder) -> list[Finding]:
    findings = []
    for dataset in filter(lambda it: it.source, DATASETS.values()):
        splits, advice = ", ".join(dataset.splits(folder)), _advice(dataset.source, dataset.places)
        findings.append(Finding(dataset.title, splits, "its episodes", "" if splits else advice))
    for part in _PARTS:
        count = len(folder.matches(part.kind, part.pattern))
        found = f"{count:,} {part.unit}" if count else ""
        if folder.stand_in and part.kind in ("photos", "foreground", "objects"):
            found = "the demo's own, rendered on demand"
        findings.append(
            Finding(part.name, found, part.unlocks, "" if found else _advice(part.source, part.kind))
        )
    model = stanza_folder(folder.folders("stanza"))
    unlocks = "the paper's tagger; an offline one stands in otherwise"
    findings.append(
        Finding(
            "Stanza's English model", str(model or ""), unlocks, "" if model else _advice("stanza", "stanza")
        )
    )
    return findings


def agent_findings(folder: DataFolder) -> list[Finding]:
    findings = []
    for name, entry in list_agents(folder).items():
        problem = why_unavailable(folder, entry)
        kind = f"{entry.world or 'any'} world; sees {entry.sees or 'nothing'}"
        findings.append(Finding(name, "" if problem else "ready", kind, problem))
    return findings

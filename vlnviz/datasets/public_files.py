"""The public files that `vlnviz fetch` knows: where they lie, their terms and their checksums."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from vlnviz.datasets.folder import LAYOUT
from vlnviz.datasets.ndh import NDH
from vlnviz.datasets.r2r import R2R
from vlnviz.datasets.r2r_back import R2RBack
from vlnviz.datasets.r4r import R4R
from vlnviz.datasets.rxr import RxR

MATTERPORT = "matterport"

_RAW = "https://raw.githubusercontent.com"
_GRAPHS = f"{_RAW}/peteanderson80/Matterport3DSimulator/589d091b111333f9e9f9d6cfd021b2eb68435925/connectivity"
_FGR2R = f"{_RAW}/YicongHong/Fine-Grained-R2R/7800fd3016637254939dcdf07aca8da837e36869"
_TERMS_OF_USE = "https://kaldir.vc.in.tum.de/matterport/MP_TOS.pdf"
_MATTERPORT_TERMS = f"the Matterport3D Terms of Use (non-commercial research), {_TERMS_OF_USE}"


@dataclass(frozen=True, kw_only=True)
class Source:
    """`files` lie under `address`, or in the folder `member` of the zip archive at `address`.

    Those of a bucket of Google Cloud Storage are gzipped, and have no `digest`.
    """

    title: str
    terms: str
    address: str
    folder: str  # in the data folder
    kind: Literal["files", "archive", "bucket", "stanza"] = "files"
    files: tuple[str, ...] = ()
    for_each_house: str = ""  # a further file's name, with {scan} in it
    houses: str = f"{_GRAPHS}/scans.txt"
    member: str = ""
    above: tuple[str, ...] = ()  # files of the folder that holds `member`; only the archive checks them
    digest: str = ""  # `downloads.set_digest` of the files in `folder`
    blobs: dict[str, str] = field(default_factory=dict)  # further files, with their Git blob ids


SOURCES = {
    "connectivity": Source(
        title="The navigation graphs of the 90 Matterport3D houses, by Anderson et al. 2018 (23 MB).",
        terms=_MATTERPORT_TERMS,
        address=_GRAPHS,
        folder=LAYOUT["connectivity"][0],
        files=("scans.txt",),
        for_each_house="{scan}_connectivity.json",
        digest="82eb9767e23fd723489d6a939277d4d47ef05fee3290de96402eefa5bb72ac1d",
    ),
    "r2r": Source(
        title="Room-to-Room's four splits, by Anderson et al. 2018 (6 MB).",
        terms=_MATTERPORT_TERMS,
        address=f"{_FGR2R}/source/R2R-original",
        folder=R2R.places[0],
        files=tuple(f"R2R_{split}.json" for split in ("train", "val_seen", "val_unseen", "test")),
        digest="c8b86c1043dec05df6cfa62501a7a9798724844e08fe364f2c7213972b532e7c",
    ),
    "reverie": Source(
        title="REVERIE's splits and its boxes of the objects within 3 m, by Qi et al. 2020, in one archive.",
        terms=_MATTERPORT_TERMS,
        address="https://github.com/YuankaiQi/REVERIE/archive/0fe0955705c4c998729c33f59b1a4e965ab86e27.zip",
        folder=LAYOUT["foreground"][0],
        kind="archive",
        member="tasks/REVERIE/data/BBox",
        above=tuple(f"REVERIE_{split}.json" for split in ("train", "val_seen", "val_unseen", "test")),
        digest="68582a52f252b55890b25ec3adad616a386c07a3cb9d857bc6ff5e25adc3cc22",
    ),
    "ndh": Source(
        title="Both validation splits of Navigation from Dialog History, by Thomason et al. 2019 (4 MB).",
        terms=_MATTERPORT_TERMS,
        address=f"{_RAW}/weituo12321/PREVALENT_R2R/8f5bbba9c039d94b3ebd57eae23bb6092eac416b/tasks/NDH/data",
        folder=NDH.places[0],
        files=("val_seen.json", "val_unseen.json"),
        digest="c1af5d262a63870c05a70b6931a1a8d1b6af96dcf3f1c1320ecab0d3c64c6273",
    ),
    "rxr": Source(
        title="Room-Across-Room's guide annotations for all five splits, by Ku et al. 2020 (101 MB).",
        terms=f"CC BY; its paths lie in Matterport3D's houses, so also {_MATTERPORT_TERMS}",
        # RxR's README links storage.cloud.google.com, which is for a browser that is signed in.
        address="https://storage.googleapis.com/rxr-data",
        folder=RxR.places[0],
        kind="bucket",
        files=tuple(
            f"rxr_{split}_guide.jsonl.gz"
            for split in ("val_unseen", "val_seen", "test_standard_public", "test_challenge_public", "train")
        ),
    ),
    "captions": Source(
        title="LangNav's model-made captions and detected boxes for every view (118 MB).",
        terms=f"MIT; derived from Matterport3D, so also {_MATTERPORT_TERMS}",
        address=f"{_RAW}/pbw-Berwin/LangNav/f2536e620a05cfba33083b16bc6140eed7213731"
        "/img_features/r2r_blip_DETR_vis2text",
        folder=LAYOUT["captions"][0],
        for_each_house="{scan}.json",
        digest="0ee173478bdd843ea2861a161d09be6ae4986122dc6d08ca3290f1c874ceb58f",
    ),
    "stanza": Source(
        title="Stanza's English part-of-speech tagger, by the Stanford NLP Group.",
        terms="Apache 2.0, https://github.com/stanfordnlp/stanza",
        address=f"{_RAW}/stanfordnlp/stanza-resources/main",
        folder=LAYOUT["stanza"][0],
        kind="stanza",
    ),
    "fgr2r": Source(
        title="Fine-Grained R2R's sub-instructions for both validation splits, by Hong et al. 2020 (3 MB).",
        terms=f"MIT; derived from R2R, so also {_MATTERPORT_TERMS}",
        address=f"{_FGR2R}/data",
        folder="FGR2R",
        files=("FGR2R_val_seen.json", "FGR2R_val_unseen.json"),
        digest="a19cc5192669a724b6da8ae1f831023f8b06ed45f927b948b311544813d898bc",
    ),
    "touchdown": Source(
        title="Touchdown's street graph and routes, by Chen et al. 2019. No panoramas.",
        terms="CC BY 4.0, https://creativecommons.org/licenses/by/4.0/",
        address=f"{_RAW}/lil-lab/touchdown/2ad8ef2664d1aa8ff1a8eebf88b9e88b2cb1d1c6",
        folder="touchdown",
        files=("graph/nodes.txt", "graph/links.txt"),
        digest="4e5c6dac78a53e3ab3b8bd2cd02585676c8ad41dbb74c4e20034075b9c430d3d",
        blobs={
            "data/train.json": "997772fd8e62753011cfed12bd8f920acc0a50d3",
            "data/dev.json": "59de00b9852a71d5d9ce27b0062e0f9fa09f3041",
            "data/test.json": "a3262bd6731378b44d5c285591f73a83a7848e54",
        },
    ),
}

BUILDS = {dataset.source: dataset.build for dataset in (R4R(), R2RBack())}
"""What is made from the folder's R2R, and not downloaded."""


def how_to_get_photos(root: Path) -> str:
    scans = root / LAYOUT["photos"][0]
    return (
        "vlnviz never downloads Matterport3D's photos: you must apply for them yourself.\n"
        f"1. Sign the Terms of Use, {_TERMS_OF_USE}, and send them to matterport3d@googlegroups.com.\n"
        "   https://niessner.github.io/Matterport/ has the details.\n"
        "2. With the script that you are sent, download matterport_skybox_images. Nothing else is needed.\n"
        f"3. It writes v1/scans/<scan>/matterport_skybox_images.zip. Unpack each archive into {scans},\n"
        "   not beside itself: its files' names start with <scan>/matterport_skybox_images/.\n"
        "   Each viewpoint needs <viewpoint>_skybox0_sami.jpg to <viewpoint>_skybox5_sami.jpg,\n"
        "   or the simulator's merged <viewpoint>_skybox_small.jpg."
    )

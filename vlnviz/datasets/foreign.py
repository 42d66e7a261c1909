"""Tells apart the datasets whose files and ids look like R2R's, but whose scores follow other rules."""

import re
from collections.abc import Container
from contextlib import suppress
from pathlib import Path

from vlnviz.datasets.folder import DataFolder
from vlnviz.storage.errors import InputError
from vlnviz.storage.files import read_head
from vlnviz.storage.memo import kept

R2R_PLACES = ("R2R", "tasks/R2R/data", "r2r/data/default", "R2R/annotations", "annotations")
NO_SOON = "SOON is not offered: its episodes and metrics are its own, and R2R's would give it wrong scores."

_TITLES = {"r2r-back": "R2R-Back", "r4r": "R4R", "reverie": "REVERIE", "ndh": "NDH"}
_MARKS = {
    "midstop": "r2r-back",
    "first_path_id": "r4r",
    **dict.fromkeys(("objId", "predObjId", "pred_objid"), "reverie"),
    **dict.fromkeys(("start_pano", "inst_idx"), "ndh"),
}
"""Fields that only one dataset's annotations and results have. File names mislead."""


def foreign_dataset(dataset: str, why: str, place: object, title: str = "") -> InputError:
    title = title or _TITLES[dataset]
    owner = f"of {title}" if title.endswith("s") else f"{title}'s"
    return InputError(
        f"{place}: {why}, so this file is {owner}, and another dataset's rules would give it wrong scores. "
        f"Give --dataset {dataset}."
    )


def mark_in(fields: Container[str]) -> str:
    """The field that gives a record's dataset away, if there is one."""
    return next((mark for mark in _MARKS if mark in fields), "")


def refuse_foreign(fields: Container[str], place: object, dataset: str) -> None:
    for mark, owner in _MARKS.items():
        if mark in fields and owner != dataset.lower():
            raise foreign_dataset(owner, f"has the field `{mark}`", place)


def refuse_soon(trajectory: object, place: object) -> None:
    """SOON's results hold the path beside the direction in which the object lies."""
    held = trajectory[0] if isinstance(trajectory, list) and trajectory else trajectory
    if isinstance(held, dict) and "obj_heading" in held:
        raise InputError(f"{place}: has the shape of SOON's results, with `obj_heading`. {NO_SOON}")


@kept(256)
def owner_of(_: DataFolder, file: Path) -> str:
    """The dataset that a file's first records are marked as, if any."""
    with suppress(InputError):  # whoever reads the whole file says what is wrong
        return _MARKS.get(mark_in(re.findall(r'"(\w+)"\s*:', read_head(file))), "")
    return ""


def named_as_r2r(folder: DataFolder, dataset: str) -> dict[str, Path]:
    """A dataset's files that lie in R2R's places under R2R's names, by split."""
    files = folder.matches(R2R_PLACES, r"R2R_(\w+?)(?:_enc)?\.json")
    return {split.lower(): file for split, file in files.items() if owner_of(folder, file) == dataset}

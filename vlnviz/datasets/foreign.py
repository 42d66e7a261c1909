"""Datasets whose files and ids look like R2R's, but whose scores follow other rules."""

from collections.abc import Container

from vlnviz.storage.errors import InputError

_MARKS = {
    "R2R-Back": ("midstop",),
    "R4R": ("first_path_id",),
    "REVERIE": ("objId", "predObjId", "pred_objid"),
    "NDH": ("start_pano", "inst_idx"),
}
"""Fields that only a dataset's annotations and results have. File names mislead."""


def foreign_dataset(dataset: str, why: str, place: object) -> InputError:
    return InputError(
        f"{place}: {why}, so this file is {dataset}'s. vlnviz does not read {dataset}, and R2R's rules "
        f"would give it wrong scores. Use {dataset}'s own scorer."
    )


def refuse_foreign(fields: Container[str], place: object) -> None:
    for dataset, marks in _MARKS.items():
        for mark in marks:
            if mark in fields:
                raise foreign_dataset(dataset, f"has the field `{mark}`", place)

"""Lists the runs on disk, whether they are current or not. Only the store may ask."""

from collections.abc import Callable, Iterable
from pathlib import Path

from vlnviz.storage.errors import InputError
from vlnviz.studies.rows import metrics_among
from vlnviz.studies.run import Run
from vlnviz.studies.runs.files import PENDING, read_header


def run_files(folder: Path) -> list[Path]:
    """The files of a folder, without those of a set that is not yet whole."""
    pending = _pending_sets(folder)
    files = sorted(folder.glob("*.parquet"))
    pending |= _pending_sets(folder)  # before and after, since a set may begin or end meanwhile
    return [file for file in files if file.stem.rpartition(".")[2] not in pending]


def runs_in(file: Path) -> list[Run]:
    header = read_header(file)
    metrics = metrics_among(header.columns)
    return [Run(about, file, metrics, key) for key, about in header.runs.items()]


def list_runs(folders: Iterable[Path], warn: Callable[[str], None] = lambda _: None) -> list[Run]:
    """The runs in some folders. `warn` hears of the files that cannot be read."""
    found: dict[tuple[object, ...], Run] = {}
    for file in (file for folder in folders for file in run_files(folder)):
        try:
            runs = runs_in(file)
        except InputError as error:
            warn(str(error))
            continue
        for run in runs:
            about = run.about
            made = (about.place, about.created)
            # A run of an older format that has been checked is stored again, with what it lacked.
            if made not in found or about.goals or about.imagery:
                found[made] = run
    return list(found.values())


def _pending_sets(folder: Path) -> set[str]:
    return {marker.stem for marker in folder.glob(f"*{PENDING}")}

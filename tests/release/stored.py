"""Where each release's files and records lie, in a folder named after its commit. See `record.py`."""

import csv
import json
import shutil
from dataclasses import dataclass
from pathlib import Path

import pytest


@dataclass(frozen=True)
class Release:
    commit: str

    def __str__(self):
        return self.commit

    @property
    def fixtures(self):
        return Path(__file__).parent / self.commit / "fixtures"

    def unpack(self, folder):
        """Lays out a working folder as the release left it, with `data/` and `home/`.

        The made-up data is frozen with the files, since stored runs are keyed by its content.
        """
        shutil.copytree(self.fixtures, folder, dirs_exist_ok=True)
        shutil.unpack_archive(folder / "data.zip", folder / "data")
        return folder

    def has_record(self, name):
        return self._record_file(name).exists()

    def recorded(self, name):
        return json.loads(self._record_file(name).read_text("utf-8"))

    def record(self, name, value):
        file = self._record_file(name)
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(json.dumps(value, indent=1, ensure_ascii=False) + "\n", "utf-8")

    def _record_file(self, name):
        return Path(__file__).parent / self.commit / "records" / f"{name}.json"


FIRST = Release("5eebee6")
NEWEST = Release("39ecbb4")
RELEASES = [FIRST, NEWEST]

# Intervals and tests are worked out when a table is shown, so they are no part of what was stored.
_STORED_FIELDS = (
    *("agent", "dataset", "split", "setting", "rate", "mask_style", "metric", "n", "seeds", "score"),
    *("instructions", "viewpoints_per_path", "tokens_per_instruction", "unique_objects", "direction_share"),
)


def stored_fields(rows):
    return [{key: value for key, value in row.items() if key in _STORED_FIELDS} for row in rows]


def assert_holds(rows, released):
    """Later releases may add rows and fields."""
    assert released
    for row in released:
        found = [{key: it.get(key) for key in row} for it in rows]
        assert pytest.approx(row, abs=1e-5) in found, (row, found)


def rows_of(table):
    """A `vlnviz.Table` as plain data."""
    return json.loads(table.to_pandas().to_json(orient="records"))


def read_table(file):
    def value(cell):
        return float(cell) if cell.replace(".", "", 1).isdigit() else cell

    with Path(file).open(encoding="utf-8-sig") as opened:
        return [{name: value(cell) for name, cell in row.items()} for row in csv.DictReader(opened)]

"""Where the release's files and records lie. `record.py` made them."""

import csv
import json
import shutil
from pathlib import Path

FIXTURES = Path(__file__).parent / "fixtures"
RECORDS = Path(__file__).parent / "records"

STUDIES = [
    "study table-4 table-6 --dataset r2r --agent envdrop-mini --seeds 2",
    "study --setting flip --dataset r2r --agent demo-colour-mini",
    "study --setting mask-direction --rate 0.5 --mask-style literal --dataset touchdown --agent arc-mini "
    "--seeds 1",
]


def unpack(folder):
    """The made-up data is frozen with the files, since stored runs are keyed by its content."""
    shutil.copytree(FIXTURES, folder, dirs_exist_ok=True)
    shutil.unpack_archive(folder / "data.zip", folder / "data")
    return folder


def read_table(file):
    def value(cell):
        return float(cell) if cell.replace(".", "", 1).isdigit() else cell

    with Path(file).open(encoding="utf-8-sig") as opened:
        return [{name: value(cell) for name, cell in row.items()} for row in csv.DictReader(opened)]


def recorded(name):
    return json.loads((RECORDS / f"{name}.json").read_text("utf-8"))


def record(name, value):
    RECORDS.mkdir(exist_ok=True)
    (RECORDS / f"{name}.json").write_text(json.dumps(value, indent=1, ensure_ascii=False) + "\n", "utf-8")

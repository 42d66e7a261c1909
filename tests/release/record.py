"""Makes the newest release's `fixtures/` and `records/`, by running its code on made-up data:

    git archive 39ecbb4 vlnviz | tar -x -C RELEASE
    PYTHONPATH=RELEASE:. python tests/release/record.py REAL_DATA [PART ...]

Never make these files with later code. A later release gets a folder of its own beside them, and this script
is then adapted to it. An earlier release's files are frozen: the history of this script shows their making.
"""

import os
import shutil
import sys
from collections import defaultdict
from contextlib import chdir
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

from tests.release import walks
from tests.release.stored import FIRST, NEWEST, RELEASES
from tests.reverie_world import write_reverie
from tests.route_world import write_routes


def make_data():
    """The first release's data, with the datasets that came later."""
    shutil.unpack_archive(FIRST.fixtures / "data.zip", "data")
    write_routes(write_reverie(Path("data")))
    shutil.make_archive(str(NEWEST.fixtures / "data"), "zip", "data")


def record_walks():
    lab_of = cache(lambda source: walks.open_lab(source, Path.cwd(), lambda: REAL_DATA))
    records = defaultdict(dict)
    for world, agent in walks.PATHS:
        sample = walks.SAMPLES[world]
        if agent not in walks.released_paths(world, RELEASES[:-1]):
            records[f"paths-{world}"][agent] = walks.paths_by_setting(lab_of(sample.source), sample, agent)
    for world, agent in walks.STEPS:
        sample = walks.SAMPLES[world]
        records[f"steps-{world}"][agent] = walks.steps_by_job(lab_of(sample.source), sample, agent)
    for name, record in records.items():
        NEWEST.record(name, record)


PARTS = {"data": make_data, "walks": record_walks}

if __name__ == "__main__":
    REAL_DATA = Path(sys.argv[1]).resolve()
    for part in sys.argv[2:] or PARTS:
        with TemporaryDirectory() as scratch, chdir(scratch):
            os.environ["VLNVIZ_HOME"] = str(Path("home").resolve())
            PARTS[part]()

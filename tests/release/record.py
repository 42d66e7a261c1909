"""Makes `fixtures/` and `records/`. It runs on the released code, commit 5eebee6, and imports its modules:

    git worktree add RELEASE 5eebee6
    PYTHONPATH=RELEASE:. python tests/release/record.py REAL_DATA

Never make these files with later code. A later release gets files of its own beside them.
"""
# ruff: noqa: I001  (modules that have moved since would be sorted as third parties)

import json
import os
import shlex
import shutil
import sys
from contextlib import chdir
from dataclasses import asdict, replace
from pathlib import Path
from tempfile import TemporaryDirectory

import torch
from typer.testing import CliRunner

from tests.landmark_world import write_fine_grained
from tests.photo_world import write_photos
from tests.release import surface
from tests.release.script import SCRIPT
from tests.release.stored import FIXTURES, STUDIES, read_table, record, unpack
from tests.release.walks import open_lab, walk_everywhere
from tests.street_world import write_street_folder
from tests.tiny_world import write, write_tiny_folder
from vlnviz.agents.envdrop import EnvDrop, EnvDropConfig
from vlnviz.cli.main import app
from vlnviz.datasets.annotations import Annotations
from vlnviz.datasets.division import Division
from vlnviz.evaluation.provenance import describe_data
from vlnviz.evaluation.saved_views import SavedView, move_view, save_view
from vlnviz.navigation.selection import Selection
from vlnviz.training import courses, loop

# Intervals and tests are worked out when a table is shown, so they are no part of what was stored.
STORED_FIELDS = (
    *("agent", "dataset", "split", "setting", "rate", "mask_style", "metric", "n", "seeds", "score"),
    *("instructions", "viewpoints_per_path", "tokens_per_instruction", "unique_objects", "direction_share"),
)


def vlnviz(line):
    done = CliRunner().invoke(app, shlex.split(line), catch_exceptions=False)
    assert done.exit_code == 0, done.output
    return done.stdout


def make_data():
    data = write_street_folder(write_tiny_folder(Path("data")))
    write_photos(data)
    for split in ("train", "val_unseen"):
        write_fine_grained(data, split)
    shutil.make_archive("data", "zip", data)
    return open_lab(data.resolve())


def make_home(lab, episodes):
    for line in STUDIES:
        vlnviz(f"{line} --data data --workers 1")
    write(Path("results.json"), [{"instr_id": it.id, "path": it.path[:2]} for it in episodes])
    for setting in ("vanilla", "mask-direction"):
        vlnviz(f"score results.json --data data --save-as 'my agent' --setting {setting}")
    mine, first, second = Annotations.of(lab.folder, "r2r", "val_unseen"), episodes[0], episodes[3]
    comma, end = first.instruction.index(",") + 1, len(first.instruction)
    mine.save(Division(first, (comma, end), (1, 3)), "split", 0)
    mine.save(Division(first, (comma, end), (2, 3)), "corrected", 1)
    mine.save(
        Division(second, (second.instruction.index(".") + 1, len(second.instruction)), (2, 3)), "draft", 0
    )
    view = Selection(dataset="r2r", split="val_unseen", episode="3_0", agent="envdrop-mini")
    save_view(SavedView("Flipped", view.changed(vision="flip").query))
    save_view(
        left := SavedView("Côté gauche", view.changed(words="mask-direction", masked=(0, 3), step=2).query)
    )
    save_view(SavedView("In the demo", view.changed(episode="10_0", agent="demo-mini").query, demo=True))
    move_view(left, -1)


def make_agent(lab):
    torch.manual_seed(0)
    config = EnvDropConfig(features=8, angles=4, words=8, hidden=8, pose=4, mini=True)
    agent = EnvDrop(courses.caption_traits("tiny", "EnvDrop"), config, courses.caption_vocabulary(lab))
    course = replace(courses.caption_course(lab, agent), impatiences=(0.25,))
    list(
        loop.train(
            agent, course, loop.Schedule(updates=60, learning_rate=0.03, checks=1), Path("agent.safetensors")
        )
    )


def stored_fields(rows):
    return [{key: value for key, value in row.items() if key in STORED_FIELDS} for row in rows]


def describe_stored(lab, episodes):
    studies, tables, agent = {}, {}, lab.agent("agent.safetensors")
    for line in STUDIES:
        printed = json.loads(vlnviz(f"{line} --data data --json"))["tables"]
        studies[line] = {table["name"]: stored_fields(table["rows"]) for table in printed}
    for table in ("table-4", "table-6"):
        vlnviz(f"export {table} --data data --view dataset=r2r&split=val_unseen --out table.csv")
        own = [row for row in read_table("table.csv") if row.get("instructions", 12) == 12]  # not shipped
        tables[table] = stored_fields(own)
    steps = lab.rollout(agent, episodes[0]).steps
    return {
        "fingerprint": describe_data(lab.folder, episodes).fingerprint,
        "studies": studies,
        "tables": tables,
        "traits": asdict(agent.traits),
        "probabilities": [round(it.probability, 6) for step in steps for it in step.candidates],
    }


def make_fixtures():
    lab = make_data()
    episodes = lab.episodes("r2r", "val_unseen")
    make_home(lab, episodes)
    make_agent(lab)
    for form in ("tsv", "hdf5"):
        vlnviz(f"features --data data --encoder demo-colour --format {form} --out features")
    shutil.rmtree(FIXTURES, ignore_errors=True)
    shutil.copytree(".", FIXTURES, ignore=shutil.ignore_patterns("data", ".*", "*.lock"))
    record("stored", describe_stored(lab, episodes))


def record_surface():
    record("library", surface.library())
    record("commands", surface.commands())
    record("parameters", Selection.__struct_fields__)
    unpack(Path())
    fields = {}
    for line in SCRIPT:
        if "--json" in line or "out.json" in line:
            printed = vlnviz(line)
            fields[line] = sorted(
                surface.fields_of(json.loads(printed or Path("out.json").read_text("utf-8")))
            )
    record("json-fields", fields)


if __name__ == "__main__":
    real_data = Path(sys.argv[1]).resolve()
    for part in (make_fixtures, record_surface):
        with TemporaryDirectory() as scratch, chdir(scratch):
            os.environ["VLNVIZ_HOME"] = str(Path("home").resolve())
            part()
    for file, paths in walk_everywhere(real_data):
        record(file, paths)

"""Makes the newest release's `fixtures/` and `records/`, by running its code on made-up data:

    git archive 39ecbb4 vlnviz | tar -x -C RELEASE
    PYTHONPATH=RELEASE:. python tests/release/record.py REAL_DATA [PART ...]

Never make these files with later code. A later release gets a folder of its own beside them, and this script
is then adapted to it. An earlier release's files are frozen: the history of this script shows their making.
The `own_*.py` files among the fixtures are a user's, and are written by hand.
"""

# ruff: noqa: I001, RUF100  (modules that move after the release would be sorted as third parties)

import json
import os
import shlex
import shutil
import subprocess
import sys
from collections import defaultdict
from contextlib import chdir, contextmanager
from dataclasses import asdict
from functools import cache
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

import openai
from typer.testing import CliRunner

from benchmarks.chat_server import chat_server
from tests.release import jobs, manual, surface, walks
from tests.release.script import SCRIPT
from tests.release.stored import FIRST, NEWEST, RELEASES, read_table, rows_of, stored_fields
from tests.reverie_world import duet_results, write_reverie
from tests.route_world import write_routes
from tests.tiny_world import write
from vlnviz import Lab
from vlnviz.cli.main import app
from vlnviz.datasets.division import Division
from vlnviz.landmarks.annotations import Annotations
from vlnviz.session.saved_views import SavedView, move_view, remove_view, save_view
from vlnviz.session.selection import Selection
from vlnviz.training import loop


def vlnviz(line):
    with patch.dict(os.environ):
        done = CliRunner().invoke(app, shlex.split(line), catch_exceptions=False)
    assert done.exit_code == 0, done.output
    return done.stdout


def study(line):
    printed = json.loads(vlnviz(f"{line} {jobs.LAB} --workers 1 --json"))["tables"]
    return {table["name"]: stored_fields(table["rows"]) for table in printed}


@contextmanager
def made_up_model():
    """Sends what is meant for `jobs.ENDPOINT` to a server of this process."""
    client = openai.OpenAI
    with chat_server() as server:
        with patch("openai.OpenAI", lambda **given: client(**given | {"base_url": server.endpoint})):
            yield
        assert server.requests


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


def make_agents():
    """Trains an agent to the end, and again as far as its first check."""
    train = loop.train
    with jobs.training_small():
        vlnviz(f"{jobs.TRAIN} --out agent.safetensors")
        with patch.object(loop, "train", lambda *given: islice(train(*given), 1)):
            vlnviz(f"{jobs.TRAIN} --out unfinished.safetensors")


def make_imports(episodes):
    write(Path("results.json"), [{"instr_id": it.id, "path": it.path[:2]} for it in episodes])
    vlnviz("score results.json --data data --save-as 'my agent'")
    vlnviz("score results.json --data data --save-as labelled")
    vlnviz("score results.json --data data --save-as labelled --label 'no depth'")
    reasoned = [
        {"instr_id": it.id, "trajectory": it.path[:2], "reasoning": ["I go on.", "I stop."]}
        | {"prompts": ["Where to?", "And now?"]}
        for it in episodes
    ]
    write(Path("reasoned.json"), reasoned)
    vlnviz("score reasoned.json --data data --save-as reasoner")
    write(Path("found.json"), duet_results())
    vlnviz("score found.json --data data --dataset reverie --convention duet --save-as finder")
    vlnviz("ablate table-6 --data data --tagger offline --seeds 2 --out ablated")
    results = []
    for entry in json.loads(Path("ablated/manifest.json").read_text("utf-8"))["files"]:
        file = Path("ablated", entry["file"])
        results.append(str(file.with_name("results.json")))
        subprocess.run([sys.executable, "own_program.py", file, results[-1]], check=True)
    vlnviz(f"score {' '.join(results)} --data data --save-as set")


def make_annotations(lab, episodes):
    mine, first, second = Annotations.of(lab.folder, "r2r", "val_unseen"), episodes[0], episodes[3]
    comma, end = first.instruction.index(",") + 1, len(first.instruction)
    mine.save(Division(first, (comma, end), (1, 3)), "split", 0)
    mine.save(Division(first, (comma, end), (2, 3)), "corrected", 1)
    ends = (second.instruction.index(".") + 1, len(second.instruction))
    mine.save(Division(second, ends, (2, 3)), "draft", 0)


def make_views():
    view = Selection(dataset="r2r", split="val_unseen", episode="3_0", agent="envdrop-mini")
    views = [
        SavedView("Flipped", view.changed(vision="flip").query, page="panorama"),
        SavedView("Côté gauche", view.changed(words="mask-direction", masked=(0, 3), step=2).query),
        SavedView("In the demo", view.changed(episode="10_0", agent="demo-mini").query, demo=True),
        SavedView("Table 6", view.changed(table="table-6", metric="spl").query, page="results"),
        SavedView("Dropped", view.changed(words="mask-object").query, page="episodes"),
        SavedView("Two agents", view.changed(a="set", b="envdrop-mini", by="turns").query, page="compare"),
        SavedView("My weights", view.changed(agent="rcm-mini (yours)").query),
        SavedView("Dropped later", view.changed(step=3).query),
    ]
    for saved in views:
        save_view(saved)
    move_view(views[1], -1)
    remove_view(views[4])
    remove_view(views[7])
    return {saved.name: saved.link for saved in views}


def make_stored():
    shutil.unpack_archive(NEWEST.fixtures / "data.zip", "data")
    kept = [NEWEST.fixtures / "data.zip", *NEWEST.fixtures.glob("own_*.py")]
    for file in kept:
        shutil.copy(file, ".")
    Path("ids.txt").write_text("1_0\n3_0\n", "utf-8")
    Path("words.txt").write_text("left\ntable\n", "utf-8")
    Path("prompt.txt").write_text("$instruction\n$options\n", "utf-8")
    lab = Lab("data", tagger="offline", device="cpu")
    episodes = lab.episodes("r2r", "val_unseen")
    make_agents()
    make_imports(episodes)
    make_annotations(lab, episodes)
    stored = {"views": make_views(), "studies": {}, "runs": {}, "exports": {}}
    for line in [*jobs.REUSED_STUDIES.values(), *jobs.OTHER_STUDIES.values()]:
        stored["studies"][line] = study(line)
    with made_up_model():
        for line in jobs.PAID_STUDIES.values():
            stored["studies"][line] = study(f"{line} --yes")
        for line in jobs.PAID_RUNS.values():
            vlnviz(f"{line} {jobs.LAB} --max-calls 0 --out out.json")
            results = json.loads(Path("out.json").read_text("utf-8"))
            stored["runs"][line] = {it["instr_id"]: [at[0] for at in it["trajectory"]] for it in results}
    for line in jobs.EXPORTS.values():
        vlnviz(f"{line} --data data --out out.csv")
        own = [row for row in read_table("out.csv") if row.get("instructions", 12) == 12]  # not shipped
        stored["exports"][line] = stored_fields(own)
    agent = lab.agent("agent.safetensors")
    steps = lab.rollout(agent, episodes[0]).steps
    stored["traits"] = asdict(agent.traits)
    stored["probabilities"] = [round(it.probability, 6) for step in steps for it in step.candidates]
    NEWEST.record("stored", stored)
    shutil.rmtree(NEWEST.fixtures)
    left_out = shutil.ignore_patterns("data", ".*", "*.lock", "out.*", "__pycache__", "commands")
    shutil.copytree(".", NEWEST.fixtures, ignore=left_out)


def record_surface():
    NEWEST.record("library", surface.library())
    NEWEST.record("commands", surface.commands())
    NEWEST.record("parameters", Selection.__struct_fields__)
    fields = {}
    for line in SCRIPT:
        if "--json" in line or "out.json" in line:
            with working_folder():
                NEWEST.unpack(Path())
                printed = vlnviz(line) or Path("out.json").read_text("utf-8")
                fields[line] = sorted(surface.fields_of(json.loads(printed)))
    NEWEST.record("json-fields", fields)


def record_manual():
    NEWEST.unpack(Path())
    shutil.rmtree("home")
    tables, values = manual.follow()
    NEWEST.record("manual", {"tables": {name: rows_of(it) for name, it in tables.items()}, "values": values})


@contextmanager
def working_folder():
    with TemporaryDirectory() as scratch, chdir(scratch), patch.dict(os.environ):
        os.environ["VLNVIZ_HOME"] = str(Path("home").resolve())
        yield


PARTS = {
    "data": make_data,
    "walks": record_walks,
    "stored": make_stored,
    "surface": record_surface,
    "manual": record_manual,
}

if __name__ == "__main__":
    REAL_DATA = Path(sys.argv[1]).resolve()
    for part in sys.argv[2:] or PARTS:
        with working_folder():
            PARTS[part]()

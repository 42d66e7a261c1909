"""What users stored with the release opens whole, and finished work is not done again."""

import base64
import json
import re
import shutil
from dataclasses import asdict
from pathlib import Path

import numpy as np
import pytest
import torch
from safetensors.torch import load_file
from streamlit.testing.v1 import AppTest

from tests.release.stored import FIRST, read_table
from vlnviz import Ablation, Agent, Decision, Lab, Traits
from vlnviz.landmarks.annotations import Annotations

APP = Path(__file__).parents[2] / "app.py"
STORED = FIRST.recorded("stored")


@pytest.fixture(autouse=True)
def data(released, monkeypatch):
    monkeypatch.setenv("VLNVIZ_DATA", str(released / "data"))
    return released / "data"


@pytest.fixture
def reuse(cli):
    """Runs a study that must compute nothing."""

    def study(line, *more):
        done = cli(*line.split(), *more, "--tagger", "offline", "--device", "cpu", "--workers", 1, "--json")
        assert done.code == 0 and re.search(r"\b0 computed", done.err), done.err
        return {table["name"]: table["rows"] for table in json.loads(done.out)["tables"]}

    return study


def shown(page, **parameters):
    app = AppTest.from_file(APP, default_timeout=120)
    app.query_params.update(parameters)
    assert not app.run().switch_page(f"pages/{page}.py").run().exception
    return app


def assert_holds(rows, released):
    """Later releases may add rows and fields."""
    assert released
    for row in released:
        assert any({key: it.get(key) for key in row} == pytest.approx(row) for it in rows), row


@pytest.mark.parametrize("line", STORED["studies"], ids=["houses", "photos", "streets"])
def test_a_stored_study_is_reused_and_gives_its_numbers(reuse, line):
    tables = reuse(line)
    for name, rows in STORED["studies"][line].items():
        assert_holds(tables[name], rows)


@pytest.mark.parametrize("table", STORED["tables"])
def test_stored_counts_runs_and_imported_runs_fill_their_tables(cli, table):
    assert cli("export", table, "--view", "dataset=r2r&split=val_unseen", "--out", "table.csv").code == 0
    assert_holds(read_table("table.csv"), STORED["tables"][table])


def test_an_imported_run_keeps_its_paths():
    """Its agent goes one edge along a route of three, 2.5 m each."""
    app = shown("walkthrough", episode="3_0", agent="my agent")
    assert not app.warning and "5.0 m from the goal" in " ".join(it.value for it in app.markdown).replace(
        "\\", ""
    )


@pytest.mark.parametrize(
    ("source", "line", "agents"),
    [
        ("demo", "study table-6 table-8 table-10 table-12 figure-2 baselines --dataset r2r", 4),
        ("real", "study table-6 table-8 table-10 table-12 figure-2 baselines --dataset r2r", 8),
        ("real", "study table-6 table-8 baselines --dataset touchdown --dataset map2seq", 6),
    ],
    ids=["demo", "r2r", "streets"],
)
def test_the_shipped_studies_are_reused(reuse, request, monkeypatch, source, line, agents):
    monkeypatch.delenv("VLNVIZ_DATA")
    shutil.rmtree("home")
    tables = reuse(line, *(("--data", request.getfixturevalue("real_data")) if source == "real" else ()))
    assert len({row["agent"] for row in tables["baselines"]}) >= agents


def test_annotations_give_their_newest_finished_pairs(cli):
    assert cli("landmarks", "export", "--out", "pairs.json").code == 0
    exported = json.loads(Path("pairs.json").read_text("utf-8"))
    assert [(it["sub_paths"], it["sub_instructions"]) for it in exported] == [
        (
            [["a", "b", "c"], ["c", "f"]],
            ["Walk forward past the table,", "turn left and stop by the second door."],
        )
    ]


def test_annotations_keep_their_earlier_revisions_and_drafts():
    lab = Lab("data", device="cpu")
    mine, episodes = Annotations.of(lab.folder, "r2r", "val_unseen"), lab.episodes("r2r", "val_unseen")
    histories = [[(it.number, it.status, it.landmarks) for it in mine.history(episodes[at])] for at in (0, 3)]
    assert histories == [[(1, "split", (1, 3)), (2, "corrected", (2, 3))], [(1, "draft", (2, 3))]]


def test_saved_views_keep_their_order_links_and_data():
    app = shown("present", episode="1_0")
    listed = " ".join(it.value for it in app.markdown).replace("\\", "").replace("\u2060", "")
    assert re.search(r"1\. Côté gauche.* 2\. Flipped.* 3\. In the demo", listed)
    buttons = [it for it in app.button if it.label == "Open"]
    assert [it.disabled for it in buttons] == [False, False, True]
    opened = {name: "".join(value) for name, value in buttons[0].click().run().query_params.items()}
    assert {
        "episode": "3_0",
        "words": "mask-direction",
        "masked": "0,3",
        "step": "2",
    }.items() <= opened.items()


def test_a_trained_agent_keeps_its_weights_traits_and_decisions():
    lab = Lab("data", device="cpu")
    agent = lab.agent("agent.safetensors")
    sizes = [
        sum(map(torch.numel, it.values())) for it in (agent.state_dict(), load_file("agent.safetensors"))
    ]
    assert sizes[0] == sizes[1] and STORED["traits"].items() <= asdict(agent.traits).items()
    trace = lab.rollout(agent, lab.episodes("r2r", "val_unseen")[0])
    probabilities = [it.probability for step in trace.steps for it in step.candidates]
    assert probabilities == pytest.approx(STORED["probabilities"], abs=1e-5)


class Onlooker(Agent):
    traits = Traits(name="onlooker", sees="demo-colour", max_steps=1)

    def decide(self, state, observation):
        self.seen = observation.views[0].numpy()
        return Decision(observation.moves.allowed.float(), state)


@pytest.mark.parametrize("suffix", ["tsv", "hdf5"])
def test_a_feature_file_gives_its_rows_and_its_origin(data, suffix):
    (data / "img_features").mkdir()
    for file in FIRST.fixtures.glob(f"features/demo-colour.{suffix}*"):
        shutil.copy(file, data / "img_features")
    lines = [line.split("\t") for line in Path("features/demo-colour.tsv").read_text().splitlines()]
    rows = {line[1]: np.frombuffer(base64.b64decode(line[5]), "<f4").reshape(36, 45) for line in lines}
    lab, agent = Lab("data", tagger="offline", device="cpu"), Onlooker()
    for episode in lab.episodes("r2r", "val_unseen"):
        lab.rollout(agent, episode)
        assert (agent.seen == rows[episode.path[0]]).all()
    assert f"demo-colour.{suffix}" in " ".join(lab.stand_ins(agent, Ablation()))
    # Photos may stand in for a missing twin only because the file's record names this very encoder.
    lab.rollout(agent, episode, Ablation(vision="flip"))
    assert (agent.seen != rows[episode.path[0]]).any()

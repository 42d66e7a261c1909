"""First mistakes, traces and figures from positions, and comparisons across the two tasks."""

import csv
import math
from pathlib import Path

import numpy as np
import pytest
from pypdf import PdfReader
from streamlit.testing.v1 import AppTest

import vlnviz
from tests.habitat_world import lines, positions, stats, write_lines, write_positions
from tests.outside import result_file
from tests.tiny_world import write
from vlnviz.export.figures import FIGURES
from vlnviz.ui import episodes

APP = Path(__file__).parents[2] / "app.py"


def per_episode(printed, *sides):
    printed("compare", *sides, "--per-episode", "each.csv")
    return {row["episode"]: row for row in csv.DictReader(Path("each.csv").read_text().splitlines())}


def test_episodes_are_tied_to_r2r_or_else_snapped_to_the_graph(data):
    lab = vlnviz.Lab(data)
    tied, snapped = lab.episode("5", "r2r-ce"), lab.episode("1", "r2r-ce", "val_seen")
    assert (tied.on_graph, tied.path, tied.heading) == (lab.episode("2_1"), tuple("adgh"), 0)
    assert (snapped.on_graph, snapped.path) == (snapped, tuple("ihe"))
    assert snapped.heading == pytest.approx(1.5 * math.pi)


def test_first_mistakes_come_from_positions(data, printed):
    rows = per_episode(printed, write_positions(Path("a.json")), write_positions(Path("b.json")))
    assert {key: (row["outcome_a"], row["step_a"]) for key, row in rows.items()} == {
        "1": ("success", ""),
        "2": ("wrong first step", "1"),
        "3": ("stopped early", "4"),
        "4": ("passed the goal", "12"),
        "5": ("passed the goal", "7"),
        "6": ("success", ""),
    }


def test_the_simulators_word_on_the_goal_decides_the_mistake(data, printed):
    walks = positions({4: "adghifc", 5: "adef", 6: "adgh"})
    run = [it | {"positions": walks[str(it["episode_id"])]} for it in lines(solved=(), ids=[4, 5, 6])]
    run[0]["os"], run[2]["ne"] = 1.0, 0.1
    rows = per_episode(printed, write_lines(Path("a.json"), run), write_positions(Path("b.json")))
    assert [rows[key]["outcome_a"] for key in "456"] == [
        "passed the goal",
        "later wrong turn",
        "out of steps",
    ]


def test_only_going_back_is_wandering(data, printed):
    file = write_positions(Path("a.json"), {1: "abcf", 2: "abcba"})
    rows = per_episode(printed, file, write_positions(Path("b.json")))
    assert (float(rows["1"]["retraced_a"]), float(rows["2"]["retraced_a"])) == (0, 0.5)


def test_scores_alone_show_what_a_stop_would_add(data, printed):
    found = printed("diagnose", write(Path("run.json"), stats()))
    assert found["gains"]["stop"]["value"] == 0.25
    assert "positions" in found["why_left_out"]["mistakes"]


@pytest.fixture
def stored(data, cli):
    for name, file in (
        ("walker", write_positions(Path("walker.json"))),
        ("scored", write(Path("scored.json"), stats())),
        ("on-graph", result_file(Path("graph.json"), lost=[1])),
    ):
        assert cli("score", file, "--sample", "--save-as", name).code == 0
    return data


@pytest.mark.parametrize("graph_side", ["graph.json", "on-graph"])
@pytest.mark.parametrize("dataset", ["r2r", "r2r-ce"])
def test_a_graph_run_is_paired_by_instruction_and_labelled(graph_side, dataset, stored, printed):
    found = printed("compare", graph_side, "scored", "--dataset", dataset, "--by", "turns")
    assert found["a"].endswith("(graph)") and found["b"] == "scored (continuous)"
    # The graph's run fails route 1, which is episodes 1 to 3. The continuous one solves 1 to 6.
    assert (found["n"], found["wins"], found["losses"], found["measured_on"]) == (
        12,
        6,
        3,
        "R2R-CE val_unseen",
    )
    assert found["verdict"].startswith("Two different tasks") and " is " not in found["verdict"]


def test_a_graph_agent_walks_only_the_continuous_runs_instructions(stored, printed, refusal):
    assert printed("compare", "walker", "shortest")["n"] == 6
    assert printed("compare", "scored", "shortest", "--limit", "4")["n"] == 4
    assert "two tasks" in refusal("compare", "scored,on-graph", "shortest")
    assert "different tasks" in refusal("diagnose", "scored", "--against", "on-graph")


def test_a_trace_steps_by_the_metre_and_faces_the_way_it_came(stored):
    lab = vlnviz.Lab(stored)
    trace = lab.rollout("walker", lab.episode("1", "r2r-ce"))
    assert "".join(trace.path) == "aabbcccff"
    assert [step.away for step in trace.steps[:4]] == pytest.approx([0, 1, 0.5, 0.5])
    assert np.degrees([step.heading for step in trace.steps]).round().tolist() == [90] * 6 + [0] * 3
    assert trace.steps[5].chosen.heading == pytest.approx(-math.pi / 2)
    assert trace.positions.points[-1].tolist() == pytest.approx([5, 2.5, 0.11])


@pytest.mark.parametrize(
    "view", ["agent=walker", "agent=scored", "agent=walker&versus=duet-mini", "agent=on-graph&versus=walker"]
)
def test_every_figure_is_drawn_or_refused(view, stored, cli):
    link, drawn = f"dataset=r2r-ce&episode=4&step=3&{view}", set()
    for name in FIGURES:
        done = cli("export", name, "--view", link, "--out", f"{name}.svg")
        assert done.code in (0, 2), done.err
        drawn |= {name} if done.code == 0 else set()
    assert drawn >= {"episode", "map", "instruction", "panorama"}
    assert "Nearest viewpoint" in Path("panorama.svg").read_text()
    assert ("no positions" in Path("map.svg").read_text()) == ("scored" in view)


def test_tables_reports_and_maps_of_files_are_exported(stored, cli):
    for arguments in (
        ["comparison", "--view", "dataset=r2r-ce&a=walker&b=on-graph", "--out", "comparison.pdf"],
        ["diagnosis", "--view", "dataset=r2r-ce&agent=walker", "--out", "walker.html"],
        ["diagnosis-scores", "--view", "dataset=r2r-ce&agent=walker", "--out", "scores.pdf"],
        ["baselines", "--view", "dataset=r2r-ce", "--out", "baselines.tex"],
        ["episode", "--view", "dataset=r2r-ce&episode=4&agent=walker", "--out", "episode.html"],
        [
            "map",
            "--view",
            "dataset=r2r-ce&episode=4",
            "--results",
            "walker.json",
            "--results",
            "graph.json",
            "--out",
            "map.svg",
        ],
    ):
        assert (done := cli("export", *arguments)).code == 0, done.err
    assert "different tasks" in " ".join(PdfReader("comparison.pdf").pages[0].extract_text().split())
    assert "an estimated 33.3% to 33.3%" in Path("walker.html").read_text()
    assert "R2R-CE" in Path("baselines.tex").read_text()


@pytest.mark.parametrize("agent", ["walker", "scored", "on-graph"])
def test_every_page_opens(agent, stored):
    app = AppTest.from_file(APP, default_timeout=120)
    app.query_params.update({"dataset": "r2r-ce", "agent": agent})
    app.run()
    for page in (
        "walkthrough",
        "episodes",
        "panorama",
        "landmarks",
        "results",
        "compare",
        "diagnosis",
        "present",
        "data",
    ):
        app.switch_page(f"pages/{page}.py").run()
        assert not app.exception and not app.error, page


def test_episodes_filters_outcomes_without_positions(stored, monkeypatch):
    drawn = {}
    monkeypatch.setattr(episodes, "picture", lambda figure, key, *_, **__: drawn.update({key: figure}))
    app = AppTest.from_file(APP, default_timeout=120)
    app.query_params.update({"dataset": "r2r-ce", "agent": "scored", "outcome": "fails in both"})
    app.run().switch_page("pages/episodes.py").run()
    assert [row[0].text for row in drawn["episode_list"][1:]] == [str(key) for key in range(7, 13)]
    assert any("no positions" in it.value for it in app.markdown)


def test_choosing_the_dataset_opens_on_a_continuous_agent_and_what_it_has(stored):
    app = AppTest.from_file(APP, default_timeout=120).run()
    assert app.session_state["selection"].words == "mask-direction"
    app.selectbox(key="selection.dataset").select("r2r-ce").run()
    chosen = app.session_state["selection"]
    assert chosen.agent in ("walker", "scored") and chosen.words == "vanilla"
    assert not app.exception and not app.error


def test_a_map_of_r2r_says_how_to_draw_a_habitat_file(stored, refusal):
    message = refusal(
        "export", "map", "--view", "dataset=r2r", "--results", "walker.json", "--out", "map.svg"
    )
    assert "Give --view a link with dataset=r2r-ce" in message

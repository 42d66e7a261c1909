"""A plain agent chooses a REVERIE object."""

import json
import re
import sys

import pytest

from tests.agents.test_plugins import DOCS, run_commands
from tests.reverie_world import write_reverie
from vlnviz import Ablation, Choice, InputError, Job, Lab


@pytest.fixture
def lab(tiny_data):
    return Lab(write_reverie(tiny_data), device="cpu")


def answering_at_e(answer):
    """Walks from "a" to "e", where the sofa is 7 and the lamp 8."""
    return lambda seen: "be"[seen.step] if seen.step < 2 else answer(seen)


@pytest.mark.parametrize(
    ("dataset", "ablation", "offered"),
    [
        ("reverie", Ablation(), [("7", "sofa"), ("8", "floor lamp")]),
        ("reverie", Ablation(vision="mask-target"), [("8", "floor lamp")]),
        ("reverie", Ablation(blank_views=frozenset({("e", 18)})), [("7", "sofa")]),
        ("reverie", Ablation(vision="no-vision"), []),
        ("r2r", Ablation(), []),
    ],
)
def test_it_is_offered_the_objects_that_the_ablation_leaves_in_view(lab, dataset, ablation, offered):
    seen = []
    agent = answering_at_e(lambda at: seen.extend((it.id, it.name) for it in at.objects()))
    trace = lab.rollout(agent, lab.episodes(dataset, "val_unseen")[0], ablation)
    assert (seen, trace.path[-1], trace.chosen_object) == (offered, "e", None)


@pytest.mark.parametrize(
    ("choice", "chosen"),
    [
        (Choice(None, chosen_object="8"), "8"),
        (Choice("h", chosen_object="7"), None),  # the step limit ends it elsewhere
        (Choice(None, is_valid=False, chosen_object="7"), None),
    ],
)
def test_the_object_counts_where_the_episode_ends(lab, choice, chosen):
    jobs = [Job(lab.episodes("reverie", "val_unseen")[0])]
    (trace,) = lab.rollouts(answering_at_e(lambda at: choice), jobs, max_steps=3)
    assert trace.chosen_object == chosen


@pytest.mark.parametrize(
    ("chosen", "message"), [("7", "step 3: act chose object '7', which is not on offer"), (8, "gave a int")]
)
def test_an_object_that_is_not_on_offer_is_refused(lab, chosen, message):
    agent = answering_at_e(lambda at: Choice(None, chosen_object=chosen))
    with pytest.raises(InputError, match=message):
        lab.rollout(agent, lab.episodes("reverie", "val_unseen")[0], Ablation(vision="mask-target"))


def test_the_manuals_agent_gets_its_objects_written_and_scored(
    tiny_data, cli, tmp_path, monkeypatch, request
):
    manual = (DOCS / "reverie.md").read_text(encoding="utf-8").partition("### Your own agent")[2]
    source, commands = re.findall(r"```\w+\n(.*?)```", manual, re.S)
    # In this house, its moves must be led to the sofa.
    (tmp_path / "my_agent.py").write_text(
        source.replace("observation.candidates[0].viewpoint", '"behe"[observation.step]')
    )
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", [*sys.path])
    request.addfinalizer(lambda: sys.modules.pop("my_agent", None))
    commands = commands.replace("--metric", "--seeds 1 --workers 1 --metric")
    _, studied = run_commands(cli, commands, write_reverie(tiny_data))
    results = json.loads((tmp_path / "finder.json").read_text())
    assert [it["predObjId"] for it in results] == [None, 7, 7, 7]
    assert "RGS" in studied.out and "50.0" in studied.out
    scored = cli("score", "finder.json", "--data", tiny_data, "--dataset", "reverie", "--json")
    assert re.search(r'"rgs":\D*0\.5\b', scored.out)

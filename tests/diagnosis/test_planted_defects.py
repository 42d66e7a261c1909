"""Each planted defect is its agent's first finding, and no finding of an agent without it."""

import random

import pytest

from tests.planted import FIRST_FINDINGS, drifter, follower, in_function, in_network, oracle
from vlnviz import Lab, open_demo

CAUSES = {"mirrors_left_right", "ignores_text"}


@pytest.fixture(scope="module")
def demo():
    return Lab(open_demo(), device="cpu")


@pytest.fixture(autouse=True)
def own_home(tmp_path, monkeypatch):
    monkeypatch.setenv("VLNVIZ_HOME", str(tmp_path))


def topics(diagnosis):
    """Those of the findings, and then those of all else that holds."""
    summary = diagnosis.to_dict()
    return [finding["topic"] for finding in (*summary["findings"], *summary["further"])]


def check(diagnosis, defect):
    first, *others = topics(diagnosis)
    assert first == FIRST_FINDINGS[defect]
    assert not CAUSES.intersection(others)
    assert len(diagnosis.findings) <= 5


@pytest.mark.parametrize("defect", FIRST_FINDINGS)
@pytest.mark.parametrize("form", ["follower", "oracle"])
def test_a_defect_in_a_function_is_the_first_finding(demo, form, defect):
    act = follower if form == "follower" else oracle(demo.episodes())
    check(demo.diagnose(in_function(act, defect), limit=60, seeds=1), defect)


@pytest.mark.parametrize("defect", FIRST_FINDINGS)
def test_a_defect_in_a_network_is_the_first_finding_on_real_houses(real_runner, defect, monkeypatch):
    monkeypatch.setattr("vlnviz.diagnosis.running.IMPORTANCES", {})  # they take long, and lead to no finding
    lab = Lab(real_runner.folder, device="cpu")
    lab.runner = real_runner
    check(lab.diagnose(in_network(lab.agent("envdrop-mini"), defect), limit=40, seeds=1), defect)


def test_an_agent_that_draws_at_random_ignores_the_text_though_its_walks_differ(demo):
    random.seed(0)
    found = demo.diagnose(drifter, limit=60, seeds=1)
    check(found, "deaf")
    assert found.findings[0].measure.key == "all_skills"


def test_sound_agents_have_none_of_these_first(demo):
    found = topics(demo.diagnose(follower, limit=60, seeds=1))
    assert found[0] not in FIRST_FINDINGS.values() and not CAUSES.intersection(found)
    perfect = demo.diagnose(oracle(demo.episodes()), limit=60, seeds=1)
    assert not perfect.findings
    assert "no defect that costs it success" in str(perfect)


def test_symptoms_are_listed_under_their_cause(demo):
    summary = demo.diagnose(in_function(follower, "mirror"), limit=60, seeds=1).to_dict()
    symptoms = {
        it["topic"]: it for it in summary["further"] if it.get("follows_from") == "mirrors_left_right"
    }
    assert {"first_step", "skill_turn"} <= symptoms.keys()
    assert all(it["stake"] <= summary["findings"][0]["stake"] for it in symptoms.values())
    assert "ignores the text of its instruction" in summary["not_shown"]


def test_against_says_whether_a_fix_helped(demo):
    broken = in_function(follower, "mirror")
    fixed = demo.diagnose({"fixed": follower}, against={"broken": broken}, limit=60, seeds=1)
    mended = fixed.to_dict()["mended"][0]
    assert (mended["topic"], mended["differs"]) == ("mirrors_left_right", True)
    assert "A finding of broken: It mirrors left and right" in str(fixed)
    of_objects = next(it for it in fixed.to_dict()["findings"] if it["topic"] == "skill_object")
    assert (of_objects["difference"], of_objects["differs"]) == (0, False)

    worse = demo.diagnose({"broken": broken}, against={"fixed": follower}, limit=60, seeds=1).to_dict()
    first = worse["findings"][0]
    assert first["differs"] and "broken is worse" in first["against"]
    assert first["difference"] == pytest.approx(first["value"] - first["other"])
    assert first["difference_low"] < first["difference"] < first["difference_high"] < 0

"""What a measure says, and the diagnoses that ship."""

import gzip
from dataclasses import replace

import numpy as np
import pytest

from vlnviz import open_demo
from vlnviz.datasets.sample import Sample
from vlnviz.diagnosis import attachments
from vlnviz.diagnosis.evidence import typical_first
from vlnviz.diagnosis.measure import Observed, measured
from vlnviz.diagnosis.request import DiagnosisRequest, diagnose, stored_diagnosis
from vlnviz.diagnosis.walks import WALKS, read_walks
from vlnviz.studies.provenance import describe_episodes
from vlnviz.studies.run import Task
from vlnviz.studies.runs.files import SHIPPED
from vlnviz.studies.runs.listing import list_runs
from vlnviz.studies.runs.reuse import Terms
from vlnviz.studies.store import Store


@pytest.fixture(autouse=True)
def own_home(tmp_path, monkeypatch):
    monkeypatch.setenv("VLNVIZ_HOME", str(tmp_path))


def gain(values, ids):
    return measured("gain", "Gain", "points", Observed(ids, np.arange(len(ids)), np.array(values, float)))


def test_effects_are_paired_by_episode_on_those_that_both_have():
    ids = [f"{number:03}" for number in range(100)]
    mine = np.tile([1, -1, 1, 0], 25)
    assert gain(mine, ids).minus(gain(mine[::-1], ids[::-1])).value == 0
    opposite = gain(mine, ids).minus(gain(-mine[:40], ids[:40]))
    assert (opposite.a, opposite.b, opposite.value) == (0.25, -0.25, 0.5)
    assert np.isnan(gain([1], ["a"]).minus(gain([1], ["b"])).value)


def test_the_example_is_unusual_in_nothing():
    distances, steps = [1, 2, 3, 4, 5, 99], [1, 3, 12, 2, 4, 2]
    members = np.array([True] * 5 + [False])
    first, *others = typical_first(np.array([distances, steps], float), members)
    assert first == 1 and sorted(others) == [0, 2, 3, 4]  # the median distance has the latest step


def test_an_attachment_that_is_damaged_or_of_another_version_counts_as_none():
    kind = attachments.Attachment("counts", list[int], version=1)
    file = kind.keep("key", [1, 2])
    assert (kind.recall("key"), kind.recall("other")) == ([1, 2], None)
    assert kind._replace(version=2).recall("key") is None
    file.write_bytes(file.read_bytes()[:-9])
    assert kind.recall("key") is None


def test_shipped_attachments_belong_to_shipped_runs_and_are_small():
    files, keys = list(attachments.SHIPPED.iterdir()), {run.key for run in list_runs([SHIPPED])}
    assert files and {file.name.split(".")[1] for file in files} <= keys
    assert sum(file.stat().st_size for file in files) < 500_000


def test_the_demos_diagnosis_ships_whole():
    store = Store.at(open_demo(), "offline", "cpu")
    found = stored_diagnosis(store, DiagnosisRequest(agent="demo-mini")).diagnosis
    assert found.findings and not found.can_be_completed
    assert [part.key for part in found.left_out] == ["skills/stairs"]
    assert any("demo" in note.lower() for note in found.caveats)


@pytest.mark.parametrize(
    ("agent", "dataset"), [("duet-mini", "r2r"), ("prevalent-mini", "r2r"), ("arc-mini", "touchdown")]
)
def test_the_default_agents_diagnoses_ship_whole(real_runner, agent, dataset):
    found, evidence = stored_diagnosis(Store.of(real_runner), DiagnosisRequest(agent=agent, dataset=dataset))
    assert found.findings and not found.can_be_completed and "words" in found.summary()
    assert all(run.is_shipped for run in evidence.runs)
    assert all(finding.example for finding in found.findings)
    shares = [it.value for key, it in found.measures.items() if key.startswith("mistakes/")]
    assert sum(shares) == pytest.approx(1 - found.success.value)

    texts = "".join(gzip.decompress(file.read_bytes()).decode() for file in attachments.SHIPPED.iterdir())
    assert not any(it.instruction[:30] in texts or it.path[0] in texts for it in evidence.episodes[:50])


def test_envdrop_minis_numbers_are_the_reference_ones(real_runner):
    said = []
    found = diagnose(Store.of(real_runner), DiagnosisRequest(agent="envdrop-mini"), say=said.append).diagnosis
    assert said[-1].startswith("Runs: 0 computed")
    summary = found.summary()
    helped = [100 * (found.success.value + summary["gains"][key]["value"]) for key in ("first_step", "stop")]
    assert [100 * found.success.value, *helped] == pytest.approx([52.11, 64.88, 58.32], abs=0.005)
    assert summary["skills"]["turn"]["low"] > 0.5 > summary["skills"]["object"]["high"]
    assert {"mirrors left and right", "ignores the text of its instruction"} <= set(found.not_shown)

    stakes = [finding.stake for finding in found.findings]
    assert stakes == sorted(stakes, reverse=True) and stakes[0] == summary["gains"]["first_step"]["value"]

    stop = found.measures["gains/stop"]
    assert len(stop.cases) == round(stop.value * stop.n) and stop.p < stop.p_holm <= stop.p * found.tests
    weakest = next(it for it in (*found.findings, *found.further) if it.topic == "slice").measure
    part = found.measures[weakest.key.removesuffix("/cost")]
    rest = (found.success.value * found.n - part.value * part.n) / (found.n - part.n)
    assert weakest.value == pytest.approx(part.n / found.n * (rest - part.value))


def test_shipped_facts_of_walks_are_what_the_code_reads_from_paths(real_runner):
    store = Store.of(real_runner)
    shipped = stored_diagnosis(store, DiagnosisRequest(agent="envdrop-mini")).evidence
    data = describe_episodes(store.folder, Sample(100).episodes(store.folder, "r2r", ""))
    (run,) = store.ensure([Task(shipped.agent, data)], Terms(needs_paths=True)).runs.values()
    walks = read_walks(store.folder, replace(shipped.vanilla, seeds=[run.rows()], runs=[run]))
    assert walks.items() <= WALKS.recall(shipped.runs[0].key).items()


def test_a_number_that_shows_twice_has_one_verdict(real_runner):
    request = DiagnosisRequest(agent="duet-mini", against="prevalent-mini")
    found = stored_diagnosis(Store.of(real_runner), request).diagnosis
    differences = {key: it.versus.difference for key, it in found.measures.items() if it.versus}
    assert differences["gains/stop"] == differences["mistakes/passed_the_goal"]
    assert differences["scores/sr"] == found.success.versus.difference
    assert "duet-mini is better" in found.headline

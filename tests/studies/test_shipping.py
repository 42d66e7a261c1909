import numpy as np
import pytest
from msgspec.structs import replace

from tests.stored_runs import carry_out, described, save_run, ship_in
from vlnviz.ablations.text import TEXT_METHOD
from vlnviz.agents.registry import list_agents
from vlnviz.datasets.public_files import BUILDS
from vlnviz.demo.folder import open_demo
from vlnviz.navigation.rollout import Job
from vlnviz.navigation.runner import Runner
from vlnviz.studies.provenance import REVISION, episodes_of
from vlnviz.studies.rows import EDITED, FACTS, score_rows
from vlnviz.studies.runs.files import SHIPPED
from vlnviz.studies.runs.listing import list_runs
from vlnviz.studies.store import Store
from vlnviz.studies.tables.counts import list_counts, save_counts

PACKS = sorted(SHIPPED.glob("*.parquet"))
SAMPLE = 12
TIES = {"fast-mini on NDH val_unseen: control-direction, seed 0, 1027"}
"""Its two best endings both rank 8.6821, so the batch's rounding decides. It is 1 of that run's 907."""


def test_packed_runs_are_reused_and_those_of_old_weights_dropped(tiny_runner, tmp_path, monkeypatch):
    target = tmp_path / "shipped"
    monkeypatch.setenv("VLNVIZ_HOME", str(tmp_path / "maker"))
    runs = list(carry_out(tiny_runner, "table-6")[1].runs.values())
    save_run(target, replace(runs[0].about, weights="old"), runs[0].rows())
    Store.of(tiny_runner).ship(runs[:3], target)
    assert Store.of(tiny_runner).ship(runs[3:], target) == list(target.iterdir())
    assert len(list_runs([target])) == len(runs)

    monkeypatch.setenv("VLNVIZ_HOME", str(tmp_path / "user"))
    ship_in(target, monkeypatch)
    _, findings = carry_out(tiny_runner, "table-6")
    assert not findings.computed
    for found, run in zip(findings.runs.values(), runs, strict=True):
        assert found.rows() == run.rows().drop_columns(["path", "ran_out"])


@pytest.mark.parametrize("pack", PACKS, ids=lambda pack: pack.stem)
def test_shipped_runs_are_of_the_shipped_weights_and_hold_no_text(pack, tiny_runner):
    runs = [run for run in list_runs([SHIPPED]) if run.file == pack]
    weights = list_agents(tiny_runner.folder)[runs[0].about.agent].version
    assert {(run.about.weights, run.about.revision) for run in runs} == {(weights, REVISION)}
    assert runs[0].rows().column_names == [*FACTS, *runs[0].metrics, EDITED]
    assert sum(file.stat().st_size for file in PACKS) < 12e6


@pytest.mark.parametrize("pack", PACKS, ids=lambda pack: pack.stem)
def test_a_sample_of_shipped_runs_is_recomputed(pack, request):
    """Three runs of each file, on the first episodes of one house. Rendering the demo is slow: one there."""
    runs = [run for run in list_runs([SHIPPED]) if run.file == pack]
    on_demo = bool(runs[0].about.data.stand_in)
    real = "built_runner" if runs[0].about.data.dataset in BUILDS else "real_runner"
    runner = Runner(open_demo(), device="cpu") if on_demo else request.getfixturevalue(real)
    runs = [run for run in runs if run.about.tagger in ("", runner.tagger.fingerprint)]
    words_only = [run for run in runs if not run.about.condition.ablation().edits_views]
    differing = []
    for run in words_only[:1] if on_demo else runs[:: max(len(runs) // 3, 1)][:3]:
        about, stored = run.about, {row["episode"]: row for row in run.rows().to_pylist()}
        data = about.data
        assert (
            described(runner, about.agent, about.condition, about.seed, (data.dataset, data.split)).key
            == replace(about, edits="").key
        )
        covered = sorted(
            about.condition.covered(episodes_of(runner.folder, data)), key=lambda episode: episode.scan
        )
        episodes, ablation = covered[: 1 if on_demo else SAMPLE], about.condition.ablation(about.seed)
        jobs = [Job(episode, ablation) for episode in episodes]
        traces = runner.rollouts(runner.agent(about.agent), jobs, keep_steps=False)
        paths, answers = [it.path for it in traces], [it.chosen_object for it in traces]
        for row in score_rows(runner.folder, episodes, paths, answers=answers).to_pylist():
            scores = [[it[metric] for metric in run.metrics] for it in (row, stored[row["episode"]])]
            if not np.allclose(*scores, rtol=1e-7, atol=1e-5, equal_nan=True):
                differing.append(f"{about.label}, {row['episode']}")
    assert set(differing) <= TIES


def test_shipped_counts_take_the_place_of_a_users_own_of_an_earlier_method(tmp_path):
    shipped = list_counts([SHIPPED])[0]
    for text_method, is_taken in ((0, False), (TEXT_METHOD, True)):
        save_counts(tmp_path, own := replace(shipped, values={}, text_method=text_method))
        assert (own in list_counts([tmp_path, SHIPPED])) == is_taken

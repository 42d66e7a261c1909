"""Studies whose workers differ from the machine that plans them. GPUs are pretended."""

import os
import signal
import subprocess
import sys
import time
from concurrent.futures import Future
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from types import SimpleNamespace
from unittest.mock import patch

import numpy as np
import psutil
import pytest
import torch

from tests.damage import overwrite
from tests.photo_world import CPU, POOLED, register_pooled, write_photos
from tests.stored_runs import carry_out, described
from tests.street_world import write_street_folder
from vlnviz import Ablation, Agent, Traits
from vlnviz.datasets.folder import DataFolder
from vlnviz.navigation.runner import Runner
from vlnviz.studies.runs import workers
from vlnviz.studies.runs.findings import Workers
from vlnviz.vision.encoders import ENCODERS
from vlnviz.vision.features import choices
from vlnviz.vision.photo_views import PhotoViews


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    monkeypatch.setenv("VLNVIZ_HOME", str(tmp_path / "home"))


@pytest.mark.parametrize(("planner", "worker", "bits"), [((), ("cpu",), "32"), (("cpu",), (), "16")])
def test_workers_encode_in_the_studys_precision(tiny_data, tmp_path, monkeypatch, planner, worker, bits):
    @contextmanager
    def elsewhere(address, say):
        yield SimpleNamespace(submit=on_the_other_machine)

    def on_the_other_machine(work, *arguments):
        with patch.dict(os.environ), patch.object(choices, "_HALF_ON", worker):
            (future := Future()).set_result(work(*arguments))
        return future

    register_pooled(monkeypatch, tmp_path)
    monkeypatch.setattr(workers, "_cluster", elsewhere)
    monkeypatch.setattr(workers, "_runners", {})
    monkeypatch.setattr(choices, "_HALF_ON", planner)
    monkeypatch.setattr("vlnviz.agents.plugins.is_held", lambda module: False)  # though the test imported it
    runner, agents = Runner(write_photos(tiny_data), device="cpu"), ("tests.photo_world:Tourist",)
    _, findings = carry_out(
        runner,
        agents=agents,
        settings=("flip", "no-vision"),
        workers=Workers(scheduler="pretended", device="cpu"),
    )
    assert (findings.failures, len(findings.computed)) == ({}, 3)
    assert workers._runners
    assert all(run.about.features.endswith(bits) for run in findings.runs.values())


def test_the_demos_features_are_the_same_on_a_gpu(tiny_data, monkeypatch):
    def are_same(encoder):
        on = (PhotoViews(DataFolder(tiny_data), encoder, device) for device in (CPU, torch.device("cuda")))
        return len({views.fingerprint for views in on}) == 1

    assert are_same(ENCODERS["demo-cnn"]) and are_same(ENCODERS["demo-colour"]) and not are_same(POOLED)
    monkeypatch.setenv("VLNVIZ_PRECISION", "32")
    assert are_same(POOLED)


class MapReader(Agent):
    traits = Traits(name="map-reader", world="street", sees="resnet18-maps")


def test_a_street_run_is_made_again_once_a_map_changes(tmp_path):
    def key():
        return described(Runner(root, device="cpu"), MapReader(), split=("touchdown", "dev")).key

    root = write_street_folder(tmp_path / "data")
    (root / "touchdown/features").mkdir()
    np.save(file := root / "touchdown/features/P5_5.npy", np.ones((1, 464, 100), np.float32))
    before = key()
    assert key() == before
    overwrite(file)
    assert key() != before


def test_a_study_flips_a_street_agents_views_as_a_run_does(tmp_path):
    root = write_street_folder(tmp_path / "data")
    plan, findings = carry_out(Runner(root, device="cpu"), agents=("rconcat-mini",), settings=("flip",))
    runs = {(run.about.data.dataset, run.about.condition.setting): run for run in findings.runs.values()}
    runner = Runner(root, device="cpu")
    walked = [
        runner.rollout(runner.agent("rconcat-mini"), episode, Ablation(vision="flip")).path
        for episode in runner.episodes("touchdown", "dev")
    ]
    assert list(map(tuple, runs["touchdown", "flip"].rows()["path"].to_pylist())) == walked
    assert not any("flip" in what for skipped in plan.skipped.values() for what in skipped)


@pytest.mark.skipif(sys.platform != "linux", reason="watches the workers through /proc")
def test_ctrl_c_while_workers_start_prints_no_traceback(tiny_runner):
    def is_importing(child):
        return (
            "spawn_main" in " ".join(child.cmdline())
            and "libtorch" in Path(f"/proc/{child.pid}/maps").read_text()
        )

    command = [sys.executable, "-m", "vlnviz", "study", "--data", tiny_runner.folder.root, "--device", "cpu"]
    command += ["--agent", "envdrop-mini", "--workers", "2"]
    # A shell leaves Ctrl-C ignored in what it starts in the background.
    as_at_a_terminal = partial(signal.signal, signal.SIGINT, signal.default_int_handler)
    with subprocess.Popen(
        command, stderr=subprocess.PIPE, text=True, start_new_session=True, preexec_fn=as_at_a_terminal
    ) as study:
        while not any(map(is_importing, psutil.Process(study.pid).children())):
            assert study.poll() is None
            time.sleep(0.05)
        os.killpg(study.pid, signal.SIGINT)
        said = study.stderr.read()
    assert study.returncode == 130 and "Traceback" not in said and "KeyboardInterrupt" not in said, said

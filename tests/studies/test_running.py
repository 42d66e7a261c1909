import os
import signal
import socket
import subprocess
import sys
import threading

import pyarrow.parquet as pq
import pytest
from filelock import FileLock
from msgspec.structs import replace

from tests.stored_runs import carry_out, contents, described
from tests.tiny_world import captions, write
from vlnviz import Ablation, Job, mask_words
from vlnviz.navigation.runner import Runner
from vlnviz.storage.errors import InputError
from vlnviz.studies.runs import workers
from vlnviz.studies.runs.files import studies_dir
from vlnviz.studies.runs.findings import Workers
from vlnviz.studies.runs.listing import list_runs
from vlnviz.studies.runs.producing import produce


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    monkeypatch.setenv("VLNVIZ_HOME", str(tmp_path / "home"))


def test_only_random_settings_run_once_for_each_seed_and_presets_share_runs(tiny_runner):
    _, first = carry_out(tiny_runner, "table-6", seeds=3)
    assert len(first.computed) == 1 + 2 * (1 + 3)
    _, second = carry_out(tiny_runner, "table-12", seeds=3)
    assert (len(second.runs), len(second.computed)) == (9, 4)
    _, afresh = carry_out(tiny_runner, "table-6", seeds=3, fresh=True)
    assert len(afresh.computed) == 9
    assert contents(afresh.runs.values()) == contents(first.runs.values())


def test_a_stored_episode_is_the_one_that_the_explorer_walks_alone(tiny_runner):
    _, findings = carry_out(tiny_runner, settings=("control-object", "control-mentioned"))
    episodes = {episode.id: episode for episode in tiny_runner.episodes("r2r", "val_unseen")}
    for run in findings.runs.values():
        ablation = run.about.condition.ablation(run.about.seed)
        for row in run.rows().to_pylist()[::3]:
            alone = tiny_runner.rollout(tiny_runner.agent("envdrop-mini"), episodes[row["episode"]], ablation)
            assert list(alone.path) == row["path"]


def test_numeric_settings_run_only_instructions_with_a_number(tiny_runner):
    _, findings = carry_out(tiny_runner, "table-8", seeds=1)
    sizes = {run.about.condition.setting: len(run.rows()) for run in findings.runs.values()}
    assert sizes == {"vanilla": 12, "mask-numeric": 6, "replace-numeric": 6, "control-numeric": 6}


def test_the_key_follows_what_a_run_depends_on_and_nothing_else(tiny_data, tiny_runner):
    def key(runner, agent="envdrop-mini"):
        return described(runner, agent).key

    assert key(Runner(tiny_data, device="cpu")) == key(tiny_runner)
    changed = captions()
    changed["a"]["0"]["global_cap"] = "a garage"
    write(tiny_data / "captions" / "house3.json", changed)
    assert key(Runner(tiny_data, device="cpu")) != key(tiny_runner)
    assert key(Runner(tiny_data, device="cpu"), "random") == key(tiny_runner, "random")
    split = tiny_data / "R2R" / "R2R_val_unseen.json"
    split.write_text(split.read_text().replace("window", "mirror"))
    assert key(Runner(tiny_data, device="cpu"), "random") != key(tiny_runner, "random")


def test_a_killed_study_resumes_with_the_same_numbers(tiny_runner):
    command = [sys.executable, "-m", "vlnviz", "study", "--data", tiny_runner.folder.root, "--device", "cpu"]
    command += ["--agent", "envdrop-mini", "--seeds", "15", "--workers", "2"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        next(line for line in process.stderr if line.startswith("[4/"))
        process.kill()
        process.stderr.read()  # ends only once the workers, which share the pipe, are gone too
    _, resumed = carry_out(tiny_runner, seeds=15)
    assert 0 < len(resumed.computed) <= len(resumed.runs) - 4
    kept = contents(resumed.runs.values())
    assert kept == contents(carry_out(tiny_runner, seeds=15, fresh=True)[1].runs.values())


@pytest.mark.parametrize("damage", ["cut", "flipped"])
def test_a_damaged_run_is_named_and_made_again(tiny_runner, damage):
    _, first = carry_out(tiny_runner, settings=("flip",))
    wanted, file = contents(first.runs.values()), next(iter(first.runs.values())).file
    content = bytearray(file.read_bytes())
    chunk = pq.read_metadata(file).row_group(0).column(0)
    content[chunk.data_page_offset + chunk.total_compressed_size - 2] ^= 1
    file.write_bytes(content[:500] if damage == "cut" else content)
    said = []
    _, second = carry_out(tiny_runner, settings=("flip",), say=said.append)
    assert len(second.computed) == 1
    assert f"{file}: damaged" in said[0]
    assert contents(second.runs.values()) == wanted


def test_a_run_of_a_later_format_is_left_alone(tiny_runner):
    _, findings = carry_out(tiny_runner, settings=("vanilla",))
    (run,) = findings.runs.values()
    table = pq.read_table(run.file)
    pq.write_table(table.replace_schema_metadata(table.schema.metadata | {b"vlnviz.version": b"9"}), run.file)
    said = []
    assert not list_runs([studies_dir()], said.append)
    assert "Upgrade vlnviz" in said[0]


def test_a_second_study_waits_for_the_first_and_reuses_its_runs(tiny_runner):
    second, waiting = [], threading.Event()
    rival = threading.Thread(
        target=lambda: second.append(
            carry_out(tiny_runner, progress=lambda done, total, text: "Another" in text and waiting.set())
        )
    )

    def start_rival(done, total, label):
        if done == 1:
            rival.start()
            assert waiting.wait(60)

    _, first = carry_out(tiny_runner, progress=start_rival)
    rival.join()
    assert (len(first.computed), len(second[0][1].computed), len(second[0][1].runs)) == (7, 0, 7)
    for lock in (studies_dir() / ".locks").iterdir():
        FileLock(lock).acquire(blocking=False)


def test_a_failing_run_loses_no_other(tiny_runner, monkeypatch):
    def fail_on_flip(runner, agent, about, *more):
        if about.condition.setting == "flip":
            raise InputError("No mirror.")
        return produce(runner, agent, about, *more)

    monkeypatch.setattr(workers, "produce", fail_on_flip)
    _, findings = carry_out(tiny_runner, settings=("flip", "no-vision"))
    assert findings.failures == {"No mirror.": ["envdrop-mini on R2R val_unseen: flip"]}
    assert len(list_runs([studies_dir()])) == 2


def test_a_worker_with_other_weights_refuses(tiny_runner):
    about = replace(described(tiny_runner, "envdrop-mini"), weights="other")
    with pytest.raises(InputError, match="differ from the study's"):
        workers._produce_as_ordered(tiny_runner, workers.Order("envdrop-mini", about, None))


def test_an_instruction_that_a_mask_leaves_unchanged_is_not_walked_again(tiny_runner, monkeypatch):
    walked, rollouts = [], Runner.rollouts

    def counted(runner, agent, jobs, **options):
        walked.append(len(jobs))
        return rollouts(runner, agent, jobs, **options)

    monkeypatch.setattr(Runner, "rollouts", counted)
    setting = mask_words(["sofa"])
    _, findings = carry_out(tiny_runner, settings=(setting,), seeds=1)
    assert [count for count in walked if count > 1] == [12, 3, 3]  # vanilla, the mask and its control
    (masked,) = (run for task, run in findings.runs.items() if task.condition.setting == setting)
    jobs = [Job(it, Ablation.named(setting)) for it in tiny_runner.episodes("r2r", "val_unseen")]
    traces = tiny_runner.rollouts(tiny_runner.agent("envdrop-mini"), jobs)
    assert masked.rows()["path"].to_pylist() == [list(trace.path) for trace in traces]


def test_dask_gives_the_same_numbers_though_a_worker_is_killed(tiny_runner):
    distributed = pytest.importorskip("distributed")
    wanted = contents(carry_out(tiny_runner, seeds=10)[1].runs.values())
    quiet = {"dashboard_address": None, "worker_dashboard_address": None, "silence_logs": 50}
    with (
        distributed.LocalCluster(n_workers=2, threads_per_worker=1, host="127.0.0.1", **quiet) as cluster,
        distributed.Client(cluster, set_as_default=False) as client,
    ):
        pids, killed = client.run(os.getpid), []

        def kill_a_busy_one(done, total, label):
            if done > 1 and not killed:
                killed.append(next(address for address, tasks in client.processing().items() if tasks))
                os.kill(pids[killed[0]], signal.SIGKILL)

        crew = Workers(scheduler=cluster.scheduler_address, device="cpu")
        _, findings = carry_out(tiny_runner, seeds=10, workers=crew, fresh=True, progress=kill_a_busy_one)
    assert killed
    assert contents(findings.runs.values()) == wanted


def test_an_unreachable_scheduler_is_named(tiny_runner, monkeypatch):
    pytest.importorskip("distributed")
    monkeypatch.setattr(workers, "CONNECT_SECONDS", 0.3)
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{deaf.getsockname()[1]}"
        with pytest.raises(InputError, match=f"No Dask scheduler answers at {address}"):
            carry_out(tiny_runner, workers=Workers(scheduler=address))

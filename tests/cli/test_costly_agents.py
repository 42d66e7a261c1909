import io
import json
import re
import shlex
import subprocess
import sys
import threading
from pathlib import Path

import pytest

from benchmarks.chat_server import chat_server, two_moves
from vlnviz.agents.answers import ASKED_AGAIN

MANUAL = (Path(__file__).parents[2] / "docs" / "language-models.md").read_text(encoding="utf-8")


@pytest.fixture
def server(tmp_path, monkeypatch):
    monkeypatch.setenv("VLNVIZ_HOME", str(tmp_path / "home"))
    with chat_server() as running:
        monkeypatch.setenv("OPENAI_BASE_URL", running.endpoint)
        yield running


@pytest.fixture
def study(cli, tiny_data, server):
    return lambda *more: cli(
        "study", "--data", tiny_data, "--agent", "llm:small", "--setting", "mask-direction", *more
    )


def test_it_says_what_it_may_take_and_asks_first(study, server, monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.StringIO("n\n"))
    refused = study()
    assert (refused.code, len(server.requests)) == (2, 0)
    assert (
        "up to 720 more calls" in refused.err and "--yes" in refused.err
    )  # 2 runs, 12 episodes, 15 steps, twice
    stopped = study("--max-calls", 10)
    assert (stopped.code, len(server.requests)) == (2, 10)
    assert "Calls: 10 made" in stopped.err and "Tokens: 1,000 sent and 100 received" in stopped.err
    monkeypatch.setattr(sys, "stdin", io.StringIO("y\n"))
    assert study().code == 0
    assert len(server.requests) - ASKED_AGAIN == len(set(map(str, server.requests))) > 10
    server.requests.clear()
    assert "0 computed, 2 from" in study().err and not server.requests


def test_episodes_without_a_valid_answer_are_counted_in_the_table(study, server):
    server.answer = lambda text: two_moves(text) if "window" in text.partition("So far")[0] else "Hm."
    done = study("--yes", "--json")
    (table,) = json.loads(done.out)["tables"]
    assert table["rows"][0]["no_valid_answer"] == 0.75
    assert any("vanilla: no valid answer in 9 of 12 episodes" in note for note in table["notes"])


def test_a_server_that_is_down_gives_no_table(study, server):
    server.answer = lambda _: (500, "down")
    done = study("--yes")
    assert (done.code, done.out) == (2, "") and "not scored" in done.err


def test_the_manuals_study_is_killed_half_way_and_repeats_only_a_few_calls(cli, tiny_data, server):
    line = re.search(r"```sh\n(.*?)\n```", MANUAL, re.S)[1].replace("DIR", str(tiny_data))
    arguments = [
        *shlex.split(line.replace("http://localhost:8000/v1", server.endpoint))[1:],
        "--split",
        "train",
        "--seeds",
        "2",
    ]
    reached, killed = threading.Event(), threading.Event()
    answered = []

    def until_killed(text):
        if len(answered) >= 60:
            reached.set()
            killed.wait(120)
            return (500, "too late")
        answered.append(text)
        return two_moves(text)

    server.answer = until_killed
    with subprocess.Popen(
        [sys.executable, "-m", "vlnviz", *arguments, "--concurrency", "1"], stderr=subprocess.DEVNULL
    ) as first:
        assert reached.wait(120)
        first.kill()
    killed.set()
    later = []
    server.answer = lambda text: later.append(text) or two_moves(text)
    done = cli(*arguments)
    assert done.code == 0 and "mask-direction − control" in done.out and "sample of 20" in done.out
    assert len(later) > 30 and len(set(later) & set(answered)) == ASKED_AGAIN

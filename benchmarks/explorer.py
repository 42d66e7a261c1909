"""What a user of the explorer waits for, on R2R val_unseen with envdrop-mini."""

import time
from collections.abc import Iterator
from contextlib import ExitStack
from itertools import count
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import psutil
from playwright.sync_api import Page

from benchmarks.browser import Server, browsing, redraw_time, serving
from benchmarks.harness import Figure, seconds
from vlnviz import Ablation, Job
from vlnviz.attribution.effects import word_effects
from vlnviz.export.views import export_view, open_link
from vlnviz.navigation.runner import Runner

_VIEW = "agent=envdrop-mini&words=mask-direction"


def _library(data: Path, device: str) -> Iterator[Figure]:
    runner = Runner(data, device=device)
    agent, episodes = runner.agent("envdrop-mini"), runner.episodes("r2r", "val_unseen")
    masked, turns = Ablation(words="mask-object"), count()

    def run_split() -> None:
        runner.rollouts(agent, [Job(episode, masked) for episode in episodes], keep_steps=False)

    yield Figure(
        f"{len(episodes):,} episodes under one setting", seconds(run_split, 3, warm_up=True), "s", 10
    )
    rerun = seconds(lambda: runner.rollout(agent, episodes[next(turns)], masked), 30)
    yield Figure("one episode after a toggle", 1000 * rerun, "ms", 150)
    causal = seconds(lambda: word_effects(runner, agent, runner.rollout(agent, episodes[next(turns)])), 10)
    yield Figure("a word causal map", causal, "s", 1)
    view = open_link(runner, _VIEW)
    yield Figure(
        "an episode as a PDF", seconds(lambda: export_view(view, "episode", "pdf", "two-column")), "s", 3
    )


def _first_page(
    running: ExitStack, page: Page, arguments: list[str], **environment: str
) -> tuple[Server, float]:
    started = time.perf_counter()
    folder = Path(running.enter_context(TemporaryDirectory()))
    server = running.enter_context(serving(arguments, folder, environment))
    page.goto(server.address)
    page.locator(".st-key-heatmap0 svg").wait_for()
    return server, time.perf_counter() - started


def measure(data: Path, device: str) -> Iterator[Figure]:
    yield from _library(data, device)  # this also fills the cache, so the start below is an indexed one
    with browsing() as page, TemporaryDirectory() as empty, ExitStack() as running:
        _, waited = _first_page(running, page, ["--device", device], VLNVIZ_CACHE=empty, VLNVIZ_DATA="")
        yield Figure("the demo's first page, with an empty cache", waited, "s", 8)
    with browsing() as page, ExitStack() as running:
        server, waited = _first_page(running, page, ["--data", str(data.resolve()), "--device", device])
        yield Figure("start to first page", waited, "s", 10)
        page.goto(f"{server.address}/?{_VIEW}")
        page.locator(".st-key-heatmap0 svg").wait_for()
        keys = ["ArrowRight", "ArrowRight", "ArrowLeft", "ArrowLeft"] * 4
        steps = [redraw_time(page, key) for key in keys]
        yield Figure("a step, from key press to picture", median(steps), "ms", 50)
        page.get_by_role("link", name="Results").click()
        page.wait_for_timeout(10_000)
        memory = psutil.Process(server.process_id).memory_info().rss
        yield Figure("the server's memory, with Results open", memory / 2**30, "GB", 2)

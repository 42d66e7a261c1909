"""From a click on Walkthrough to the finished picture in Chromium, on R2R val_unseen.

Each episode is opened, toggled to a mask that the agent has yet to walk under, toggled back, and forced off
its way. Beside another checkout, the two explorers take each episode in turn.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from playwright.sync_api import Page

from benchmarks.browser import chromium, laptop_page, redraw_time, serving
from benchmarks.harness import Figure
from vlnviz.datasets.catalogue import get_dataset
from vlnviz.datasets.folder import DataFolder

_AGENTS = ("envdrop-mini", "duet-mini")
_EPISODES = 11
_TOGGLE, _TOGGLE_BACK, _FORCE = "a toggle", "a toggle back to a known run", "a forced move"
_SECOND_LIKELIEST = '.st-key-stage [class*="st-key-probabilities"] [data-click^="force:1:"] >> nth=1'

_Times = Mapping[tuple[str, str], list[float]]  # by agent and click


def _click_through(page: Page, link: str) -> dict[str, float]:
    page.goto(f"{link}&words=mask-direction")
    page.locator(".st-key-heatmap0 svg").wait_for()
    times = {
        _TOGGLE: redraw_time(page, page.get_by_text("mask object", exact=True)),
        _TOGGLE_BACK: redraw_time(page, page.get_by_text("mask direction", exact=True)),
    }
    if (move := page.locator(_SECOND_LIKELIEST)).count():
        times[_FORCE] = redraw_time(page, move)
    return times


def _times(data: Path, device: str, checkouts: Sequence[Path]) -> list[_Times]:
    episodes = get_dataset("r2r").episodes(DataFolder(data), "val_unseen")
    times: list[dict[tuple[str, str], list[float]]] = [defaultdict(list) for _ in checkouts]
    with chromium() as browser, ExitStack() as running:
        explorers = []
        for checkout in checkouts:
            folder = Path(running.enter_context(TemporaryDirectory()))
            arguments = ["--data", str(data.resolve()), "--device", device]
            server = running.enter_context(
                serving(arguments, folder, {"PYTHONPATH": str(checkout.resolve())})
            )
            explorers.append((laptop_page(browser), server.address))
        for agent in _AGENTS:
            for episode in episodes[:: len(episodes) // _EPISODES][:_EPISODES]:
                for (page, address), found in zip(explorers, times, strict=True):
                    link = f"{address}/?dataset=r2r&agent={agent}&episode={episode.id}"
                    for click, time in _click_through(page, link).items():
                        found[agent, click].append(time)
    return list(times)


def _figures(own: _Times, other: _Times | None = None) -> Iterator[Figure]:
    for agent in _AGENTS:
        for click in (_TOGGLE, _TOGGLE_BACK):
            yield Figure(f"{agent}: {click}", time := median(own[agent, click]), "ms")
            if other:
                ratio = time / median(other[agent, click])
                yield Figure(f"{agent}: {click}, against the other checkout's", ratio, "×", 0.6)
        ratio = median(own[agent, _FORCE]) / median(own[agent, _TOGGLE])
        yield Figure(f"{agent}: {_FORCE}, against {_TOGGLE}", ratio, "×", 1)


def measure(data: Path, device: str) -> Iterator[Figure]:
    return _figures(*_times(data, device, [Path(__file__).parents[1]]))


def measure_beside(data: Path, device: str, checkout: Path) -> Iterator[Figure]:
    return _figures(*_times(data, device, [Path(__file__).parents[1], checkout]))

"""A running explorer and a Chromium to drive it, for benchmarks and tests."""

import os
import shutil
import socket
import subprocess
import sys
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from playwright.sync_api import Browser, Locator, Page, sync_playwright

_OFFLINE = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-quic",
]
_UNWANTED_FEATURES = [
    # Each new window would load the address bar's menus, which costs as much as a page of the explorer.
    "WebUIOmniboxAimPopup",
    "WebUIOmniboxPopup",
    # This list replaces Playwright's, so it repeats those that use the network or disturb automation.
    "AimEnabled",
    "AvoidUnnecessaryBeforeUnloadCheckSync",
    "DestroyProfileOnBrowserClose",
    "HttpsFirstBalancedModeAutoEnable",
    "HttpsUpgrades",
    "LensOverlay",
    "MediaRouter",
    "NetworkTimeServiceQuerying",
    "OptimizationHints",
    "PaintHolding",
    "PreconnectToSearch",
]
_PATIENCE = 180  # seconds
_TIME_REDRAW = """async (act) => {
  const root = document.querySelector(".st-key-stage [data-testid=stBidiComponentIsolated]").shadowRoot;
  const options = {childList: true, subtree: true};
  const changed = new Promise((done) => new MutationObserver(done).observe(root, options));
  const started = performance.now();
  const isKey = typeof act === "string";
  if (isKey) document.body.dispatchEvent(new KeyboardEvent("keydown", {key: act, bubbles: true}));
  else act.dispatchEvent(new MouseEvent("click", {bubbles: true}));
  await changed;
  await new Promise(requestAnimationFrame);
  return performance.now() - started;
}"""
_HAS_FINISHED = "!!document.querySelector('[data-testid=stApp][data-test-script-state=notRunning]')"


@dataclass(frozen=True)
class Server:
    address: str
    process_id: int
    log: Path


def find_chromium() -> str | None:
    names = ("chromium", "chromium-browser", "google-chrome")
    return next(filter(None, map(shutil.which, names)), None)


@contextmanager
def serving(arguments: Sequence[str], folder: Path, environment: Mapping[str, str] = {}) -> Iterator[Server]:
    """Runs `vlnviz` in `folder` on a free loopback port."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    command = [sys.executable, "-m", "vlnviz", "--no-browser", "--port", str(port), *arguments]
    log = folder / "server.log"
    with log.open("w") as output:
        process = subprocess.Popen(
            command, cwd=folder, env={**os.environ, **environment}, stdout=output, stderr=subprocess.STDOUT
        )
    try:
        deadline = time.monotonic() + _PATIENCE
        while not _listens(port):
            if process.poll() is not None or time.monotonic() > deadline:
                raise RuntimeError(f"The explorer did not start:\n{log.read_text()}")
            time.sleep(0.05)
        yield Server(f"http://127.0.0.1:{port}", process.pid, log)
    finally:
        process.kill()
        process.wait()


def _listens(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@contextmanager
def chromium() -> Iterator[Browser]:
    flags = ["--disable-gpu", f"--disable-features={','.join(_UNWANTED_FEATURES)}", *_OFFLINE]
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=find_chromium(), args=flags)
        yield browser
        browser.close()


def laptop_page(browser: Browser) -> Page:
    """A tab in a fresh profile. It asks for no animations, which are costly to draw without a GPU."""
    context = browser.new_context(viewport={"width": 1366, "height": 768}, reduced_motion="reduce")
    context.set_default_timeout(_PATIENCE * 1000)
    return context.new_page()


def wait_for_rest(page: Page, timeout: float | None = None) -> None:
    """Waits until the server has nothing more to say. The `timeout` is in ms, or else the page's own."""
    page.wait_for_timeout(300)
    # `expect` looks ever more seldom, and would notice the end of a long run up to half a second late.
    page.wait_for_function(_HAS_FINISHED, polling=25, timeout=timeout)


def redraw_time(page: Page, act: str | Locator) -> float:
    """Milliseconds from a key press or a click to the first frame that has the stage's new picture."""
    wait_for_rest(page)
    page.wait_for_timeout(300)
    return page.evaluate(_TIME_REDRAW, act if isinstance(act, str) else act.element_handle())


@contextmanager
def browsing() -> Iterator[Page]:
    with chromium() as browser:
        yield laptop_page(browser)

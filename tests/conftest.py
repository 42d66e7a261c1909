import compileall
import gc
import os
import shutil
import sys
from collections import Counter
from functools import cache
from pathlib import Path
from types import SimpleNamespace

import pytest
from hypothesis import settings

from tests.tiny_world import write_tiny_folder
from vlnviz.ablations import registry

CHECKOUT = Path(__file__).resolve().parents[1]
SHARED = Path(os.environ.get("VLNVIZ_TEST_MATERIAL", CHECKOUT.parent / "shared"))
LONG_FILES = (
    "tests/agents/language/test_real_models.py",
    "tests/agents/test_reference_outputs.py",
    "tests/api/test_lab.py",
    "tests/api/test_notebooks.py",
    "tests/text/test_taggers.py",
)

if "PYTEST_XDIST_WORKER" in os.environ:
    os.environ.setdefault("OMP_NUM_THREADS", "1")  # or the workers fight over the cores

settings.register_profile("seeded", derandomize=True, max_examples=50, deadline=None, database=None)
settings.load_profile("seeded")


def pytest_configure(config):
    """Compiles vlnviz once, or under PYTHONDONTWRITEBYTECODE every process that a test starts would."""
    if not hasattr(config, "workerinput"):
        compileall.compile_dir(CHECKOUT / "vlnviz", quiet=2)


@pytest.hookimpl(wrapper=True)
def pytest_collection():
    """Keeps the garbage collector from searching the libraries' millions of objects again and again."""
    gc.disable()
    try:
        return (yield)
    finally:
        gc.freeze()
        gc.set_threshold(100_000)
        gc.enable()


@pytest.hookimpl(trylast=True)  # once -k and -m have chosen
def pytest_collection_modifyitems(items):
    """Starts the long tests early, so that no worker waits for one at the end.

    Each of two workers begins with one half of the list. The first gets the browser tests, so that Chromium
    and the servers start once, and the second the other long tests.
    """
    in_browser, long, others = [], [], []
    for item in items:
        if item.get_closest_marker("browser"):
            in_browser.append(item)
        elif item.nodeid.startswith(LONG_FILES):
            long.append(item)
        else:
            others.append(item)
    middle = len(items) // 2
    items[:] = in_browser + others
    items[middle:middle] = long


def pytest_runtest_setup(item):
    if item.get_closest_marker("gpu"):
        import torch

        if not torch.cuda.is_available():
            pytest.skip("needs a CUDA device")


@pytest.hookimpl(wrapper=True, tryfirst=True)  # outermost, so that only pytest's own total follows
def pytest_terminal_summary(terminalreporter):
    """A green run may have compared nothing with real data or reference code, so it says what it lacked."""
    result = yield
    skipped = terminalreporter.stats.get("skipped", [])
    reasons = Counter(report.longrepr[2].removeprefix("Skipped: ") for report in skipped)
    listed = "; ".join(f"{count} × {reason}" for reason, count in reasons.most_common())
    terminalreporter.write_line(f"Skipped tests: {len(skipped)}. {listed}".strip(), yellow=bool(skipped))
    return result


@pytest.fixture(scope="session", autouse=True)
def private_folders(request, tmp_path_factory):
    """Keeps tests away from the user's cache, studies, data and Stanza model.

    The cache starts empty, and all workers share it, so that the demo is rendered once in a run.
    """
    run_folder = tmp_path_factory.getbasetemp()
    if hasattr(request.config, "workerinput"):
        run_folder = run_folder.parent
    with pytest.MonkeyPatch.context() as patch:
        for name in ("VLNVIZ_HOME", "STANZA_RESOURCES_DIR"):
            patch.setenv(name, str(tmp_path_factory.mktemp(name.lower())))
        patch.setenv("VLNVIZ_CACHE", os.environ.get("VLNVIZ_TEST_CACHE") or str(run_folder / "cache"))
        patch.delenv("VLNVIZ_DATA", raising=False)
        yield


@pytest.fixture(scope="session", autouse=True)
def quick_child_processes():
    """Puts child_processes/sitecustomize.py where the processes that tests start will find it."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PYTHONPATH", str(CHECKOUT / "tests" / "child_processes"), prepend=os.pathsep)
        yield


@pytest.fixture(scope="session", autouse=True)
def libraries_read_their_files_once():
    """Each AppTest would scan every installed package again, and each new runner unpack HanTa's model."""
    from HanTa import HanoverTagger
    from streamlit.components.v2 import manifest_scanner

    with pytest.MonkeyPatch.context() as patch:
        for module, name in (
            (manifest_scanner, "scan_component_manifests"),
            (HanoverTagger, "HanoverTagger"),
        ):
            patch.setattr(module, name, cache(getattr(module, name)))
        yield


def _material(name, content):
    if not (SHARED / name).is_dir():
        pytest.skip(f"needs {content}: set VLNVIZ_TEST_MATERIAL to the folder that holds {name}/")
    return SHARED / name


@pytest.fixture(scope="session")
def real_data():
    return _material("data", "real data (docs/data.md)")


@pytest.fixture(scope="session")
def golden():
    return _material("golden", "the reference programs' outputs")


@pytest.fixture(scope="session")
def real_runner(real_data):
    from vlnviz.navigation.runner import Runner

    return Runner(real_data, device="cpu")


@pytest.fixture(scope="session")
def built_runner(real_data, tmp_path_factory):
    """The real data, with the splits that `fetch` builds from it."""
    from vlnviz.datasets.public_files import BUILDS
    from vlnviz.navigation.runner import Runner

    root = tmp_path_factory.mktemp("built")
    (root / "R2R").mkdir()
    for part in [*(real_data / "R2R").iterdir(), *(it for it in real_data.iterdir() if it.name != "R2R")]:
        (root / part.relative_to(real_data)).symlink_to(part)
    for build in BUILDS.values():
        list(build(Runner(root).folder))
    yield Runner(root, device="cpu")
    shutil.rmtree(root / "R4R")


@pytest.fixture
def tiny_data(tmp_path):
    """A made-up data folder that a test may change."""
    return write_tiny_folder(tmp_path / "data")


@pytest.fixture(scope="session")
def tiny_runner(tmp_path_factory):
    from vlnviz.navigation.runner import Runner

    return Runner(write_tiny_folder(tmp_path_factory.mktemp("tiny")), device="cpu")


@pytest.fixture
def cli(monkeypatch, capsys):
    """Runs `vlnviz` in this process and gives its exit code, output and messages."""
    from vlnviz.cli.main import main

    def call(*arguments):
        monkeypatch.setattr(sys, "argv", ["vlnviz", *map(str, arguments)])
        with pytest.raises(SystemExit) as stopped:
            main()
        printed = capsys.readouterr()
        return SimpleNamespace(code=stopped.value.code or 0, out=printed.out, err=printed.err)

    return call


@pytest.fixture(autouse=True)
def no_setting_outlives_its_test():
    yield
    for listed in (registry.SETTINGS, registry.WORD_SETTINGS, registry.VISUAL_SETTINGS):
        for name in [name for name, setting in listed.items() if setting.is_own]:
            del listed[name]


@pytest.fixture(autouse=True)
def no_page_stays_the_main_module(monkeypatch):
    """Streamlit's AppTest leaves its script there, and every spawned process would run it."""
    monkeypatch.setitem(sys.modules, "__main__", sys.modules["__main__"])

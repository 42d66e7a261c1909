"""Shipped agents walk where they walked in the release. `walks.py` says how to record a correction."""

import functools

import pytest

from tests.release.stored import recorded, unpack
from tests.release.walks import SAMPLES, open_lab, walk
from vlnviz import open_demo


@pytest.fixture(scope="module")
def lab_of(request, tmp_path_factory):
    folders = {
        "tiny": lambda: unpack(tmp_path_factory.mktemp("release")) / "data",
        "demo": open_demo,
        "real": lambda: request.getfixturevalue("real_data"),
    }
    return functools.cache(lambda source: open_lab(folders[source]()))


@pytest.mark.parametrize(
    ("world", "agent"), [(world, it) for world in SAMPLES for it in SAMPLES[world].agents]
)
def test_every_setting_gives_the_released_paths_or_refusal(lab_of, world, agent):
    sample = SAMPLES[world]
    assert walk(lab_of(sample.source), sample, agent) == recorded(f"paths-{world}")[agent]

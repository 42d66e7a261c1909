"""Shipped agents walk where they walked in the releases, step by step."""

import functools

import pytest

from tests.release import walks
from tests.release.stored import NEWEST


@pytest.fixture(scope="module")
def lab_of(request, tmp_path_factory):
    scratch = tmp_path_factory.mktemp("release")
    real_data = functools.partial(request.getfixturevalue, "real_data")
    return functools.cache(lambda source: walks.open_lab(source, scratch, real_data))


@pytest.mark.parametrize(("world", "agent"), walks.PATHS)
def test_every_setting_gives_the_released_paths_or_refusal(lab_of, world, agent):
    sample, released = walks.SAMPLES[world], walks.released_paths(world)[agent]
    refused = [setting for setting, paths in released.items() if paths == walks.REFUSED]
    assert walks.paths_by_setting(lab_of(sample.source), sample, agent, refused) == released


@pytest.mark.parametrize(("world", "agent"), walks.STEPS)
def test_free_and_forced_traces_hold_the_released_steps(lab_of, world, agent):
    sample, released = walks.SAMPLES[world], NEWEST.recorded(f"steps-{world}")[agent]
    today = walks.steps_by_job(lab_of(sample.source), sample, agent)
    for job, trace in released.items():
        assert today.get(job) == pytest.approx(trace, abs=1e-3), job

import json

import pytest

from tests.habitat_world import write_r2r_ce


@pytest.fixture
def data(tiny_data, tmp_path, monkeypatch):
    """The made-up folder with R2R-CE, as the default of every command, in an empty working folder."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("VLNVIZ_HOME", str(tmp_path / "home"))
    monkeypatch.setenv("VLNVIZ_DATA", str(write_r2r_ce(tiny_data)))
    return tiny_data


@pytest.fixture
def real(real_data, tmp_path, monkeypatch):
    """The folder of real results, with the real data as the default of every command."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("VLNVIZ_HOME", str(tmp_path / "home"))
    monkeypatch.setenv("VLNVIZ_DATA", str(real_data))
    if not (real_data / "results_ce").is_dir():
        pytest.skip("needs R2R-CE and real results of it")
    return real_data / "results_ce"


@pytest.fixture
def printed(cli):
    """What a command that must succeed prints as JSON, with its messages under "err"."""

    def call(*arguments):
        done = cli(*arguments, "--json")
        assert done.code == 0, done.err
        return json.loads(done.out, parse_constant=pytest.fail) | {"err": done.err}

    return call


@pytest.fixture
def refusal(cli):
    def call(*arguments):
        done = cli(*arguments)
        assert done.code == 2, done.out
        return done.err

    return call

import re
import shlex
import sys
import textwrap
from importlib import invalidate_caches
from pathlib import Path

import pytest

from vlnviz.agents import plugins
from vlnviz.agents.registry import find_agent, list_agents
from vlnviz.navigation.runner import Runner
from vlnviz.storage.errors import InputError

DOCS = Path(__file__).parents[2] / "docs"
MANUAL = "".join((DOCS / name).read_text(encoding="utf-8") for name in ("own-agent.md", "plain-agents.md"))
PLAIN = """\
import torch
from vlnviz.agents.interface import Agent, Decision, Traits

class Mine(Agent):
    traits = Traits(name="mine", max_steps=3)

    def decide(self, state, observation):
        logits = torch.zeros(observation.moves.allowed.shape)
        {}
        return Decision(logits, state)
"""


def example(language, containing):
    (block,) = (text for text in re.findall(rf"```{language}\n(.*?)```", MANUAL, re.S) if containing in text)
    assert len(block.splitlines()) < 40
    return block


@pytest.fixture
def module(tmp_path, monkeypatch):
    """Writes my_agent.py in the working folder."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", [*sys.path])
    monkeypatch.setattr(sys, "dont_write_bytecode", True)

    def write_module(source):
        (tmp_path / "my_agent.py").write_text(source)
        invalidate_caches()

    yield write_module
    sys.modules.pop("my_agent", None)
    plugins._entry_points.cache_clear()


def run_commands(cli, block, data):
    lines = [shlex.split(line.replace("DIR", str(data)), comments=True) for line in block.splitlines()]
    results = [cli(*words[1:]) for words in lines if words[:1] == ["vlnviz"]]
    assert [result.code for result in results] == [0] * len(results), [result.err for result in results]
    return results


def test_the_manuals_class_runs_from_the_command_line_and_from_python(module, tiny_data, cli, capsys):
    module(example("python", "class Turner"))
    assert "sr" in run_commands(cli, example("sh", "my_agent:Turner"), tiny_data)[-1].out.lower()
    names = {}
    exec(example("python", "lab.rollout").replace("DIR", str(tiny_data)), names)
    assert names["original"].path != names["masked"].path


def test_the_manuals_checkpoint_runs(module, tiny_data, cli):
    from tests.agents.checkpoints.test_published import WORDS, put, released, write_features

    write_features(tiny_data, 512)
    put(tiny_data / "vocab" / "envdrop.txt", "\n".join(WORDS).encode())
    put(Path("snap/agent/state_dict/best_val_unseen"), released())
    assert "12 trajectories" in run_commands(cli, example("sh", "envdrop:snap"), tiny_data)[0].err


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("1 / 0", r"decide, at step 1, raised ZeroDivisionError at .*my_agent.py, line 9"),
        ("logits[0, 0] = torch.nan", "returned NaN"),
        ("logits[:] = -torch.inf", "chose an illegal move"),
        ("logits = logits[:, :1]", r"logits of shape \[12, 1\]"),
        ("return logits", "Return a Decision"),
        ("logits = logits.numpy()", "ndarray as logits"),
        ("state = {'count': 3}", r"int as state\['count'\]"),
        (
            "return Decision(logits, state, logits)",
            r"as word_attention. Return \[episode, layer, head, token\]",
        ),
        (
            "return Decision(logits, state, None, logits[:, None, None])",
            r"Return \[episode, layer, head, 36\]",
        ),
    ],
)
def test_a_faulty_agent_gets_a_message_that_names_the_cause(line, message, module, tiny_data, cli):
    module(PLAIN.format(line))
    ran = cli("run", "--data", tiny_data, "--agent", "my_agent:Mine", "--out", "out.json")
    assert ran.code == 2
    assert re.search(message, ran.err)
    assert not Path("out.json").exists()


@pytest.mark.parametrize(
    ("source", "message"),
    [
        (
            "import absent_package",
            r"ModuleNotFoundError at .*my_agent.py, line 1: No module named 'absent_package'",
        ),
        ("raise SystemExit(2)", "importing it raised SystemExit"),
        ("Other = 1", "has no attribute 'Mine'"),
        ("class Mine: pass", "no function, class with an `act` method or subclass"),
        (PLAIN.format("") + "del Mine.traits", "has no traits"),
        (PLAIN.format("") + "    def __init__(self, size): pass", r"Mine\(\) raised TypeError"),
        (PLAIN.format("") + "    def __init__(self): pass", r"call super\(\).__init__\(\)"),
        (PLAIN.format("") + "    files = ['absent.pt']", r"absent\.pt, one of its files, is not there"),
    ],
)
def test_a_class_that_cannot_be_made_says_why(source, message, module, tiny_runner):
    module(source)
    with pytest.raises(InputError, match=message):
        Runner(tiny_runner.folder).agent("my_agent:Mine")


def test_the_fingerprint_follows_the_source_and_the_listed_files(module, tiny_runner):
    source, prints = PLAIN.format("") + "    files = ['weights.pt']\n", set()
    for comment, weights in (("", "1"), ("", "2"), ("# changed", "2")):
        module(source + comment)
        Path("weights.pt").write_text(weights)
        prints.add(find_agent("my_agent:Mine", tiny_runner.folder).version)
    assert len(prints) == 3


def test_installed_agents_are_listed_but_take_no_ones_name(module, tiny_runner, tmp_path):
    module(PLAIN.format(""))
    (tmp_path / "made_up-1.dist-info").mkdir()
    points = """\
        [vlnviz.agents]
        Mine = my_agent:Mine
        broken = my_agent:Absent
        shortest = my_agent:Mine
    """
    (tmp_path / "made_up-1.dist-info" / "METADATA").write_text("Name: made-up\nVersion: 1\n")
    (tmp_path / "made_up-1.dist-info" / "entry_points.txt").write_text(textwrap.dedent(points))
    sys.path.append(str(tmp_path))
    plugins._entry_points.cache_clear()
    entries = list_agents(tiny_runner.folder)
    assert entries["mine"].load().traits.max_steps == 3
    assert "no attribute 'Absent'" in entries["broken"].missing
    assert entries["shortest"].load().traits.knows_route


def test_a_class_that_is_only_importable_is_neither_listed_nor_imported(module, tiny_runner, tmp_path):
    module(PLAIN.format(""))
    sys.path.append(str(tmp_path))
    assert not any(":" in name for name in list_agents(tiny_runner.folder))
    assert "my_agent" not in sys.modules


def test_the_manuals_plain_agent_has_a_map_and_jumps(module, tiny_data, cli):
    module(source := example("python", "class Mapper"))
    assert len(source.splitlines()) < 25
    assert "SR" in run_commands(cli, example("sh", "my_agent:Mapper"), tiny_data)[-1].out
    runner = Runner(tiny_data)
    traces = [
        runner.rollout(runner.agent("my_agent:Mapper"), it) for it in runner.episodes("r2r", "val_unseen")
    ]
    assert any(step.jump for trace in traces for step in trace.steps)


def test_a_study_runs_again_when_a_module_that_the_agent_imports_changes(module, tiny_data, tmp_path):
    module("def act(observation):\n    from my_policy import STOP\n")
    fingerprints = []
    for text in ("STOP = 1", "STOP = 1", "STOP = 2"):
        (tmp_path / "my_policy.py").write_text(text)
        invalidate_caches()
        fingerprints.append(find_agent("my_agent:act", Runner(tiny_data).folder).version)
    assert fingerprints[0] == fingerprints[1] != fingerprints[2]

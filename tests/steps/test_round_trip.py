"""A run that `run --steps` wrote and `score` stored gives the pictures that the live agent gives."""

import re
from xml.etree.ElementTree import tostring

import numpy as np
import pytest

from tests.landmark_world import write_fine_grained
from tests.street_world import write_street_folder
from tests.tiny_world import connectivity, write
from vlnviz import Ablation, InputError, Job
from vlnviz.datasets.sample import Sample
from vlnviz.export.figures import FIGURES, TraceFigure, draw_figure
from vlnviz.export.from_explorer import episode_runs, live_agent
from vlnviz.export.views import open_link
from vlnviz.navigation.runner import Runner
from vlnviz.studies.replaying import replay_stored

SHARED_FIGURES = [name for name, it in FIGURES.items() if isinstance(it, TraceFigure)] + [
    "landmarks-attention"
]
NUMBER, TEXT = re.compile(r"-?\d+\.?\d*"), re.compile(">([^<]+)<")

JUMPER = '''
from vlnviz import Choice

def act(situation):
    """Goes on twice, jumps to a place that it saw at its start, and then fails to answer."""
    near = [it.viewpoint for it in situation.candidates]
    if situation.step == 0:
        act.first = near
    if situation.step == 3:
        return Choice(None, is_valid=False, reasoning="Hm.")
    fresh = [it for it in (act.first if situation.step == 2 else near) if it not in situation.history]
    target = (fresh or near)[-1]
    words = len(situation.instruction.split())
    return Choice(
        target,
        {target: 0.75, None: 0.25},
        None if situation.step == 1 else [(at + situation.step) % 5 for at in range(words)],
        f"I go to {target}.",
        letters={target: "Q"},
    )
'''


@pytest.fixture(autouse=True)
def own_home(tmp_path, monkeypatch):
    monkeypatch.setenv("VLNVIZ_HOME", str(tmp_path / "home"))
    monkeypatch.chdir(tmp_path)


def pictures(runner, link, agent, own_agents=()):
    """Every figure that needs no further run, at the first steps and the last."""
    found = {}
    view = open_link(runner, f"{link}&agent={agent}", own_agents)
    for step in {1, 2, 3, episode_runs(view).step_count}:
        at_step = view.showing(view.chosen.changed(step=step))
        for name in SHARED_FIGURES:
            try:
                drawn = draw_figure(name, episode_runs(at_step), live_agent(at_step), 700)
            except InputError:
                continue
            found[name, step] = tostring(drawn, "unicode")
    return found


def assert_alike(imported, live):
    """A file has six decimals, so a coordinate or a shade may differ in its last digit. No text may."""
    assert imported.keys() >= live.keys()
    for key, markup in live.items():
        assert TEXT.findall(imported[key]) == TEXT.findall(markup), key
        assert NUMBER.split(imported[key]) == NUMBER.split(markup), key
        for one, other in zip(NUMBER.findall(imported[key]), NUMBER.findall(markup), strict=True):
            last_digit = 10.0 ** -max(len(it.partition(".")[2]) for it in (one, other))
            assert abs(float(one) - float(other)) <= 1.01 * last_digit, key


def imported_under(cli, data, agent, name, settings, *options):
    for setting in settings:
        given = ["--data", data, "--setting", setting, *options]
        ran = cli("run", "--agent", agent, "--steps", "--out", "run.json", *given)
        assert ran.code == 0, ran.err
        stored = cli("score", "run.json", "--save-as", name, *given)
        assert stored.code == 0 and "not read" not in stored.err, stored.err


def assert_round_trip(cli, data, agent, ablated, link, wanted, *options):
    """`ablated` is a link's parameter, and `wanted` are figures that must be among those compared."""
    runner, own = Runner(data, device="cpu"), (agent,) if ":" in agent else ()
    shown = open_link(runner, "", own).chosen.agent if own else agent
    name = shown[:-2] + shown[:-3:-1]  # as wide, so that text breaks alike
    imported_under(cli, data, agent, name, ["vanilla", ablated.partition("=")[2]], *options)
    live = pictures(runner, f"{link}&{ablated}", shown, own)
    assert wanted <= {figure for figure, _ in live}
    renamed = {key: markup.replace(shown, name) for key, markup in live.items()}
    assert_alike(pictures(runner, f"{link}&{ablated}", name), renamed)


@pytest.mark.parametrize(
    ("agent", "ablated"),
    [
        ("prevalent-mini", "words=mask-object"),
        ("duet-mini", "words=replace-direction"),
        ("fast-mini", "vision=flip"),
        ("hamt-mini", "moves=wrong-step"),
        ("envdrop-mini", "words=drop-first-sentence"),
        ("recbert-mini", "words=no-instruction"),
    ],
)
def test_a_run_and_its_import_give_the_same_pictures(tiny_data, cli, agent, ablated):
    write_fine_grained(tiny_data, "val_unseen")
    # On an exact grid a move lies at 180°, and rounding would decide on which side it is drawn.
    viewpoints = connectivity()
    for number, viewpoint in enumerate(viewpoints):
        viewpoint["pose"][3] += 0.013 * number**2 % 0.1
        viewpoint["pose"][7] += 0.017 * number
    write(tiny_data / "connectivity" / "house3_connectivity.json", viewpoints)
    wanted = {"heatmap", "probabilities", "panorama", "map"}
    if "mask" in ablated or "flip" in ablated:  # sub-instructions take no setting that drops words
        wanted.add("landmarks-attention")
    assert_round_trip(cli, tiny_data, agent, ablated, "episode=3_0", wanted)


def test_so_do_a_plain_agents_jumps_letters_and_replies(tiny_data, cli, tmp_path):
    (tmp_path / "jumper.py").write_text(JUMPER)
    wanted = {"heatmap", "probabilities", "reasoning"}
    assert_round_trip(cli, tiny_data, "jumper:act", "words=mask-direction", "episode=3_0", wanted)


def test_so_do_turns_on_the_street(cli, tmp_path):
    data, link = write_street_folder(tmp_path / "city"), "dataset=touchdown&episode=1"
    wanted = {"heatmap", "probabilities"}
    assert_round_trip(cli, data, "arc-mini", "words=mask-direction", link, wanted, "--dataset", "touchdown")


@pytest.mark.parametrize("agent", ["duet-mini", "fast-mini"])
def test_real_jumps_and_backtracks_come_back_step_for_step(real_runner, real_data, cli, agent):
    imported_under(cli, real_data, agent, "mine", ["vanilla"], "--limit", 24)
    episodes = Sample(24).episodes(real_runner.folder, "r2r", "val_unseen")
    runs = real_runner.rollouts(real_runner.agent(agent), [Job(it) for it in episodes])
    assert sum(bool(step.jump) for run in runs for step in run.steps) > 5
    for live in runs:
        imported = replay_stored(real_runner, "mine", live.episode, Ablation())
        assert (imported.path, imported.cut_words, imported.ran_out) == (
            live.path,
            live.cut_words,
            live.ran_out,
        )
        for one, other in zip(imported.steps, live.steps, strict=True):
            assert facts_of(one) == facts_of(other)
            assert np.allclose(numbers_of(one), numbers_of(other), atol=1e-4)
            assert np.allclose(one.word_attention, other.word_attention, atol=1e-6)


def facts_of(step):
    offered = [(it.viewpoint, it.allowed, it.view) for it in step.actions]
    return step.viewpoint, step.choice, step.jump, step.backtrack, offered, step.scores.keys()


def numbers_of(step):
    return [(it.probability, np.cos(it.heading), np.sin(it.heading), it.distance) for it in step.actions]

"""Free play and forced moves in links, exports, slides and Copy as Python."""

import html
import re
import shlex
from urllib.parse import parse_qsl

import pytest

from benchmarks.chat_server import chat_server
from tests.street_world import write_street_folder
from tests.tiny_world import write_tiny_folder
from vlnviz.agents.spending import Allowance, allowed
from vlnviz.api.lines import python_lines
from vlnviz.export.tours import work_out
from vlnviz.export.views import open_link
from vlnviz.navigation.runner import Runner
from vlnviz.session import free_play
from vlnviz.session.opening import complete
from vlnviz.session.saved_views import SavedView
from vlnviz.session.selection import parse_link, parse_selection

PLAY = "episode=3_0&play=house1&start=e&heading=90&told=Find+the+%22sofa%22,+it's+near.&goal=a"
FORCED = "episode=3_0&forced=1:a@b,2:d@a"
STREET = "play=streets&start=P5_3&heading=0&told=Turn+right.&forced=1:forward,2:left"


@pytest.fixture(scope="module")
def runner(tmp_path_factory):
    root = write_street_folder(write_tiny_folder(tmp_path_factory.mktemp("play")))
    return Runner(root, tagger="offline", device="cpu")


@pytest.mark.parametrize("change", [{"episode": "3_0"}, {"split": "train"}, {"dataset": "map2seq"}])
def test_choosing_from_a_dataset_leaves_free_play(change):
    left = parse_link(f"{PLAY}&masked=1&forced=1:b&step=2").changed(**change)
    assert set(left.parameters()) <= {"episode", "split", "dataset"}


@pytest.mark.parametrize("change", [{"start": "b"}, {"heading": 0}, {"told": "Stop."}, {"play": "house2"}])
def test_a_new_choice_drops_what_belonged_to_the_old(change):
    chosen = parse_link(f"{PLAY}&masked=1&forced=1:b&step=2&words=mask-object").changed(**change)
    assert (chosen.masked, chosen.forced, chosen.step, chosen.words) == ((), (), 1, "mask-object")
    assert (chosen.goal, bool(chosen.told)) == ("" if "play" in change else "a", True)


def test_dropping_the_goal_changes_nothing_else(runner):
    view = open_link(runner, "episode=3_0&agent=random&text=Stop.&masked=0&step=2")
    aimless = view.showing(view.chosen.changed(goal="none"))
    assert aimless.chosen.parameters() == view.chosen.parameters() | {"goal": "none"}
    assert not aimless.episode.has_goal and aimless.in_dataset.episode == view.episode
    assert [run.path for run in aimless.runs()] == [run.path for run in view.runs()]


@pytest.mark.parametrize("link", ["episode=1_0", "dataset=map2seq&episode=2"])
def test_free_play_begins_as_the_episode_on_screen(runner, link):
    view = open_link(runner, link)
    playing = view.showing(view.chosen.changed(**free_play.entering(view)))
    assert playing.episode.is_own and not playing.episode.has_goal
    assert playing.runs()[0].path == view.runs()[0].path
    assert playing.in_dataset.chosen == view.chosen


@pytest.mark.parametrize(
    ("link", "message", "house"),
    [
        ("play=attic&start=a&told=Go.", "Unknown house 'attic'", ""),
        ("play=house1&start=z", "The start 'z' is no viewpoint", "house1"),
        ("play=house1&start=a&goal=z", "The goal 'z' is no viewpoint", "house1"),
        ("play=house1&told=+", "the instruction is empty", "house1"),
        ("play=house1&heading=north", "“heading” cannot be used", "house1"),
        ("play=house1&episode=9_9", "has no episode “9_9”", "house1"),
        ("start=a", "no “play” house", ""),
    ],
)
def test_a_bad_link_says_so_and_goes_on(runner, link, message, house):
    wanted, unreadable = parse_selection(dict(parse_qsl(f"agent=random&{link}")))
    view, absent = complete(runner, wanted)
    (problem,) = unreadable + absent
    assert message in problem and view.chosen.play == house and view.runs()[0].steps


def test_a_new_start_on_the_street_faces_a_way_out(runner):
    view = open_link(runner, "play=streets&start=P5_3&heading=170&goal=P2_5")
    assert free_play.starting_at(view, "P2_5") == {"start": "P2_5", "heading": 90, "goal": ""}


@pytest.mark.parametrize(
    "link",
    [
        f"{PLAY}&words=mask-object&agent=random",
        f"{PLAY}&forced=1:h@e&versus=fast-mini",
        f"{FORCED},3:g@e,4:stop",  # the agent is not at e then, and is spared the last two
        "episode=3_0&forced=1:a@e",
        f"{PLAY}&moves=wrong-step&forced=2:stop",
        "episode=3_0&goal=none&text=Stop.",
        STREET,
    ],
)
def test_the_copied_lines_give_the_same_traces(runner, link):
    view = open_link(runner, link)
    lines = python_lines(view, "walkthrough")
    exec(lines, names := {})
    made = names["original"], names.get("other") or names["ablated"]
    for ours, theirs in zip(view.runs(), made, strict=True):
        assert (ours.episode, ours.path, ours.text.text) == (theirs.episode, theirs.path, theirs.text.text)
        assert [it.forced for it in ours.steps] == [it.forced for it in theirs.steps]
    assert "ForcedMove" not in lines


def test_the_copied_lines_allow_what_a_costly_agents_forced_run_takes(runner, tmp_path, monkeypatch):
    monkeypatch.setenv("VLNVIZ_HOME", str(tmp_path / "explorer"))
    with chat_server() as server:
        monkeypatch.setenv("OPENAI_BASE_URL", server.endpoint)
        view = open_link(runner, f"{PLAY}&agent=llm:mock&forced=1:b", ("llm:mock",))
        with allowed(Allowance(100)):
            forced = view.runs()[1]
        lines = python_lines(view, "walkthrough")
        monkeypatch.setenv("VLNVIZ_HOME", str(tmp_path / "notebook"))  # where no answer is kept
        exec(lines, names := {})
    assert "[job], max_calls=" in lines and names["ablated"].path == forced.path


def test_the_other_pages_copy_the_datasets_episode(runner):
    plain, playing = (open_link(runner, link) for link in ("episode=3_0", f"{PLAY}&forced=1:h&masked=0"))
    for page in ("episodes", "landmarks", "results", "compare"):
        assert python_lines(playing, page) == python_lines(plain, page)


@pytest.mark.parametrize("link", [PLAY, FORCED, STREET])
def test_a_link_presents_and_exports_with_a_command_that_makes_it_again(runner, link, cli, tmp_path):
    views = [SavedView("A stop", link, page=page) for page in ("walkthrough", "panorama", "episodes")]
    assert work_out(views, runner, lambda: runner).left_out == []
    data, first, again = runner.folder.root, tmp_path / "first.svg", tmp_path / "again.svg"
    assert cli("export", "map", "--view", link, "--data", data, "--out", first).code == 0
    command = html.unescape(re.search(r"vlnviz (export [^<]*)", first.read_text())[1])
    assert cli(*shlex.split(command), "--data", data, "--out", again).code == 0
    assert again.read_text() == first.read_text()

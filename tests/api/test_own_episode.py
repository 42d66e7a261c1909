"""An episode of the program's own, and one without its goal."""

import math

import pytest

import vlnviz
from tests.outside import result_file
from tests.reverie_world import write_reverie
from tests.route_world import write_routes
from tests.street_world import way, write_street_folder
from tests.tiny_world import connectivity, write, write_tiny_folder
from vlnviz import Ablation, InputError, Job, score_path

TEXT = "Walk past the sofa and turn left."


@pytest.fixture(scope="module")
def lab(tmp_path_factory):
    root = write_street_folder(write_tiny_folder(tmp_path_factory.mktemp("own")))
    write_reverie(root)
    write_routes(root)
    apart = [it | {"unobstructed": [False] * 9} for it in connectivity()]
    write(root / "connectivity" / "apart_connectivity.json", apart)
    return vlnviz.Lab(root, tagger="offline", device="cpu")


def test_the_reference_path_is_the_shortest_way(lab):
    indoors = lab.own_episode("house1", "a", TEXT, heading=math.radians(100), goal="c")
    assert (indoors.path, indoors.heading) == (tuple("abc"), pytest.approx(math.pi / 2))
    street = lab.own_episode("streets", "P5_3", TEXT, goal="P7_5")
    assert (street.dataset, list(street.path)) == ("touchdown", way((5, 3), (5, 5), (7, 5)))
    for episode, success in ((indoors, "sr"), (street, "tc")):
        assert score_path(lab.folder, episode, lab.rollout("shortest", episode).path)[success] == 1


@pytest.mark.parametrize("dataset", ["r2r", "reverie", "ndh", "r2r-back"])
def test_it_is_walked_and_scored_as_in_r2r_whatever_the_dataset(lab, dataset, tmp_path):
    episode = lab.own_episode("house1", "a", TEXT, goal="i", dataset=dataset)
    [trace] = lab.rollouts("duet-mini", [Job(episode, Ablation(words="replace-object"), forced=("b",))])
    assert trace.path[:2] == ("a", "b") and trace.text.text != TEXT and trace.chosen_object is None
    in_r2r = lab.own_episode("house1", "a", TEXT, goal="i")
    assert score_path(lab.folder, episode, trace.path) == score_path(lab.folder, in_r2r, trace.path)
    lab.figure("map", trace).save(tmp_path / "map.svg")
    assert ">goal<" in (tmp_path / "map.svg").read_text()


def test_a_goal_changes_the_score_and_not_the_run(lab):
    aimless, aimed = (lab.own_episode("house3", "e", TEXT, goal=goal) for goal in ("", "a"))
    given = lab.episode("1_0")
    for without, episode in ((aimless, aimed), (given.without_goal(), given)):
        assert lab.rollout("random", without).path == lab.rollout("random", episode).path
        with pytest.raises(InputError, match="no goal, so it cannot be scored"):
            score_path(lab.folder, without, without.path)


@pytest.mark.parametrize(
    ("arguments", "keywords", "message"),
    [
        (("house9", "a", TEXT), {}, "Unknown house 'house9'"),
        (("../house1", "a", TEXT), {}, "Unknown house"),
        (("house1", "z", TEXT), {}, "The start 'z' is no viewpoint of house1"),
        (("house1", "a", " "), {}, "the instruction is empty"),
        (("house1", "a", TEXT), {"goal": "z"}, "The goal 'z' is no viewpoint"),
        (("house1", "a", TEXT), {"goal": "a"}, "The goal is the start"),
        (("house1", "a", TEXT), {"heading": math.nan}, "The heading is nan"),
        (("house1", "a", TEXT), {"dataset": "touchdown"}, "Touchdown has no house"),
        (("streets", "P0_0", TEXT), {"dataset": "r2r"}, "R2R lies indoors"),
        (("apart", "a", TEXT), {"goal": "b"}, "No way leads from a to the goal b"),
        (("streets", "P0_0", TEXT), {"goal": "Edge"}, "No way leads"),
    ],
)
def test_bad_input_gets_a_message(lab, arguments, keywords, message):
    with pytest.raises(InputError, match=message):
        lab.own_episode(*arguments, **keywords)


def test_a_copy_of_a_datasets_episode_is_not_taken_for_it(lab, tmp_path, monkeypatch):
    monkeypatch.setenv("VLNVIZ_HOME", str(tmp_path))
    lab.score(result_file(tmp_path / "results.json"), save_as="theirs")
    given = lab.episode("1_0")
    own = lab.own_episode(given.scan, given.path[0], given.instruction, heading=given.heading)
    assert lab.rollout("theirs", given).path == given.path
    assert own.id not in {it.id for it in lab.episodes()} and "your own" in repr(own)
    with pytest.raises(InputError, match="cannot walk an episode of your own"):
        lab.rollout("theirs", own)
    with pytest.raises(InputError, match="needs the goals, and this episode has none"):
        lab.rollout("shortest", own)
    with pytest.raises(InputError, match="of your own has no sub-instructions"):
        lab.figure("landmarks", lab.rollout("random", own)).save(tmp_path / "pairs.svg")

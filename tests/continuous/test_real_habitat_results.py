"""R2R-CE's real episodes, and the real results of six agents."""

import json
from collections import Counter
from xml.etree.ElementTree import tostring

import pytest

import vlnviz
from tests.habitat_world import read_gzipped
from tests.tiny_world import write
from vlnviz.datasets.continuous.episodes import true_locations
from vlnviz.datasets.folder import DataFolder
from vlnviz.datasets.sample import split_episodes
from vlnviz.figures.episode.runs import run_tracks
from vlnviz.figures.episode.scenery import floors_map
from vlnviz.figures.episode.subject import Subject
from vlnviz.metrics import continuous_mistakes
from vlnviz.world.positions import Positions

POSITIONS = "positions/glove_val_seen_result_sim_loc.json"
EDITIONS = {
    "val_unseen.json.gz": ("R2R_VLNCE_v1-3_preprocessed", 1),
    "val_unseen_bertidx.json.gz": ("R2R_VLNCE_v1-2_preprocessed_BERTidx", 103),
}


@pytest.fixture
def expected(real):
    return json.loads((real / "expected.json").read_text())


def test_every_programs_means_match(real, expected, printed):
    for name, wanted in expected["files"].items():
        if name != POSITIONS:
            found = printed("score", real / name, "--sample")
            assert (found["split"], found["n"]) == (wanted["split"], wanted["n"]), name
            assert {it: found[it] for it in wanted["means"]} == pytest.approx(wanted["means"], abs=1e-6), name


def test_the_positions_match_and_are_val_unseen_despite_their_name(real, expected, printed):
    found, wanted = printed("score", real / POSITIONS, "--sample"), expected["files"][POSITIONS]
    assert (found["split"], found["n"]) == ("val_unseen", 420)
    assert [found["tl"], found["ndtw"], found["estimates"]["ne"][0]] == pytest.approx(
        [wanted["means"][it] for it in ("tl", "ndtw_exact_v1-3_gt", "straight_line_to_goal")], abs=1e-6
    )
    ends = wanted["ends_within_3m_estimated"]
    assert found["estimates"]["sr"] == pytest.approx(
        [ends["matterport_graph"] / 420, ends["straight_line"] / 420]
    )


def test_vln_bert_beats_cma_by_3_2_points(real, expected, printed):
    wanted = expected["paired"]
    found = printed(
        "compare", real / wanted["first"], real / wanted["second"], "--by", "length,turns,stairs,house,words"
    )
    differences = {metric: found[metric]["difference"] for metric in wanted["difference"]}
    assert differences == pytest.approx(wanted["difference"], abs=1e-6)
    assert (found["wins"], found["losses"]) == (wanted["only_first_succeeds"], wanted["only_second_succeeds"])
    assert found["verdict"].startswith("vlnbert is better than cma") and "+3.2 points" in found["verdict"]
    assert 0 < found["sr"]["low"] < found["sr"]["high"] < 0.07
    assert all(sum(it["n"] for it in slices.values()) == 1839 for slices in found["slices"].values())


def test_every_episode_is_tied_to_its_instruction(real, real_data):
    for split in ("val_unseen", "val_seen"):
        episodes = split_episodes(DataFolder(real_data), "r2r-ce", split)
        assert len({it.tied_to.id for it in episodes}) == len(episodes)
        assert all(it.tied_to.instruction == it.instruction for it in episodes)


def test_the_first_778_of_val_unseen_and_all_of_val_seen_are_told_apart(real, real_data, printed, tmp_path):
    run = json.loads(next((real / "cma").iterdir()).read_text())
    part = write(tmp_path / "part.json", {key: it for key, it in run.items() if int(key) <= 778})
    assert printed("score", part, "--sample")["split"] == "val_unseen"
    seen = split_episodes(DataFolder(real_data), "r2r-ce", "val_seen")
    whole = {it.id: {"success": 1, "spl": 0.5, "path_length": 2 * it.shortest} for it in seen}
    assert printed("score", write(tmp_path / "whole.json", whole))["split"] == "val_seen"


def test_ablated_token_ids_differ_only_where_words_are_masked(real, real_data, cli, tmp_path):
    assert (
        cli("ablate", "--dataset", "r2r-ce", "--setting", "mask-direction", "--out", tmp_path / "out").code
        == 0
    )
    for name, (edition, mask) in EDITIONS.items():
        edited, original = map(
            read_gzipped, (next((tmp_path / "out").rglob(name)), real_data / edition / "val_unseen" / name)
        )
        assert edited["instruction_vocab"] == original["instruction_vocab"]
        masks = Counter()
        for new, old in zip(edited["episodes"], original["episodes"], strict=True):
            told, before = new["instruction"], old["instruction"]["instruction_tokens"]
            assert len(told["instruction_tokens"]) == len(before)
            changed = [it for it, was in zip(told["instruction_tokens"], before, strict=True) if it != was]
            assert "[MASK]" in told["instruction_text"] or not changed
            masks[changed == [mask] * told["instruction_text"].count("[MASK]")] += 1
        assert masks[True] > 0.97 * 1839  # the others are cut, or have a masked word within a hyphenated one


def test_the_true_walks_start_right_and_cut_in_half_stop_early(real, real_data):
    """docs/continuous.md gives these figures."""
    folder = DataFolder(real_data)
    truth = true_locations(folder, real_data / "R2R_VLNCE_v1-3_preprocessed/val_unseen/val_unseen_gt.json.gz")
    starts, halves = Counter(), Counter()
    for episode in {it.path_id: it for it in split_episodes(folder, "r2r-ce", "val_unseen")}.values():
        walk, goal = Positions.without_turns(truth[episode.id]), episode.goal(folder)
        starts[continuous_mistakes.starts_right(walk, episode.route)] += 1
        half = Positions(walk.points[: len(walk.points) // 2])
        if goal.straight(half.points)[-1] >= 3:
            halves[continuous_mistakes.first_mistake(half, episode.route, goal, {}, False).kind] += 1
    assert (starts[True], starts.total(), halves["stopped early"], halves.total()) == (605, 613, 526, 536)


def test_all_420_trajectories_are_drawn_to_their_ends(real, real_data):
    lab = vlnviz.Lab(real_data)
    lab.score(real / POSITIONS, sample=True, save_as="glove")
    walked = json.loads((real / POSITIONS).read_text())
    for episode in (it for it in lab.episodes("r2r-ce") if it.id in walked):
        trace = lab.rollout("glove", episode)
        x, y, z = walked[episode.id][-1]
        assert trace.positions.points[-1].tolist() == pytest.approx([x, -z, y], abs=1e-3)
        subject = Subject(lab.folder, lab.runner.tagger, episode)
        drawn = floors_map(lab.folder, episode, run_tracks(subject, [trace], len(trace.steps) - 1), 320)
        assert b"original ends here" in tostring(drawn) and b"nan" not in tostring(drawn)

"""Skill tests are minimal pairs, which only an agent that reads the words under test can score on."""

import json
import math
import re
import sys
from collections import Counter, defaultdict

import pytest

from tests.outside import edit_split
from tests.street_world import way, write_lines, write_routes, write_street_folder
from tests.test_manual import blocks
from tests.tiny_world import write
from vlnviz.datasets.catalogue import DATASETS, score_path, skill_tests_for
from vlnviz.datasets.folder import DataFolder
from vlnviz.datasets.sample import Sample
from vlnviz.datasets.skills import labels
from vlnviz.datasets.skills.places import Place
from vlnviz.demo.folder import open_demo
from vlnviz.navigation.rollout import Job
from vlnviz.navigation.runner import Runner
from vlnviz.session.offers import found_splits
from vlnviz.storage.errors import InputError
from vlnviz.studies.agents import resolve_agent
from vlnviz.studies.provenance import describe_split
from vlnviz.studies.runs.fingerprints import goals_fingerprint
from vlnviz.studies.skill_scores import skill_scores, skill_scores_of
from vlnviz.studies.store import Store
from vlnviz.world.kinds import world_of_scan

INDOOR = ["turn", "around", "stairs", "object", "room", "order", "distance", "stop"]
STREET = ["turn", "around", "order", "count"]
UNDER_TEST = {
    "turn": ("left", "right"),
    "around": ("go straight on", "turn around"),
    "stairs": ("up", "down"),
    "distance": ("two", "seven"),
    "count": ("first", "second"),
}
SKILLS = DATASETS["skills"]


@pytest.fixture(scope="module")
def demo():
    return Runner(open_demo(), device="cpu")


@pytest.fixture(scope="module")
def city(tmp_path_factory):
    """Its routes pass every junction."""
    root = write_street_folder(tmp_path_factory.mktemp("city"))
    routes = [(way((0, y), (15, y)), 90, "Go on.") for y in range(0, 16, 5)]
    write_routes(root / "touchdown" / "data" / "dev.json", routes)
    return Runner(root, device="cpu")


@pytest.fixture(scope="module", params=["demo", "city", "real houses", "real streets"])
def world(request):
    """A runner, its skill tests, their episodes, and the skills that it must have."""
    fixture, dataset, keys = {
        "demo": ("demo", "skills", [key for key in INDOOR if key != "stairs"]),
        "city": ("city", "street-skills", [key for key in STREET if key != "order"]),
        "real houses": ("real_runner", "skills", INDOOR),
        "real streets": ("real_runner", "street-skills", STREET),
    }[request.param]
    runner = request.getfixturevalue(fixture)
    return runner, DATASETS[dataset], Sample().episodes(runner.folder, dataset, ""), keys


def scores_of(folder, episodes, paths):
    scores = {it.id: score_path(folder, it, path) for it, path in zip(episodes, paths, strict=True)}
    return {key: it.score.value for key, it in skill_scores_of(folder, episodes, scores).skills.items()}


def scores_of_agent(runner, agent, limit=0, dataset="skills"):
    episodes = Sample(limit).episodes(runner.folder, dataset, "")
    walker = runner.load(resolve_agent(runner.folder, agent))
    traces = runner.rollouts(walker, [Job(it) for it in episodes], keep_steps=False)
    return scores_of(runner.folder, episodes, [it.path for it in traces])


def test_a_pair_has_one_start_and_differs_only_in_the_words_under_test(world):
    runner, tests, episodes, _ = world
    by_id, wordings = {it.id: it for it in episodes}, defaultdict(set)
    for one in (it for it in episodes if tests.side_of(it) == 0):
        other, key = by_id[tests.twin_id(one.id)], tests.test_of(runner.folder, one).skill.key
        assert (one.scan, one.path[0], one.heading) == (other.scan, other.path[0], other.heading)
        assert one.path_id == other.path_id and tests.twin_id(other.id) == one.id
        first, second = one.instruction.lower(), other.instruction.lower()
        assert first != second
        if key in UNDER_TEST:
            assert first.replace(*UNDER_TEST[key]) == second
        elif key == "order":
            assert re.sub("left|right", lambda it: "right" if it[0] == "left" else "left", first) == second
        elif key == "stop":
            assert second.startswith(first.removesuffix(".")) and len(first.split()) < len(second.split())
        else:
            frame = r"(.* the )[a-z ]+?( and stop\.| and wait there\.|, then stop\.)"
            assert re.fullmatch(frame, first).groups() == re.fullmatch(frame, second).groups()
        wordings[one.path_id].add((first, second))
    assert set(map(len, wordings.values())) == {3}


def test_each_reference_path_can_be_walked_and_meets_its_own_side_alone(world):
    runner, tests, episodes, keys = world
    folder, by_id = runner.folder, {it.id: it for it in episodes}
    for episode in episodes:
        world_of_scan(episode.scan).graph(folder, episode.scan).check_path(episode.path, episode.id)
        assert set(episode.goal_region).isdisjoint(by_id[tests.twin_id(episode.id)].goal_region)
    assert scores_of(folder, episodes, [it.path for it in episodes]) == dict.fromkeys(keys, 1)
    twins_paths = [by_id[tests.twin_id(it.id)].path for it in episodes]
    assert scores_of(folder, episodes, twins_paths) == dict.fromkeys(keys, -1)


def test_shortest_scores_one(world):
    runner, tests, _, keys = world
    assert scores_of_agent(runner, "shortest", 160, tests.name) == dict.fromkeys(keys, 1)


def keeps_right(observation):
    if observation.step < 4 and observation.candidates:
        return min(observation.candidates, key=lambda it: abs(it.heading - 1)).viewpoint
    return None


def test_an_agent_that_ignores_the_text_scores_exactly_zero(world):
    runner, tests, _, keys = world
    assert scores_of_agent(runner, keeps_right, 240, tests.name) == dict.fromkeys(keys, 0)


@pytest.mark.parametrize(("right", "sign"), [(math.pi / 2, 1), (-math.pi / 2, -1)])
def test_a_mirrored_agent_scores_below_zero_where_a_sound_one_scores_above(demo, right, sign):
    def follows_turns(observation):
        turns = re.findall("left|right", observation.instruction)
        if observation.step >= len(turns):
            return None
        wanted = right if turns[observation.step] == "right" else -right
        return min(observation.candidates, key=lambda it: abs(it.heading - wanted)).viewpoint

    scores = scores_of_agent(demo, follows_turns, 280)
    assert sign * scores["turn"] > 0.9 and sign * scores["order"] > 0.9 and scores["object"] == 0


def test_going_straight_on_between_two_turns_keeps_their_order_and_one_turn_is_no_order(tiny_data):
    folder = DataFolder(tiny_data)
    order = next(skill for skill in SKILLS.skills if skill.key == "order")
    north = next(iter(SKILLS.generated(folder, "val_unseen").tests.values())).start._replace(heading=0.0)
    verdicts = {path: order.judge(folder, north, path) for path in ("fedg", "beeda", "abcf", "fed", "e")}
    assert verdicts == {"fedg": 0, "beeda": None, "abcf": 1, "fed": None, "e": None}


def test_the_tests_are_the_same_on_every_machine(demo, request):
    """Stored and shipped runs are known by these. A change to the tests must be made on purpose."""
    assert describe_split(demo.folder, "skills", "val_unseen").fingerprint == "d6f72d4679058c77f1752406"
    real = request.getfixturevalue("real_runner").folder
    assert describe_split(real, "skills", "val_unseen").fingerprint == "c60a18d9f4156aa9ebd87f92"


def test_a_stored_run_is_known_by_the_right_outcomes_too(monkeypatch):
    def fingerprints():
        folder = open_demo()
        data = describe_split(folder, "skills", "val_unseen")
        return data.fingerprint, goals_fingerprint(folder, data)

    before, side = fingerprints(), Place.side
    monkeypatch.setattr(Place, "side", lambda place, texts, moves: side(place, texts, moves[:1]))
    after = fingerprints()
    assert before[0] == after[0] and before[1] != after[1]


@pytest.mark.parametrize("limit", [1, 15, 100, 1001])
def test_a_limit_keeps_pairs_whole_and_skills_balanced(demo, limit):
    chosen = Sample(limit).episodes(demo.folder, "skills", "")
    ids = {it.id for it in chosen}
    assert len(ids) == max(limit - limit % 2, 2) and ids == set(map(SKILLS.twin_id, ids))
    assert ids <= {it.id for it in Sample(limit + 20).episodes(demo.folder, "skills", "")}
    whole = Counter(it.id[1] for it in Sample().episodes(demo.folder, "skills", ""))
    counts = Counter(key[1] for key in ids)
    assert all(counts[skill] >= min(whole[skill], max(counts.values()) - 2) for skill in whole)


def test_a_small_sample_has_every_wording_and_a_list_of_ids_gains_its_twins(demo):
    turns = [it for it in Sample(42).episodes(demo.folder, "skills", "") if it.id[1] == "1"]
    assert len({it.instruction for it in turns}) == 6
    listed = Sample(ids=("11031_2",)).episodes(demo.folder, "skills", "")
    assert sorted(it.id for it in listed) == ["11030_2", "11031_2"]


def test_a_skill_without_its_data_or_its_starts_is_left_out_with_the_reason(tiny_data):
    (tiny_data / "captions" / "house3.json").write_text("{")
    (tiny_data / "REVERIE").rename(tiny_data / "elsewhere")
    left_out = SKILLS.generated(DataFolder(tiny_data), "val_unseen").left_out
    assert "REVERIE's object boxes" in left_out["object"] and "Fine-Grained R2R" in left_out["stop"]
    assert "no start where stairs" in left_out["stairs"]
    assert left_out["room"].startswith("captions") and str(tiny_data) not in left_out["room"]
    assert "turn" not in left_out


def test_a_folder_without_a_validation_split_says_so(tiny_data):
    (tiny_data / "R2R" / "R2R_val_unseen.json").unlink()
    folder = DataFolder(tiny_data)
    assert "skills" not in found_splits(folder)
    with pytest.raises(InputError, match="generated from a validation split of R2R"):
        Sample().episodes(folder, "skills", "")


def test_listing_the_splits_generates_nothing_and_the_tests_are_no_default(tiny_data, monkeypatch):
    monkeypatch.delattr("vlnviz.datasets.skills.dataset._generate")
    assert found_splits(DataFolder(tiny_data)) == {"r2r": ["val_unseen", "train"], "skills": ["val_unseen"]}
    assert not skill_tests_for("indoor").is_studied_unasked


def test_an_object_lies_where_its_box_shows_it_and_a_room_where_a_caption_names_one(tiny_data):
    folder = DataFolder(tiny_data)
    assert labels.landmarks(folder, "house3", "e") == {"sofa": pytest.approx(6, abs=6)}
    rooms = labels.rooms_ahead(folder, "house3", "a", {"d": 12, "b": 15, "elsewhere": 21})
    assert rooms == {"d": "kitchen", "b": "hallway"}


def test_score_prints_each_skill_and_a_stored_run_gives_the_same(cli, tiny_data, tmp_path, monkeypatch):
    monkeypatch.setenv("VLNVIZ_HOME", str(tmp_path / "home"))
    folder = DataFolder(tiny_data)
    first_sides = {it.path_id: it.path for it in SKILLS.episodes(folder, "val_unseen") if it.id[4] == "0"}
    results = [
        {"instr_id": it.id, "trajectory": it.path if it.id[1] == "1" else first_sides[it.path_id]}
        for it in SKILLS.episodes(folder, "val_unseen")
    ]
    scoring = ("score", write(tmp_path / "mine.json", results), "--data", tiny_data)
    assert "Give --dataset skills" in cli(*scoring).err
    done = cli(*scoring, "--dataset", "skills", "--save-as", "mine")
    assert re.search(r"turn +left and right +\+1\.00 +\[.*\] +left 100%, right 100% +5", done.out)
    assert re.search(r"around .* 0\.00 .* straight on 100%, around 0%", done.out)
    assert "generated" in done.err and "model-labelled" in done.err and "Left out `stairs`" in done.err
    printed = json.loads(cli(*scoring, "--dataset", "skills", "--json").out)
    (run,) = Store.at(folder).find_imported()
    stored = skill_scores(folder, run)
    assert printed["skills_left_out"] == stored.left_out
    for key, skill in stored.skills.items():
        assert [printed["skills"][key][it] for it in ("value", "low", "high")] == list(skill.score.interval)
    around = stored.skills["around"]
    assert around.values.tolist() == [1 if side == "straight on" else -1 for side in around.sides]
    assert "generated" in cli("compare", scoring[1], "shortest", *scoring[2:], "--dataset", "skills").out


def test_a_partial_file_is_scored_on_its_whole_pairs(cli, tiny_data, tmp_path):
    episodes = Sample(4).episodes(DataFolder(tiny_data), "skills", "")
    results = [{"instr_id": it.id, "trajectory": it.path} for it in episodes]
    options = ("--data", tiny_data, "--dataset", "skills", "--sample", "--json")
    printed = json.loads(cli("score", write(tmp_path / "three.json", results[:3]), *options).out)
    assert (printed["n"], printed["left_out"], list(printed["skills"])) == (2, 1, ["turn"])
    assert printed["skills"]["turn"]["low"] is None
    refused = cli("score", write(tmp_path / "one.json", results[:1]), *options)
    assert refused.code == 2 and "run its twin 11001_0" in refused.err


OUTSIDE = """
import json, sys
records = json.load(open(sys.argv[1]))
results = [
    {"instr_id": "%d_%d" % (it["path_id"], at), "trajectory": [[viewpoint, 0, 0] for viewpoint in it["path"]]}
    for it in records for at in range(len(it["instructions"]))
]
json.dump(results, open(sys.argv[2], "w"))
"""


def test_an_outside_program_reads_them_as_r2r(cli, tiny_data, tmp_path, monkeypatch):
    monkeypatch.setenv("VLNVIZ_HOME", str(tmp_path / "home"))
    (program := tmp_path / "program.py").write_text(OUTSIDE)
    command = f"{sys.executable} {program} {{in}} {{out}}"
    options = ("--data", tiny_data, "--dataset", "skills", "--setting", "vanilla")
    assert cli("study", *options, "--limit", 12, "--command", command, "--save-as", "theirs").code == 0
    folder = DataFolder(tiny_data)
    (run,) = Store.at(folder).find(agent="theirs")
    assert {it.score.value for it in skill_scores(folder, run).skills.values()} == {1}

    def described(episodes):
        return [(it.id, it.scan, it.path, it.heading, it.instruction) for it in episodes]

    assert cli("ablate", *options, "--out", tiny_data / "R2R" / "R2R_written.json").code == 0
    written = DATASETS["r2r"].episodes(DataFolder(tiny_data), "written")
    assert described(written) == described(SKILLS.episodes(folder, "val_unseen"))


def test_the_street_tests_are_written_as_map2seq_reads_them(cli, city, tmp_path):
    out = write_street_folder(tmp_path / "city") / "map2seq" / "test.json"
    options = ("--data", city.folder.root, "--dataset", "street-skills", "--setting", "vanilla")
    assert cli("ablate", *options, "--out", out).code == 0
    written = DATASETS["map2seq"].episodes(DataFolder(tmp_path / "city"), "test")
    generated = DATASETS["street-skills"].episodes(city.folder, "dev")
    assert [(it.id, it.path, it.heading) for it in written] == [
        (it.id, it.path, it.heading) for it in generated
    ]


@pytest.mark.parametrize("name", ["R2R_val_unseen.json", "R2R_val_unseen_enc.json"])
def test_they_get_token_ids_where_the_source_has_them(cli, tiny_data, tmp_path, name):
    plain = edit_split(tiny_data, lambda _: {"instructions": ["Turn left."]})
    records = [it | {"instr_encodings": [[2, 5, 6, 7, 3]]} for it in json.loads(plain.read_text())]
    write(plain.with_name(name), records)

    def first_record():
        options = ("--data", tiny_data, "--dataset", "skills", "--setting", "mask-direction")
        done = cli("ablate", *options, "--out", tmp_path / "out" / plain.name)
        return json.loads((tmp_path / "out" / name).read_text())[0], done.err

    record, said = first_record()
    assert "instr_encodings" not in record and "Dropped `instr_encodings`" in said
    write_lines(
        tiny_data / "vocab" / "bert.txt", ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", "turn", "left", "."]
    )
    record, _ = first_record()
    assert record["instructions"][0] == "Turn [MASK] and walk [MASK]."
    assert record["instr_encodings"][0] == [2, 5, 4, 1, 1, 4, 7, 3] and len(record["instr_encodings"]) == 3


def test_the_manuals_commands_run(cli, tiny_data, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for line in "".join(blocks("skills.md", "sh")).replace("envdrop-mini", "shortest").splitlines():
        assert cli(*(tiny_data if word == "DIR" else word for word in line.split()[1:])).code == 0, line

"""Each program's results are read as they are, and bad ones get a right value or their cause."""

import gzip
import json
import math
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.habitat_world import (
    EDITION,
    episodes,
    lines,
    positions,
    stats,
    walk,
    write_lines,
    write_positions,
    write_r2r_ce,
    write_rxr_ce,
)
from tests.tiny_world import write

SUMMARY = {"sucs_all": 0.5, "spls_all": 0.36, "oss_all": 0.75, "ones_all": 3.0, "length": 12}
MEANS = {"success": 0.5, "spl": 0.36, "distance_to_goal": 3.0}


def by_rank():
    write(Path("run/stats_ckpt_0_val_unseen.json"), MEANS)
    for rank in range(3):
        write(Path(f"run/stats_ep_ckpt_0_val_unseen_r{rank}_w3.json"), stats(ids=range(rank + 1, 13, 3)))
    return sorted(Path("run").glob("stats_ep*"))


def by_chunk():
    for chunk in range(2):
        write(Path(f"run/model/val_unseen/val_unseen_2-{chunk}.json"), stats(ids=range(chunk + 1, 13, 2)))
    return ["run"]


def by_episode():
    for key, scores in stats().items():
        write(Path(f"run/log/stats_{key}.json"), {"id": key} | scores)
    write(Path("run/config.json"), {"model": "navid"})
    return ["run"]


def with_summary_beside():
    write_lines(Path("run/progress.json"), lines())
    write_lines(Path("run/result.json"), [SUMMARY, SUMMARY])
    return ["run"]


def resumed_after_its_summary():
    first, rest = ("\n".join(map(json.dumps, part)) for part in ([*lines()[:7], SUMMARY], lines()[5:]))
    Path("result.json").write_text(first + rest)
    return ["result.json"]


def saved_on_windows():
    text = "\ufeff" + "\r\n\r\n".join(map(json.dumps, [*lines(), SUMMARY]))
    Path("RESULT.JSON.GZ").write_bytes(gzip.compress(text.encode()))
    return ["RESULT.JSON.GZ"]


FORMS = {
    "object by id": lambda: [write(Path("stats.json"), stats())],
    "lines with a summary": lambda: [write_lines(Path("result.json"), [*lines(), SUMMARY])],
    "every rank's file": by_rank,
    "one rank's file": lambda: by_rank()[1:2],
    "the ranks' folder": lambda: [by_rank()[0].parent],
    **{
        it.__name__: it
        for it in (by_chunk, by_episode, with_summary_beside, resumed_after_its_summary, saved_on_windows)
    },
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_simulators_scores(form, data, printed):
    found = printed("score", *FORMS[form]())
    assert (found["dataset"], found["split"], found["n"], found["sample"]) == (
        "r2r-ce",
        "val_unseen",
        12,
        False,
    )
    assert [found[it] for it in ("sr", "osr", "spl", "ne", "steps")] == pytest.approx(
        [0.5, 0.75, 0.36, 3, 40]
    )
    assert set(found["counts"].values()) == {12}


def test_a_wildcard_over_ranks_is_one_run_and_no_seeds(data, printed):
    by_rank()
    found = printed("compare", "run/stats_ep*", write(Path("other.json"), stats(solved=range(1, 4))))
    assert (found["a"], found["n"], found["sr"]["difference"]) == ("run", 12, 0.25)
    assert "steps" not in found


def test_a_failure_within_three_metres_stays_a_failure(data, printed):
    run = stats()
    run["12"]["distance_to_goal"] = 0.5
    assert printed("score", write(Path("run.json"), run))["sr"] == 0.5


def test_a_missing_rank_is_named(data, refusal):
    first, second, _ = by_rank()
    second.unlink()
    assert "no result for 4 of the 12" in (message := refusal("score", first))
    assert "no file of rank 1" in message


def test_a_folder_of_two_checkpoints_is_refused(data, refusal):
    for checkpoint in (0, 1):
        write(Path(f"run/stats_ep_ckpt_{checkpoint}_val_unseen_r0_w1.json"), stats())
    assert "several runs" in refusal("score", "run")


@pytest.mark.parametrize("means", [MEANS, SUMMARY])
def test_means_alone_are_refused(means, data, refusal):
    assert "means alone" in refusal("score", write(Path("stats_ckpt_0_val_unseen.json"), means))


def test_ids_that_a_resumed_run_repeats_need_a_choice(data, printed, refusal):
    again = [it | {"episode_instruction": "[MASK]."} for it in lines(solved=())]
    file = write_lines(Path("result.json"), lines() + again)
    assert "resumed" in refusal("score", file)
    assert [printed("score", file, "--repeats", which)["sr"] for which in ("first", "last")] == [0.5, 0]
    assert "12 results were given other text" in printed("score", file, "--repeats", "last")["err"]
    assert "other text" not in printed("score", file, "--repeats", "first")["err"]


@pytest.fixture
def gappy(data):
    run = stats()
    run["11"] |= {"spl": math.nan, "distance_to_goal": math.inf}
    del run["12"]["distance_to_goal"], run["1"]["ndtw"]
    return write(Path("gappy.json"), run)


def test_each_mean_covers_the_episodes_that_have_it(gappy, cli, printed):
    found = printed("score", gappy)
    assert (found["sr"], found["spl"], found["ne"]) == pytest.approx((0.5, 0.36, 2.6))
    assert [found["counts"][it] for it in ("sr", "spl", "ne", "ndtw")] == [12, 12, 10, 11]
    assert "NE covers 10 of the 12" in found["err"] and "counts as 0" in found["err"]
    assert "Episodes" in cli("score", gappy).out


def test_gaps_survive_storing_and_reach_every_table(gappy, cli, printed):
    assert cli("score", gappy, "--save-as", "mine").code == 0
    assert "Stored already" in cli("score", gappy, "--save-as", "mine").err
    compared = printed(
        "compare", "mine", write(Path("all.json"), stats(solved=range(13))), "--by", "words", "--metric", "ne"
    )
    assert (compared["counts"]["ne"], compared["ne"]["a"], compared["ne"]["b"]) == pytest.approx((10, 2.6, 1))
    assert any("NE is compared on 10 of the 12" in note for note in compared["notes"])
    (table,) = printed("study", "baselines", "--agent", "mine", "--metric", "ne")["tables"]
    assert (table["rows"][0]["n"], table["rows"][0]["score"]) == pytest.approx((10, 2.6))
    scores = printed("diagnose", "mine")["scores"]
    assert (scores["ne"]["n"], scores["ne"]["value"], scores["sr"]["n"]) == pytest.approx((10, 2.6, 12))


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"success": None}, "episode 3: has no `success`"),
        ({"success": math.nan}, "episode 3: has no `success`"),
        ({"success": 0.4}, "episode 3, `success`: is 0.4"),
        ({"spl": 72.0}, "from 0 to 1"),
        ({"path_length": "far"}, "episode 3, `path_length`"),
        ({"positions": [[0, 0]]}, "episode 3"),
        ({"positions": [[0, 0, math.nan]]}, "episode 3"),
        ({"positions": [[0, 0, 0]] * 10_001}, "the limit is 10,000"),
        ({"positions": [[0, 0, 0], [9000, 0, 0]]}, "the limit is 2,000 m"),
        ({"scene_id": "house1"}, "is in house house1"),
    ],
)
def test_a_bad_record_is_named(change, cause, data, refusal):
    records = lines()
    records[2] |= change
    assert cause in refusal("score", write_lines(Path("result.json"), records))


VAL_SEEN = {
    "lengths": lambda: write(Path("run.json"), stats(split="val_seen", ids=range(1, 10))),
    "houses": lambda: write_lines(Path("result.json"), lines(split="val_seen", ids=range(1, 10))),
    "starts": lambda: write(Path("val_unseen.json"), {"1": walk("ihe"), "2": walk("ih")}),
    "name": lambda: write(Path("val_seen_1-0.json"), stats(solved=(), ids=range(1, 10))),
}


@pytest.mark.parametrize("evidence", VAL_SEEN)
def test_a_val_seen_run_is_never_a_sample_of_val_unseen(evidence, data, printed, refusal):
    file = VAL_SEEN[evidence]()
    assert printed("score", file, "--sample")["split"] == "val_seen"
    for command in (
        ["score", file, "--sample"],
        ["diagnose", file],
        ["compare", file, file, "--setting", "vanilla"],
    ):
        assert "Give --split val_seen" in refusal(*command, "--split", "val_unseen")
    assert "two runs of one split" in refusal("compare", file, write(Path("unseen.json"), stats()))


@pytest.mark.parametrize("evidence", ["houses", "starts", "name"])
def test_nor_is_it_where_val_seen_is_not_at_hand(evidence, data, refusal):
    shutil.rmtree(data / EDITION / "val_seen")
    file = VAL_SEEN[evidence]()
    for split in ([], ["--split", "val_unseen"]):
        assert "val_unseen" in refusal("score", file, "--sample", *split)


def test_a_file_that_cannot_tell_asks_for_the_split(data, printed, refusal):
    file = write(Path("run.json"), stats(solved=(), ids=range(1, 6)))
    assert "Give --split val_unseen or --split val_seen" in refusal("score", file, "--sample")
    assert printed("score", file, "--sample", "--split", "val_seen")["split"] == "val_seen"


def test_a_file_that_is_whole_in_two_splits_asks_too(data, refusal):
    assert "does not tell" in refusal("score", write(Path("run.json"), stats(solved=())))


def test_positions_give_exact_lengths_and_only_a_range_of_success(data, cli, printed):
    # The second ends 2.8 m from the goal as the crow flies, and farther along the graph.
    file = write(Path("run.json"), {"1": walk("abcf"), "2": [*walk("ab"), [3.0, 0.11, -0.5]], "3": walk("a")})
    found = printed("score", file, "--sample", "--per-episode", "each.csv")
    assert not {"sr", "spl", "ne", "osr"} & found.keys()
    assert found["estimates"]["sr"] == pytest.approx([1 / 3, 2 / 3])
    assert found["tl"] == pytest.approx((7.5 + 2.5 + math.sqrt(0.5)) / 3)
    assert Path("each.csv").read_text().splitlines()[1].startswith("1,1,house3,val_unseen,1_0,1.0,7.5,")
    assert "SR (estimate)   33.3% to 66.7%" in " ".join(
        cli("score", file, "--sample").out.splitlines()
    ).replace("    ", "   ")
    diagnosis = printed("diagnose", file)
    assert diagnosis["success"]["value"] is None
    assert (diagnosis["success"]["estimate_low"], diagnosis["success"]["estimate_high"]) == pytest.approx(
        (1 / 3, 2 / 3)
    )
    compared = printed("compare", file, write_positions(Path("other.json")))
    assert "sr" not in compared and sum(it["success unknown"] for it in compared["moves"].values()) == 1


def test_the_leaderboards_form_and_an_omitted_start_score_alike(data, printed):
    bare = printed("score", write_positions(Path("bare.json")), "--sample")
    poses = {
        key: [{"position": it, "heading": 0.0, "stop": False} for it in (*way, way[-1])]
        for key, way in positions().items()
    }
    never_stops = printed("score", write(Path("never.json"), poses), "--sample")
    for listed in poses.values():
        listed[-1]["stop"] = True
    omitted = {key: way[1:] for key, way in positions().items()}
    for run in (poses, omitted):
        found = printed("score", write(Path("run.json"), run), "--sample")
        assert [found[it] for it in ("tl", "ndtw", "estimates")] == [
            bare[it] for it in ("tl", "ndtw", "estimates")
        ]
    assert never_stops["estimates"]["sr"] == [0, bare["estimates"]["sr"][1]]


def test_positions_beside_scores_add_only_what_those_lack(data, printed):
    write_lines(Path("run/result.json"), lines(solved=[2], ids=range(1, 7)))
    write_lines(
        Path("run/positions_1.jsonl"),
        [{"episode_id": key, "positions": way} for key, way in positions().items()],
    )
    found, alone = printed("score", "run", "--sample"), printed("score", "run/positions_1.jsonl", "--sample")
    assert (found["sr"], found["tl"], found["ndtw"]) == pytest.approx((1 / 6, alone["tl"], alone["ndtw"]))
    assert "estimates" not in found


def test_positions_in_another_frame_are_refused(data, refusal):
    run = positions() | {"7": [[x + 50, y, z] for x, y, z in walk("behi")]}
    assert "episode 7: its first position is 50.0 m" in refusal(
        "score", write(Path("run.json"), run), "--sample"
    )


def test_rxr_ce_goes_by_episode_or_by_instruction_and_leaves_out_other_languages(data, printed):
    write_rxr_ce(data)
    run = [it | {"episode_id": str(it["episode_id"])} for it in lines()]
    found = printed("score", write_lines(Path("result.json"), run), "--dataset", "rxr-ce")
    assert (found["n"], found["left_out"], found["sr"]) == pytest.approx((11, 1, 6 / 11))
    leaderboard = write_lines(Path("predictions.jsonl"), [{"instruction_id": 12, "path": walk("abcf")}])
    found = printed("score", leaderboard, "--sample")
    assert (found["dataset"], found["ndtw"], found["estimates"]["spl"][1]) == ("rxr-ce", 1, 1)
    compared = printed("compare", "result.json", "shortest", "--dataset", "rxr-ce")
    assert (compared["n"], compared["sr"]["b"], compared["two_tasks"]) == (11, 1, True)


@pytest.mark.parametrize(
    "place", [f"data/datasets/{EDITION}", "data/datasets/r2r", "data/vln_ce/raw_data/r2r"]
)
def test_a_programs_own_folder_needs_no_graphs_and_no_torch(place, tmp_path, monkeypatch):
    monkeypatch.setenv("VLNVIZ_HOME", str(tmp_path / "home"))
    root, file = write_r2r_ce(tmp_path / "clone", place), write(tmp_path / "run.json", stats())
    script = f"""
import sys
from vlnviz.cli.main import app
file = {str(file)!r}
for command in (["score", file, "--save-as=mine"], ["compare", "mine", file], ["diagnose", "mine"]):
    app([*command, "--data", {str(root)!r}], standalone_mode=False)
assert "torch" not in sys.modules
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr
    assert "mine solves 50.0%" in done.stdout


def test_stored_runs_stay_current_when_the_graphs_come(data, cli, printed):
    away = shutil.move(data / "connectivity", "away")
    assert cli("score", write(Path("run.json"), stats()), "--save-as", "mine").code == 0
    shutil.move(away, data / "connectivity")
    assert printed("diagnose", "mine")["success"]["value"] == 0.5


def test_vlnviz_scores_no_agent_of_its_own_as_a_continuous_one(data, refusal):
    for command in (
        ["study", "--agent", "shortest"],
        ["diagnose", "shortest"],
        ["run", "--agent", "shortest", "--out", "a.json"],
    ):
        assert "needs Habitat" in refusal(*command, "--dataset", "r2r-ce")
    assert "is Habitat's" in refusal("submit", write_positions(Path("run.json")), "--out", "a.json")
    assert "Give --dataset r2r-ce" in refusal("score", "run.json", "--dataset", "ndh")


def test_episode_and_result_files_name_a_sample(data, printed):
    run = write(Path("run.json"), stats())
    subset = write(Path("subset.json"), {"episodes": episodes("val_unseen")[5:9], "instruction_vocab": {}})
    other = write_lines(Path("result.json"), [*lines(ids=range(6, 10)), SUMMARY])
    for named in (subset, other):
        found = printed("score", run, "--episodes", named)
        assert (found["n"], found["sr"]) == (4, 0.25)


def test_a_run_in_another_language_alone_is_refused(data, refusal):
    write_rxr_ce(data)
    hindi = write_lines(Path("result.json"), lines(ids=[12]))
    message = refusal("score", hindi, "--dataset", "rxr-ce", "--split", "val_unseen", "--sample")
    assert "no result in it is of an English episode" in message

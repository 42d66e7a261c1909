"""Ablated episode files as Habitat's programs load them, and a program that goes from those to Table 6."""

import shlex
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest
from tokenizers import Tokenizer, models, pre_tokenizers, processors

from tests.habitat_world import (
    EDITION,
    PADDED,
    WORDS,
    episodes,
    read_gzipped,
    route_of,
    stats,
    walk,
    write_gzipped,
    write_rxr_ce,
)
from tests.test_manual import blocks
from tests.tiny_world import write

ABLATE = ("ablate", "--dataset", "r2r-ce", "--setting", "mask-direction")


def tokens(episode):
    return [WORDS[it] for it in episode["instruction"]["instruction_tokens"] if it]


def test_a_masked_word_is_one_unknown_id_and_all_else_is_kept(data, cli):
    assert cli(*ABLATE, "--out", "masked.json.gz").code == 0
    written = read_gzipped(Path("masked.json.gz"))
    first = written["episodes"][0]
    assert "turn [MASK] and" in first["instruction"]["instruction_text"]
    assert " ".join(tokens(first)) == "walk <unk> past the table turn <unk> and <unk> by the second door ."
    assert {len(it["instruction"]["instruction_tokens"]) for it in written["episodes"]} == {PADDED}
    assert written["instruction_vocab"] == {"word_list": WORDS}
    for edited, original in zip(written["episodes"], episodes("val_unseen"), strict=True):
        assert edited | {"instruction": None} == original | {"instruction": None}
        assert edited["instruction"].keys() == original["instruction"].keys()
    assert cli(*ABLATE, "--out", "masked.json.gz", "--mask-style", "literal").code == 0
    assert tokens(read_gzipped(Path("masked.json.gz"))["episodes"][0])[1:4] == ["<unk>"] * 3


def test_every_edition_is_written_with_its_own_tokens(data, cli):
    pieces, listed = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", ",", *WORDS[2:]], episodes("val_unseen")
    for it in listed:
        words = it["instruction"]["instruction_text"].lower().replace(",", " ,").replace(".", " .").split()
        it["instruction"]["instruction_tokens"] = [2, *map(pieces.index, words[:8]), 3]
    place = data / "R2R_VLNCE_v1-2_preprocessed_BERTidx" / "val_unseen" / "val_unseen_bertidx.json.gz"
    write_gzipped(place, {"episodes": listed, "instruction_vocab": {"word_list": pieces}})
    assert cli(*ABLATE, "--out", "out").code == 0
    first = read_gzipped(next(Path("out").rglob("val_unseen_bertidx.json.gz")))["episodes"][0]
    words = [pieces[it] for it in first["instruction"]["instruction_tokens"]]
    assert " ".join(words) == "[CLS] walk [MASK] past the table , turn [MASK] [SEP]"


def test_what_habitat_could_not_load_or_the_original_is_not_written(data, refusal):
    assert "only gzipped" in refusal(*ABLATE, "--out", "masked.json")
    assert "the original" in refusal(*ABLATE, "--out", data / EDITION / "val_unseen" / "val_unseen.json.gz")


def test_rxr_ce_keeps_its_keys_and_has_its_timed_words_masked(data, cli):
    write_rxr_ce(data)
    assert cli("ablate", "--dataset", "rxr-ce", "--setting", "mask-direction", "--out", "out").code == 0
    written = read_gzipped(next(Path("out").rglob("val_unseen_guide.json.gz")))
    told = written["episodes"][0]["instruction"]
    assert list(written) == ["episodes"] and len(written["episodes"]) == 11
    assert list(told) == ["instruction_id", "instruction_text", "language", "timed_instruction"]
    assert told["timed_instruction"][1] == {"word": "[MASK]", "start_time": 1.0}


def test_rxr_ces_xlm_r_ids_are_made_anew_or_else_dropped(data, cli):
    vocabulary = {word: at for at, word in enumerate(["<s>", "<pad>", "</s>", "<unk>", *WORDS[2:]])}
    tokenizer = Tokenizer(models.WordLevel(vocabulary, "<unk>"))
    tokenizer.pre_tokenizer = pre_tokenizers.Whitespace()
    tokenizer.post_processor = processors.RobertaProcessing(("</s>", 2), ("<s>", 0))
    tokenizer.add_special_tokens(["<mask>"])
    listed = read_gzipped(write_rxr_ce(data) / "RxR_VLNCE_v0" / "val_unseen" / "val_unseen_guide.json.gz")
    for told in (it["instruction"] for it in listed["episodes"]):
        told["instruction_tokens"] = (tokenizer.encode(told["instruction_text"]).ids + [1] * 200)[:200]
    write_gzipped(data / "RxR_VLNCE_v0_enc_xlmr" / "val_unseen" / "val_unseen_guide.json.gz", listed)

    def ablated():
        done = cli("ablate", "--dataset", "rxr-ce", "--setting", "mask-direction", "--out", "out")
        written = read_gzipped(next(Path("out").rglob("val_unseen_guide_enc_xlmr.json.gz")))
        return written["episodes"][0]["instruction"].get("instruction_tokens"), done.err

    ids, said = ablated()
    assert ids is None and "xlmr.json" in said
    (data / "vocab").mkdir()
    tokenizer.save(str(data / "vocab" / "xlmr.json"))
    ids, _ = ablated()
    assert (len(ids), ids[0], ids[2], ids[-1]) == (200, 0, tokenizer.token_to_id("<mask>"), 1)


def study(script, *options):
    Path("program.py").write_text(script)
    command = f"{shlex.quote(sys.executable)} program.py {{in}} {{out}}"
    return (
        "study",
        "table-6",
        "--dataset",
        "r2r-ce",
        "--command",
        command,
        "--save-as",
        "mine",
        "--seeds",
        "1",
        *options,
    )


def changes(printed):
    (table,) = printed["tables"]
    return {row["setting"]: row["change"] for row in table["rows"]}


def test_the_manuals_program_reads_token_ids_alone_and_goes_to_table_6(data, printed):
    (script,) = blocks("continuous.md", "python")
    assert "instruction_text" not in script
    first = printed(*study(script))
    assert len(changes(first)) == 5 and changes(first)["mask-direction"] < 0
    again = printed(*study(script))
    assert changes(again) == changes(first) and "0 computed" in again["err"]
    changed = printed(*study(script.replace("0.15", "0")))
    assert "no longer walks as in its stored runs" in changed["err"]


def test_it_does_on_real_episodes_too(real, printed):
    found = changes(printed(*study(*blocks("continuous.md", "python"), "--limit", "60")))
    assert found["mask-object"] < -0.5 and found["mask-direction"] < 0


def test_each_run_gets_a_fresh_folder_and_a_deaf_program_gets_no_figure(data, printed):
    script = f"""
import json, os, sys
assert not os.listdir(os.path.dirname(sys.argv[2]))
os.makedirs(sys.argv[2] + "my_experiment/deep")
open(sys.argv[2] + ".yaml", "w").close()
json.dump({stats()}, open(sys.argv[2] + "my_experiment/deep/val_unseen_1-0.json", "w"))
"""
    for _ in range(2):
        found = printed(*study(script))
        assert set(changes(found).values()) == {None}
        assert any("every score equals vanilla's" in note for note in found["tables"][0]["notes"])


def test_a_command_is_diagnosed_without_the_graphs_skill_tests(data, printed):
    _, _, *options = study(*blocks("continuous.md", "python"))
    found = printed("diagnose", *options)
    assert found["uses"]["no-instruction"]["value"] == -1
    assert "made for the graph" in found["why_left_out"]["skills"]


def test_results_beside_ablated_files_are_stored_by_the_manifest(data, cli, printed):
    assert cli("ablate", "table-6", "--dataset", "r2r-ce", "--seeds", "1", "--out", "out").code == 0
    for file in Path("out").rglob("val_unseen.json.gz"):
        write(file.with_name("stats.json"), stats(solved=range(1, 7 if "default" in str(file) else 4)))
    assert cli("score", *Path("out").rglob("*.json*"), "--save-as", "mine").code == 0
    assert changes(printed("study", "table-6", "--agent", "mine"))["mask-object"] == -0.5


def test_a_study_of_positions_shows_ndtw_and_the_range_of_success(data, cli, printed):
    for setting, moves in (("vanilla", 4), ("mask-object", 1)):
        file = write(Path("run.json"), {str(key): walk(route_of(key)[:moves]) for key in range(1, 13)})
        assert cli("score", file, "--setting", setting, "--save-as", "mine").code == 0
    (table,) = printed("study", "table-6", "--agent", "mine")["tables"]
    assert {row["metric"] for row in table["rows"]} == {"ndtw"}
    assert any(
        "SR is an estimate: vanilla 100.0% to 100.0%, mask-object 0.0% to 0.0%" in it for it in table["notes"]
    )
    assert "simulator's own success" in printed("diagnose", "mine")["why_left_out"]["mask-object"]


def test_the_manuals_lines_write_positions_that_are_read(data, monkeypatch, printed):
    class Env:
        """Walks each route, and calls STOP at its end."""

        def reset(self, key):
            self.left, self.current_episode = walk(route_of(key)), SimpleNamespace(episode_id=str(key))
            self.sim = SimpleNamespace(get_agent_state=lambda: SimpleNamespace(position=self.left[0]))
            self.episode_over, self.task = False, SimpleNamespace(is_stop_called=False)

        def step(self):
            self.episode_over = self.task.is_stop_called = len(self.left) == 1
            self.left = self.left[1:] or self.left

        def close(self):
            self.left = None

    monkeypatch.setitem(sys.modules, "habitat", SimpleNamespace(Env=Env))
    monkeypatch.setenv("POSITIONS_DIR", "run")
    exec(blocks("habitat-programs.md", "python")[0], {})
    env = Env()
    for key in range(1, 13):
        env.reset(key)
        while not env.episode_over and (key < 12 or len(env.left) > 1):  # the last is cut off before its STOP
            env.step()
    env.close()
    found = printed("score", "run")
    assert (found["ndtw"], found["tl"], *found["estimates"]["sr"]) == pytest.approx((1, 7.5, 11 / 12, 1))


def test_a_diagnosis_tells_of_unknown_ids_before_it_runs_anything(data, printed):
    Path("ids.txt").write_text("1\n2\n4\n999\n")
    _, _, *options = study(*blocks("continuous.md", "python"))
    said = printed("diagnose", *options, "--episodes", "ids.txt")["err"]
    assert said.index("such as 999") < said.index("Running mine")

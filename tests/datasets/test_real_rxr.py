"""The reader, the tagger and `ablate` on RxR's real guide records."""

import json
import re

import numpy as np
import pytest

from vlnviz.ablations.ablation import Ablation
from vlnviz.ablations.inputs import ablate_episodes
from vlnviz.ablations.registry import WORD_SETTINGS
from vlnviz.ablations.text import words_of_objects
from vlnviz.datasets import rxr
from vlnviz.navigation.runner import Runner
from vlnviz.studies.provenance import describe_split
from vlnviz.studies.tables.counts import word_counts
from vlnviz.text.english import is_english
from vlnviz.text.words import DIRECTIONS, contraction_pieces, split_words

FILES = {
    "val_train_seen": "val_train_seen_enc.jsonl",
    "val_unseen": "en_us_val_unseen_goals.jsonl",
    "train": "two_train_guide_records.jsonl",  # with every official field; the second is in Hindi
}


def lines_of(file):
    return [json.loads(line) for line in file.read_text("utf-8").splitlines()]


@pytest.fixture(scope="module")
def runner(real_data, tmp_path_factory):
    if not all((real_data / "RxR" / name).exists() for name in FILES.values()):
        pytest.skip("needs RxR's real records in data/RxR")
    root = tmp_path_factory.mktemp("rxr")
    (root / "RxR").mkdir()
    (root / "connectivity").symlink_to(real_data / "connectivity")
    for split, name in FILES.items():
        link = name if name.startswith(split) else f"rxr_{split}_guide.jsonl"
        (root / "RxR" / link).symlink_to(real_data / "RxR" / name)
    return Runner(root, tagger="offline", device="cpu")


@pytest.mark.parametrize(("split", "count"), [("val_train_seen", 162), ("val_unseen", 760), ("train", 1)])
def test_every_english_record_is_read_as_written(runner, real_data, split, count):
    records = [it for it in lines_of(real_data / "RxR" / FILES[split]) if it["language"] != "hi-IN"]
    episodes = runner.episodes("rxr", split)
    assert len(episodes) == count and all(is_english(it.instruction) for it in episodes)
    assert [(it.id, list(it.path), it.heading, it.instruction) for it in episodes] == [
        (str(it["instruction_id"]), it["path"], it["heading"], it["instruction"]) for it in records
    ]


def test_the_true_paths_replay_and_are_not_the_shortest(runner, tmp_path, cli):
    out = tmp_path / "run.jsonl"
    chosen = ("--data", runner.folder.root, "--dataset", "rxr", "--split", "val_train_seen")
    assert cli("run", *chosen, "--agent", "shortest", "--out", out).code == 0
    scores = json.loads(cli("score", out, *chosen, "--json").out)
    assert (scores["sr"], scores["ndtw"], scores["spl"]) == pytest.approx((1, 1, 0.922), abs=0.0005)


def test_each_spoken_word_is_found_in_the_text(real_data):
    file = real_data / "RxR" / FILES["train"]
    (timed,), record = rxr.word_timings(file).values(), lines_of(file)[0]
    assert len(timed) == len(record["timed_instruction"]) and (np.diff(timed, axis=0) >= 0).all()


def test_the_tagger_gives_the_manuals_counts_and_leaves_contractions_alone(runner):
    episodes = runner.episodes("rxr", "val_train_seen")
    counts = word_counts(episodes, runner.tagger)
    assert counts["tokens_per_instruction"] == pytest.approx(114.5, abs=0.05)
    assert (counts["object_share"], counts["direction_share"]) == pytest.approx((0.153, 0.067), abs=0.0005)
    for text in (episode.instruction for episode in episodes):
        classes, words = runner.tagger.classes(text), split_words(text)
        endings = [at for at in contraction_pieces(text) if words[at] in ("'", "’", "re", "ll", "s", "ve")]
        assert not any(classes[at] for at in endings)
    (first,) = runner.episodes("rxr", "train")
    objects = {"glass", "door", "doorway", "washroom", "sink", "bathtub"}
    assert set(words_of_objects(first.instruction, runner.tagger)) == objects


@pytest.mark.parametrize("name", [it for it in WORD_SETTINGS if it != "vanilla"])
def test_every_word_setting_edits_real_text_or_is_for_dialogues(runner, name):
    episodes = runner.episodes("rxr", "val_train_seen")
    ablated = ablate_episodes(runner.folder, runner.tagger, episodes, Ablation.named(name))
    edited = sum(it.text.text != one.instruction for it, one in zip(ablated.inputs, episodes, strict=True))
    is_for_dialogues = name in ("drop-questions", "drop-answers", "drop-earlier-turns", "drop-dialogue")
    assert edited == 0 if is_for_dialogues else edited > len(episodes) / 3


@pytest.mark.parametrize("split", ["train", "val_train_seen"])
def test_ablate_leaves_no_copy_of_a_masked_word_and_keeps_the_rest(runner, real_data, tmp_path, cli, split):
    out, chosen = tmp_path / "masked.jsonl", ("--data", runner.folder.root, "--dataset", "rxr")
    done = cli("ablate", *chosen, "--split", split, "--setting", "mask-direction", "--out", out)
    assert done.code == 0 and ("Dropped `instr_encoding`" in done.err) == (split == "val_train_seen")
    directions = re.compile(rf"\b({'|'.join(DIRECTIONS)})\b", re.IGNORECASE)
    expected = [it for it in lines_of(real_data / "RxR" / FILES[split]) if it["language"] != "hi-IN"]
    for record in expected:
        record.pop("instr_encoding", None)
        record["instruction"] = directions.sub("[MASK]", record["instruction"])
        for spoken in record.get("timed_instruction", []):
            spoken["word"] = directions.sub("[MASK]", spoken["word"])
    assert lines_of(out) == expected


def test_scores_on_the_train_records_say_that_they_are_no_test(real_runner):
    (note,) = describe_split(real_runner.folder, "rxr", "val_train_seen").notes
    assert "part of train" in note and "chosen on it" in note

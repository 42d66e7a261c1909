"""An ablated file keeps no unedited copy of the text without saying so."""

import json

import pytest

from tests.outside import edit_split
from tests.street_world import write_lines

TEXTS = ["Turn left past the chairs.", "Go right, then stop."]
VOCABULARY = "[PAD] [UNK] [CLS] [SEP] [MASK] turn left past the chair ##s . go right , then stop"
IDS = [[2, 5, 6, 7, 8, 9, 10, 11, 3], [2, 12, 13, 14, 15, 16, 11, 3]]


@pytest.fixture
def ablate(cli, tiny_data, tmp_path):
    def first_record(fields, *arguments):
        edit_split(tiny_data, lambda record: {"instructions": TEXTS} | fields)
        arguments += ("--setting", "mask-direction", "--mask-style", "token", "--out", tmp_path / "a.json")
        done = cli("ablate", "--data", tiny_data, *arguments)
        return json.loads((tmp_path / "a.json").read_text())[0], done.err

    return first_record


@pytest.mark.parametrize(
    ("copy", "edited"),
    [
        (
            "[[['turn', 'leave'], ['past', 'the', 'chair']], [['go', 'right'], ['then', 'stop']]]",
            "[[['turn', '[MASK]'], ['past', 'the', 'chair']], [['go', '[MASK]'], ['then', '[MASK]']]]",
        ),
        (TEXTS, ["Turn [MASK] past the chairs.", "Go [MASK], then [MASK]."]),
        ("Go right, then stop. It is on the left.", "Go [MASK], then [MASK]. It is on the left."),
        (
            [{"word": word, "time": 1} for word in ("Turn", "left", "past", "the", "chairs")],
            [{"word": word, "time": 1} for word in ("Turn", "[MASK]", "past", "the", "chairs")],
        ),
    ],
)
def test_a_copy_under_any_name_is_edited_alike(ablate, copy, edited):
    record, said = ablate({"mine": copy})
    assert record["mine"] == edited and "Edited the text in `mine`" in said


def test_other_prose_is_left_and_named(ablate):
    record, said = ablate({"summary": "Veer left at some seats"})
    assert record["summary"] == "Veer left at some seats" and "Left `summary` unedited" in said


def test_token_ids_are_written_anew_only_by_the_vocabulary_that_made_them(ablate, tiny_data):
    write_lines(tiny_data / "vocab/bert.txt", VOCABULARY.split())
    masked = [[2, 5, 4, 7, 8, 9, 10, 11, 3], [2, 12, 4, 14, 15, 4, 11, 3]]
    assert ablate({"instr_encodings": IDS})[0]["instr_encodings"] == masked
    assert ablate({"instr_encodings": IDS}, "--limit", 4)[0]["instr_encodings"] == masked[:1]
    write_lines(tiny_data / "vocab/bert.txt", sorted(VOCABULARY.split()))
    record, said = ablate({"instr_encodings": IDS})
    assert "instr_encodings" not in record and "Dropped `instr_encodings`" in said


@pytest.mark.parametrize("style", ["token", "literal"])
def test_a_reordered_text_gets_its_own_token_ids_and_copies(cli, tiny_data, tmp_path, style):
    write_lines(tiny_data / "vocab/bert.txt", VOCABULARY.split())
    text = "Turn left. Go right."
    fields = {"instructions": [text], "instr_encodings": [[2, 5, 6, 11, 12, 13, 11, 3]], "mine": [text]}
    edit_split(tiny_data, lambda _: fields | {"lemmas": "turn leave go right"})
    arguments = ("--setting", "shuffle-sentences", "--mask-style", style, "--out", tmp_path / "a.json")
    said = cli("ablate", "--data", tiny_data, *arguments).err
    shuffled = [it for it in json.loads((tmp_path / "a.json").read_text()) if it["mine"][0][0] in "Gg"]
    assert shuffled and "Left `lemmas` unedited" in said
    for record in shuffled:
        assert record["instr_encodings"] == [[2, 12, 13, 11, 5, 6, 11, 3]]
        assert record["mine"] == record["instructions"]

import math

import pytest

from tests.landmark_world import (
    ROUTES,
    add_rxr,
    fine_grained_records,
    landmark_records,
    write_fine_grained,
    write_landmarks,
)
from vlnviz.datasets.catalogue import get_dataset
from vlnviz.datasets.folder import DataFolder
from vlnviz.datasets.sub_instructions import read_sub_instructions
from vlnviz.storage.errors import InputError

SPLIT = "val_unseen"


def read(root, dataset):
    folder = DataFolder(root)
    return read_sub_instructions(folder, get_dataset(dataset).episodes(folder, SPLIT))


def with_first_changed(root, **change):
    first, second = landmark_records(SPLIT)
    write_landmarks(add_rxr(root), SPLIT, [first | change, second])
    return read(root, "rxr")


def test_parts_start_facing_as_the_path_arrives(tiny_data):
    parts = read(add_rxr(tiny_data), "rxr").divisions["10"].parts(DataFolder(tiny_data).house("house3"))
    assert [("".join(part.path), part.instruction) for part in parts] == ROUTES[0][1]
    assert [part.heading for part in parts] == pytest.approx([math.pi / 2] * 3 + [0])


def test_corrected_wording_and_short_records_are_read(tiny_data):
    record = {"instruction_id": "11", "scan": "house3", "path": list("BEH")}
    record |= {"sub_paths": [["b", "b"], list("beh")], "sub_instructions": ["Look up. ", " Go."]}
    write_landmarks(add_rxr(tiny_data), SPLIT, [record])
    division = read(tiny_data, "rxr").divisions["11"]
    assert (division.episode.instruction, division.landmarks) == ("Look up. Go.", (0, 2))


@pytest.mark.parametrize(
    ("sub_paths", "message"),
    [
        ("abc c bcfi ihg", "do not join: sub-path 3 starts at viewpoint b, but sub-path 2 ends at c"),
        ("bc c cfi ihg", "do not cover the path: sub-path 1 starts at viewpoint b"),
        ("abc c cfi ih", "do not cover the path: they end at viewpoint 6 of 7"),
        ("abc c cfe ehg", "sub-path 3 leaves the path"),
        ("abc  cfi ihg", "sub-path 2 is empty"),
        ("abc cfi ihg", "4 sub-instructions and 3 sub-paths"),
    ],
)
def test_a_faulty_record_is_named_and_spares_the_others(tiny_data, sub_paths, message):
    pairs = with_first_changed(tiny_data, sub_paths=[list(path) for path in sub_paths.split(" ")])
    assert list(pairs.divisions) == ["11"]
    assert "LandmarkRxR_val_unseen.json, instruction 10: " in pairs.complaint()
    assert message in pairs.complaint()


@pytest.mark.parametrize(
    ("sub_paths", "gaps"), [("abc c cfi ihg", 0), ("abc c fi ihg", 1), ("abc c i hg", 2)]
)
def test_a_gap_goes_to_the_later_sub_path_and_is_counted(tiny_data, sub_paths, gaps):
    pairs = with_first_changed(tiny_data, sub_paths=[list(path) for path in sub_paths.split()])
    assert list(map("".join, pairs.divisions["10"].sub_paths)) == ["abc", "c", "cfi", "ihg"]
    assert (pairs.faults, pairs.counts()["sub_paths_after_gap"]) == ({}, gaps)


def test_so_does_a_gap_between_chunks(tiny_data):
    records = fine_grained_records(tiny_data, SPLIT)
    records[0]["chunk_view"][1] = [[1, 2], [3, 4]]
    write_fine_grained(tiny_data, SPLIT, records)
    pairs = read(tiny_data, "r2r")
    assert (pairs.divisions["1_1"].ranges, pairs.gaps) == ([(0, 1), (1, 3)], 1)


def test_an_empty_sub_instruction_is_a_fault(tiny_data):
    pairs = with_first_changed(tiny_data, sub_instructions=["Go.", " ", "On.", "Stop."])
    assert "sub-instruction 2 is empty" in pairs.complaint()


def test_lemmas_give_way_to_the_original_words(tiny_data):
    record = fine_grained_records(tiny_data, SPLIT)[0]
    record["instructions"][0] = 'GO INTO the chairs/stools. "Wait" there.'
    lemmas = [["go", "in", "to", "the", "chair", "/", "stool"], ["wait", "there"]]
    write_fine_grained(
        tiny_data, SPLIT, [record | {"new_instructions": repr([lemmas]), "chunk_view": [[[1, 4], [4, 4]]]}]
    )
    division = read(tiny_data, "r2r").divisions["1_0"]
    assert division.sub_instructions == ["GO INTO the chairs/stools.", '"Wait" there.']
    assert division.sub_paths == [tuple("abcf"), ("f",)]


@pytest.mark.parametrize(
    ("chunks", "message"),
    [
        ([[1, 3], [2, 4]], "do not join"),
        ([[1, 2], [2, 9]], "do not cover"),
        ([[1, 5], [5, 4]], "ends before"),
    ],
)
def test_faulty_chunks_are_named(tiny_data, chunks, message):
    records = fine_grained_records(tiny_data, SPLIT)
    records[0]["chunk_view"][1] = chunks
    write_fine_grained(tiny_data, SPLIT, records)
    assert message in read(tiny_data, "r2r").faults["1_1"]


@pytest.mark.parametrize("written", ["[[['go'", "len('go')", "[" * 1000])
def test_new_instructions_must_be_a_literal(tiny_data, written):
    write_fine_grained(
        tiny_data, SPLIT, [fine_grained_records(tiny_data, SPLIT)[0] | {"new_instructions": written}]
    )
    with pytest.raises(InputError, match="record 1: `new_instructions` is no list"):
        read(tiny_data, "r2r")


def test_a_missing_file_says_where_to_get_it(tiny_data):
    with pytest.raises(InputError, match=r"FGR2R_val_unseen\.json: not found.*Fine-Grained-R2R"):
        read(tiny_data, "r2r")


@pytest.mark.parametrize(
    ("split", "count", "still"), [("val_seen", 3_775, 607), ("val_unseen", 8_481, 1_188)]
)
def test_real_files_have_the_counts_of_the_supplements_table_1(real_runner, split, count, still):
    pairs = read_sub_instructions(real_runner.folder, real_runner.episodes("r2r", split))
    assert not pairs.faults
    assert (sum(map(len, pairs.divisions.values())), pairs.counts()["sub_paths_without_edge"]) == (
        count,
        still,
    )

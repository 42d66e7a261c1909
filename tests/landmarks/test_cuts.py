from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.landmark_world import guide_records, write_guide
from vlnviz.datasets.catalogue import get_dataset
from vlnviz.datasets.division import Division
from vlnviz.datasets.folder import DataFolder
from vlnviz.landmarks.cuts import by_clause, recut
from vlnviz.storage.errors import InputError


def test_clauses_begin_at_commands(tiny_runner):
    text = "Pass the table and chairs, turn left and then go up. Wait."
    division = by_clause(replace(tiny_runner.episodes("r2r", "train")[0], instruction=text))
    assert division.sub_instructions == [
        "Pass the table and chairs,",
        "turn left",
        "and then go up.",
        "Wait.",
    ]


@given(st.integers(1, 8), st.integers(0, 6), st.integers(0, 5), st.integers(0, 99))
def test_controls_keep_the_number_of_pairs(tiny_runner, parts, edges, spare_words, seed):
    episode = replace(tiny_runner.episodes("r2r", "train")[0], path=tuple("abcfihg"[: edges + 1]))
    division = Division.of_texts(episode, ["go " * (spare_words + 1)] + ["on"] * (parts - 1), [edges] * parts)
    cuts = recut(tiny_runner.folder, [division], seed)
    assert len(cuts["equal"][0]) == len(cuts["random"][0]) == parts
    assert np.ptp([len(path) for path in cuts["equal"][0].sub_paths]) <= 1
    assert cuts == recut(tiny_runner.folder, [division], seed)


def test_random_cuts_vary_with_the_seed(tiny_runner):
    division = Division.whole(tiny_runner.episodes("r2r", "train")[0]).cut(0, 5, 0)
    drawn = {recut(tiny_runner.folder, [division], seed)["random"][0].landmarks for seed in range(20)}
    assert drawn == {(1, 3), (2, 3)}


def equal_halves(root, times):
    words = ["one", "two", "three", "four", "five", "six"]
    timed = [{"word": word, "start_time": time} for word, time in zip(words, times, strict=False)]
    record = guide_records("val_unseen")[1] | {"instruction": " ".join(words), "timed_instruction": timed}
    write_guide(root, "val_unseen", [record])
    folder = DataFolder(root)
    division = Division.whole(get_dataset("rxr").episodes(folder, "val_unseen")[0]).cut(0, 4, 0)
    return recut(folder, [division])["equal"][0].sub_instructions


def test_text_is_cut_by_pose_trace_then_by_timings_then_in_proportion(tiny_data):
    assert equal_halves(tiny_data, [])[0] == "one two three"
    assert equal_halves(tiny_data, [0, 1, 2, 3, 5, 10])[0] == "one two three four"
    trace = tiny_data / "RxR" / "pose_traces" / "rxr_val_unseen" / "000011_guide_pose_trace.npz"
    trace.parent.mkdir(parents=True)
    np.savez(trace, pano=np.array(list("bbeeh")), time=np.array([0, 1, 2, 8, 9], np.float32))
    assert equal_halves(tiny_data, [0, 1, 2, 3, 5, 10])[0] == "one two"
    trace.write_bytes(b"PK")
    with pytest.raises(InputError, match="not a readable pose trace"):
        equal_halves(tiny_data, [0, 1, 2, 3, 5, 10])

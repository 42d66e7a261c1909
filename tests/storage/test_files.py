import gzip
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from vlnviz.storage import files
from vlnviz.storage.cache import cache_dir, cached, content_key
from vlnviz.storage.errors import InputError, unknown_name

TEXTS = st.text('a[{"\n\u2028é', max_size=5)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("bom.json", b"\xef\xbb\xbf[1, 2]"),
        ("crlf.json", b"\r\n[1,\r\n\r\n2]\r\n"),
        ("zipped.JSON.GZ", gzip.compress(b"[1, 2]", mtime=0)),
        ("strings.json", b'["1", "2"]'),
    ],
)
def test_files_as_people_save_them_read_like_clean_ones(tmp_path, name, content):
    (tmp_path / name).write_bytes(content)
    assert files.read_json(tmp_path / name, list[int]) == [1, 2]


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("cut.json", b'[{"a": 1},\n{"a"', "line 2, column 5.*cut short"),
        ("typo.json", b"[1 2]", "column 4.*Mend"),
        ("utf16.json", "[1]".encode("utf-16"), "Save it as UTF-8"),
        ("unnamed.json", gzip.compress(b"[1]"), "name it .gz"),
        ("cut.json.gz", gzip.compress(b"[1, 2, 3]")[:-6], "damaged gzip"),
        ("deep.json", b"[" * 100_000, "nested too deeply"),
        ("shape.json", b'[1, "x"]', r"\$\[1\]"),
    ],
    ids=lambda value: value if isinstance(value, str) and ".json" in value else "",
)
def test_a_bad_file_is_named_with_the_place_and_the_fix(tmp_path, name, content, cause):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(InputError, match=f"{name}.*{cause}"):
        files.read_json(tmp_path / name, list[int])


def test_the_size_limit_counts_after_decompression(tmp_path, monkeypatch):
    monkeypatch.setattr(files, "MAX_TEXT_BYTES", 2**20)
    (tmp_path / "big.gz").write_bytes(gzip.compress(b" " * 2**21))
    with pytest.raises(InputError, match="limit of 1 MB"):
        files.read_text(tmp_path / "big.gz")


@given(st.lists(st.dictionaries(TEXTS, TEXTS, max_size=2), min_size=1, max_size=3), st.booleans())
def test_json_lines_and_lists_hold_the_same_records(tmp_path_factory, records, as_lines):
    path = tmp_path_factory.getbasetemp() / "records.json"
    lines = "\r\n\r\n".join(json.dumps(record, ensure_ascii=False) for record in records)
    path.write_bytes((lines if as_lines else json.dumps(records)).encode())
    assert files.read_records(path, dict[str, str]) == records


def test_a_failed_write_leaves_the_old_file_and_no_scraps(tmp_path):
    files.write_json(tmp_path / "kept.json", [1])
    with pytest.raises(InputError, match="No space"), files.atomic_path(tmp_path / "kept.json") as scratch:
        scratch.write_text("half")
        raise OSError(28, "No space left on device")
    assert [(file.name, file.read_text()) for file in tmp_path.iterdir()] == [("kept.json", "[1]")]


def test_a_newer_format_is_refused(tmp_path):
    files.check_version(tmp_path, 1, 2)
    with pytest.raises(InputError, match="Upgrade"):
        files.check_version(tmp_path, 3, 2)


def test_the_cache_follows_content_and_survives_damage(tmp_path):
    source, builds = tmp_path / "source", []

    def read():
        return cached("test-1", content_key([source]), str, lambda: builds.append(1) or source.read_text())

    source.write_text("one")
    assert (read(), read(), len(builds)) == ("one", "one", 1)
    source.write_text("two")
    assert read() == "two"
    for entry in (cache_dir() / "test-1").iterdir():
        entry.write_bytes(entry.read_bytes()[:-1])
    assert (read(), len(builds)) == ("two", 3)


def test_an_unknown_name_suggests_the_nearest():
    assert "Did you mean 'flip'" in str(unknown_name("setting", "Flipp", ["flip", "vanilla"]))

"""Every reader, over files as people save them and over damaged ones."""

import gzip
import re
import shutil
from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.readers import READERS, write_every_kind
from vlnviz import InputError
from vlnviz.datasets.folder import DataFolder

FORMS = {
    "bom": lambda name, content: (name, b"\xef\xbb\xbf" + content),
    "crlf": lambda name, content: (name, content.replace(b"\n", b"\r\n")),
    "blank lines": lambda name, content: (name, b"\n" + content.replace(b"\n", b"\n\n") + b"\n \n"),
    "no last newline": lambda name, content: (name, content.rstrip()),
    "gzip": lambda name, content: (f"{name}.gz", gzip.compress(content)),
    "upper-case name": lambda name, content: (name.upper(), content),
    "utf-16": lambda name, content: (name, content.decode().encode("utf-16")),
}
VALUE = re.compile(rb'"[^"\n]*"|-?[\w.+=/]+|\[[^\[\]{}]*\]')
ODD_VALUES = b'null true -1 0 99 1e999 NaN 1.5 "" "x" "-1" "../a" [] [[]] [null] ["a"] {} \xff'.split()


@pytest.fixture(scope="module")
def clean(tmp_path_factory):
    return write_every_kind(tmp_path_factory.mktemp("clean"))


def refusal(place, form):
    """What the message must say, where a form cannot be read like a clean file."""
    if form == "utf-16":
        return "UTF-8"
    return "gunzip" if place.endswith(".tsv") and form == "gzip" else ""


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("place", READERS)
def test_a_file_as_people_save_it_reads_like_a_clean_one_or_names_the_cause(clean, tmp_path, place, form):
    root = shutil.copytree(clean, tmp_path / "data")
    name, content = FORMS[form]((root / place).name, (root / place).read_bytes())
    (root / place).unlink()
    (root / place).with_name(name).write_bytes(content)
    if cause := refusal(place, form):
        with pytest.raises(InputError, match=f"{re.escape(name)}.*{cause}"):
            READERS[place](DataFolder(root))
    else:
        assert READERS[place](DataFolder(root)) == READERS[place](DataFolder(clean))


@pytest.mark.parametrize("place", READERS)
def test_an_odd_value_or_a_cut_never_gives_a_traceback(clean, tmp_path, place):
    root = shutil.copytree(clean, tmp_path / "data")
    content, refused = (clean / place).read_bytes(), []
    values = [match.span() for match in VALUE.finditer(content)]

    @settings(max_examples=40)
    @given(st.sampled_from(values), st.sampled_from(ODD_VALUES) | st.none())
    def read_damaged(span, value):
        (root / place).write_bytes(content[: span[0]] + (value + content[span[1] :] if value else b""))
        refused.append(True)
        with suppress(InputError):
            READERS[place](DataFolder(root))
            refused.pop()

    read_damaged()
    assert refused


@pytest.mark.parametrize("place", [it for it in READERS if "toml" not in it])  # a study's keys are optional
def test_an_empty_file_is_refused(clean, tmp_path, place):
    root = shutil.copytree(clean, tmp_path / "data")
    (root / place).write_bytes(b"")
    with pytest.raises(InputError, match=re.escape((root / place).name)):
        READERS[place](DataFolder(root))

import gzip
import hashlib
import io
import json
import re
import threading
import zipfile
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from filelock import FileLock

from vlnviz.datasets import downloads, transfer
from vlnviz.datasets.catalogue import get_dataset
from vlnviz.datasets.folder import DataFolder
from vlnviz.datasets.public_files import SOURCES
from vlnviz.text.taggers import stanza_folder

PUBLISHED = dict(SOURCES)
CAPTIONS = {"one.json": b"1" * 300_000, "two.json": b"2" * 10}


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        server, name = self.server, self.path[1:]
        start = int(self.headers.get("Range", "bytes=0-")[6:-1])
        server.asked.append((name, start))
        if server.busy:
            return self.send_error(server.busy.pop())
        start, content = start * server.resumes, server.files.get(name)
        if content is None or start >= len(content):
            return self.send_error(404 if content is None else 416)
        self.send_response(206 if start else 200)
        self.send_header("Content-Length", str(len(content) - start))
        self.end_headers()
        return self.wfile.write(content[start : server.cut_at.pop(name, None)])

    def log_message(self, *_):
        pass


def digest(files):
    listing = "".join(f"{hashlib.sha256(files[name]).hexdigest()}  {name}\n" for name in sorted(files))
    return hashlib.sha256(listing.encode()).hexdigest()


@pytest.fixture
def server(monkeypatch):
    """Takes the place of every source's address."""
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.files = {"scans.txt": b"one\r\ntwo\n", **CAPTIONS}
        server.asked, server.cut_at, server.resumes = [], {}, True
        server.busy = []
        monkeypatch.setattr(transfer, "_PAUSES", ())
        server.url = f"http://127.0.0.1:{server.server_port}"
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        for name, source in PUBLISHED.items():
            address = server.url + "/archive.zip" * (source.kind == "archive")
            local = replace(source, address=address, houses=f"{server.url}/scans.txt")
            local = replace(local, digest=digest(CAPTIONS)) if source.digest else local
            monkeypatch.setitem(SOURCES, name, local)
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def fetch(cli, server, tmp_path):
    return lambda name="captions": cli("fetch", name, "--data", tmp_path, "--yes")


def contents(folder):
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in folder.rglob("*.*")}


def test_files_arrive_after_their_terms_and_only_once(fetch, server, tmp_path):
    done = fetch()
    assert done.code == 0 and done.err.index("Terms of Use") < done.err.index("Wrote 2 files")
    assert contents(tmp_path / "captions") == CAPTIONS
    (tmp_path / "captions" / "two.json").unlink()
    (tmp_path / "captions" / "two.json.gz").write_bytes(gzip.compress(CAPTIONS["two.json"]))
    server.asked.clear()
    assert "already here" in fetch().err and not server.asked


@pytest.mark.parametrize(("typed", "code"), [("y\n", 0), ("n\n", 2), ("", 2)])
def test_nothing_is_asked_of_the_server_without_consent(cli, server, tmp_path, monkeypatch, typed, code):
    monkeypatch.setattr("sys.stdin", io.StringIO(typed))
    assert cli("fetch", "captions", "--data", tmp_path / "new").code == code
    assert bool(server.asked) == (tmp_path / "new").exists() == (code == 0)


@pytest.mark.parametrize("resumes", [True, False])
def test_a_broken_download_resumes(fetch, server, tmp_path, resumes):
    server.cut_at["one.json"], server.resumes = 200_000, resumes
    broken = fetch()
    assert broken.code == 2 and "it resumes" in broken.err and not (tmp_path / "captions").exists()
    server.asked.clear()
    assert fetch().code == 0 and contents(tmp_path / "captions") == CAPTIONS
    (first, start), second = server.asked
    assert first == "one.json" and 100_000 < start <= 200_000 and second == ("two.json", 0)


def test_passing_failures_are_tried_again_and_lasting_ones_are_not(fetch, server, tmp_path, monkeypatch):
    monkeypatch.setattr(transfer, "_PAUSES", (0, 0))
    for answers, tries in (([404] * 9, 1), ([503] * 9, 3)):
        server.busy, server.asked = answers, []
        assert (fetch().code, len(server.asked)) == (2, tries)
    server.busy, server.cut_at["one.json"] = [503, 429], 200_000
    assert fetch().code == 0 and contents(tmp_path / "captions") == CAPTIONS
    assert [start > 0 for name, start in server.asked if name == "one.json"] == [False, True]


def test_every_checksummed_address_names_a_commit():
    for source in PUBLISHED.values():
        addresses = [source.address, source.houses] if source.digest else []
        assert all(re.search(r"/[0-9a-f]{40}\b", address) for address in addresses), source.title


def test_a_part_that_is_too_long_is_downloaded_again(fetch, server, tmp_path):
    server.files["one.json"], server.cut_at["one.json"] = b"0" * 900_000, 800_000
    assert fetch().code == 2
    server.files |= CAPTIONS
    assert fetch().code == 0 and contents(tmp_path / "captions") == CAPTIONS


def test_progress_counts_bytes(server, tmp_path):
    reports = []
    downloads.download(SOURCES["captions"], tmp_path, lambda *report: reports.append(report))
    assert ("one.json (1 of 2)", 2**16, 300_000) in reports and reports[-1] == ("two.json (2 of 2)", 10, 10)


@pytest.mark.parametrize(
    ("served", "message"),
    [
        ({"two.json": b"changed"}, "checksum"),
        ({"two.json": None}, "two.json: the server answered 404"),
        ({"scans.txt": b"<html>Sign in</html>"}, "no list of houses"),
    ],
)
def test_a_bad_answer_changes_nothing_and_a_later_try_works(fetch, server, tmp_path, served, message):
    (tmp_path / "captions").mkdir()
    (tmp_path / "captions" / "one.json").write_bytes(b"mine")
    good, server.files = server.files, server.files | served
    done = fetch()
    assert done.code == 2 and message in done.err and contents(tmp_path / "captions") == {"one.json": b"mine"}
    server.files = good
    assert "Kept 1 that differed" in fetch().err
    assert sorted(contents(tmp_path / "captions").values()) == [*CAPTIONS.values(), b"mine"]


def test_the_size_limit_a_second_fetch_and_an_unwritable_folder(fetch, cli, tmp_path, monkeypatch):
    with FileLock(tmp_path / ".downloads" / "captions.lock"):
        assert "another `vlnviz fetch`" in fetch().err
    (tmp_path / "file").touch()
    assert "cannot be written" in cli("fetch", "captions", "--data", tmp_path / "file", "--yes").err
    monkeypatch.setattr(transfer, "MAX_BYTES", 1000)
    assert "larger than the limit" in fetch().err


def test_boxes_and_splits_are_taken_from_the_archive(fetch, server, tmp_path):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        for name in SOURCES["reverie"].above:
            archive.writestr(f"REVERIE-abc/tasks/REVERIE/data/{name}", "[1]")
            archive.writestr(f"REVERIE-abc/tasks/REVERIE/data_v2/{name}", "[2]")
        for name, content in CAPTIONS.items():
            archive.writestr(f"REVERIE-abc/tasks/REVERIE/data/BBox/{name}", content)
    server.files["archive.zip"] = packed.getvalue()[:-40]
    assert "archive is damaged" in fetch("reverie").err
    server.files["archive.zip"] = packed.getvalue()
    assert fetch("reverie").code == 0
    assert contents(DataFolder(tmp_path).folders("foreground")[0]) == CAPTIONS
    splits = get_dataset("reverie").splits(DataFolder(tmp_path))
    assert [file.read_text() for file in splits.values()] == ["[1]"] * 4
    assert "already here" in fetch("reverie").err
    splits["test"].unlink()  # as after an earlier release's fetch, which took the boxes alone
    assert fetch("reverie").code == 0 and splits["test"].exists()


def test_ndh_lands_where_it_is_read(fetch, server, tmp_path, monkeypatch):
    server.files = dict.fromkeys(SOURCES["ndh"].files, b"[]")
    monkeypatch.setitem(SOURCES, "ndh", replace(SOURCES["ndh"], digest=digest(server.files)))
    assert fetch("ndh").code == 0
    assert list(get_dataset("ndh").splits(DataFolder(tmp_path))) == ["val_seen", "val_unseen"]


def test_routes_are_checked_by_their_git_blob_ids(fetch, server, tmp_path, monkeypatch):
    source = SOURCES["touchdown"]
    graph, routes = dict.fromkeys(source.files, b"graph"), dict.fromkeys(source.blobs, b"hello\n")
    blobs = dict.fromkeys(routes, "ce013625030ba8dba906f756967f9e9ca394464a")  # from `git hash-object`
    monkeypatch.setitem(SOURCES, "touchdown", replace(source, digest=digest(graph), blobs=blobs))
    server.files = graph | routes | {"data/dev.json": b"other"}
    assert "the checksum of data/dev.json" in fetch("touchdown").err
    server.files = graph | routes
    assert fetch("touchdown").code == 0 and contents(tmp_path / "touchdown") == graph | routes
    assert "already here" in fetch("touchdown").err


def test_stanzas_model_lands_where_the_tagger_looks(fetch, server, tmp_path):
    from stanza.resources.common import DEFAULT_RESOURCES_VERSION

    model = {"combined": {"md5": hashlib.md5(b"model").hexdigest()}}
    english = {
        "tokenize": model,
        "pos": model,
        "packages": {"default": {"tokenize": "combined", "pos": "combined"}},
    }
    resources = json.dumps({"url": server.url + "/{filename}", "en": english}).encode()
    server.files = {
        f"resources_{DEFAULT_RESOURCES_VERSION}.json": resources,
        "tokenize/combined.pt": b"model",
    }
    server.files["pos/combined.pt"] = b"damaged"
    assert fetch("stanza").code == 2 and not list(tmp_path.glob("stanza/en/pos/*"))
    server.files["pos/combined.pt"] = b"model"
    assert (
        fetch("stanza").code == 0
        and stanza_folder(DataFolder(tmp_path).folders("stanza")) == tmp_path / "stanza"
    )


def test_photos_are_explained_never_fetched(fetch, cli, server, tmp_path):
    done = fetch("Matterport")
    assert done.code == 0 and "apply" in done.out and str(tmp_path / "v1" / "scans") in done.out
    assert "Did you mean 'reverie'" in fetch("revery").err
    assert "--data FOLDER" in cli("fetch", "r2r").err
    assert not server.asked


@pytest.mark.parametrize("name", ["connectivity", "r2r", "reverie", "ndh", "captions", "fgr2r", "touchdown"])
def test_the_checksums_are_those_of_the_real_files(real_data, name):
    assert downloads.is_complete(replace(PUBLISHED[name], blobs={}, above=()), real_data)

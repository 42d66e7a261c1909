"""`fetch rxr` against a server that answers as Google Cloud Storage is documented to."""

import base64
import gzip
import hashlib
import json
import random
import threading
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from tests.landmark_world import guide_records
from vlnviz.datasets import transfer
from vlnviz.datasets.catalogue import get_dataset
from vlnviz.datasets.folder import DataFolder
from vlnviz.datasets.public_files import SOURCES

TRAIN = "rxr_train_guide.jsonl.gz"


def packed(name):
    """Each file is another, and spans several chunks."""
    filler = {"filler": random.Random(name).randbytes(60_000).hex()}
    return gzip.compress(
        "".join(json.dumps(it | filler) + "\n" for it in guide_records("val_unseen")).encode(), 1
    )


FILES = {name: packed(name) for name in SOURCES["rxr"].files}


class Bucket(BaseHTTPRequestHandler):
    def do_HEAD(self):
        server, name = self.server, self.path[1:]
        stored, start = FILES[name], int(self.headers.get("Range", "bytes=0-")[6:-1])
        body = server.sent.get(name, stored)
        if server.encoding == "gzip" and "gzip" not in self.headers["Accept-Encoding"]:
            body, start = gzip.decompress(body), 0  # decompressive transcoding ignores a range
        self.send_response(206 if start else 200)
        if server.encoding == "gzip" and body.startswith(b"\x1f\x8b"):
            self.send_header("Content-Encoding", "gzip")
        if "length" in server.states:
            self.send_header("x-goog-stored-content-length", str(len(stored)))
            self.send_header("x-goog-hash", "crc32c=AAAAAA==")
        if "md5" in server.states:
            self.send_header("x-goog-hash", f"md5={base64.b64encode(hashlib.md5(stored).digest()).decode()}")
        self.send_header("Content-Length", str(len(body) - start))
        self.end_headers()
        return name, body, start

    def do_GET(self):
        name, body, start = self.do_HEAD()
        self.server.asked.append((name, start))
        self.wfile.write(body[start : self.server.cut_at.pop(name, None)])

    def log_message(self, *_):
        pass


@pytest.fixture
def bucket(monkeypatch):
    with ThreadingHTTPServer(("127.0.0.1", 0), Bucket) as server:
        server.encoding, server.states = "identity", ("length", "md5")
        server.asked, server.sent, server.cut_at = [], {}, {}
        monkeypatch.setattr(transfer, "_PAUSES", ())
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        local = replace(SOURCES["rxr"], address=f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setitem(SOURCES, "rxr", local)
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def fetch(cli, bucket, tiny_data):
    return lambda: cli("fetch", "rxr", "--data", tiny_data, "--yes")


def held(root):
    return {path.name: path.read_bytes() for path in root.glob("RxR/*")}


@pytest.mark.parametrize("encoding", ["identity", "gzip"])
def test_the_files_arrive_as_stored_are_read_and_come_only_once(cli, fetch, bucket, tiny_data, encoding):
    assert "vlnviz fetch rxr" in cli("doctor", "--data", tiny_data).out
    bucket.encoding = encoding
    done = fetch()
    assert done.code == 0 and done.err.index("CC BY") < done.err.index("Wrote 5 of the 5 files")
    assert held(tiny_data) == FILES and "no MD5" not in done.err
    folder, rxr = DataFolder(tiny_data), get_dataset("rxr")
    assert set(rxr.splits(folder)) == {"train", "val_seen", "val_unseen", "test_standard", "test_challenge"}
    assert [episode.id for episode in rxr.episodes(folder, "train")] == ["10", "11"]
    bucket.asked.clear()
    assert "already here" in fetch().err and not bucket.asked


@pytest.mark.parametrize("encoding", ["identity", "gzip"])
def test_a_broken_download_shows_no_split_and_resumes(fetch, bucket, tiny_data, encoding):
    bucket.encoding, bucket.cut_at[TRAIN] = encoding, 150_000
    broken = fetch()
    assert broken.code == 2 and "it resumes" in broken.err
    assert not held(tiny_data) and not list(tiny_data.rglob(TRAIN))
    bucket.asked.clear()
    assert fetch().code == 0 and held(tiny_data) == FILES
    ((name, start),) = bucket.asked
    assert name == TRAIN and 0 < start <= 150_000


def one_byte_off(content):
    return content[:5000] + bytes([content[5000] ^ 1]) + content[5001:]


@pytest.mark.parametrize(
    ("states", "change", "message"),
    [
        (("length", "md5"), one_byte_off, "its MD5 is not the one"),
        (("length",), one_byte_off, "no whole gzip file"),
        (("length", "md5"), lambda content: content[:-1], "bytes, and the server states"),
        (("length", "md5"), gzip.decompress, "bytes, and the server states"),
        ((), lambda content: b"<html>Sign in</html>", "states no length"),
    ],
)
def test_what_does_not_match_is_discarded(fetch, bucket, tiny_data, states, change, message):
    bucket.states, bucket.sent[TRAIN] = states, change(FILES[TRAIN])
    done = fetch()
    assert done.code == 2 and message in done.err
    assert not held(tiny_data) and not list(tiny_data.rglob(f"{TRAIN}*"))
    bucket.states, bucket.sent = ("length", "md5"), {}
    assert fetch().code == 0 and held(tiny_data) == FILES


def test_a_check_without_md5_is_named(fetch, bucket, tiny_data):
    bucket.states = ("length",)
    assert "states no MD5" in fetch().err and held(tiny_data) == FILES


def test_a_users_damaged_copy_is_kept_and_alone_downloaded_again(fetch, bucket, tiny_data):
    fetch()
    (tiny_data / "RxR" / TRAIN).write_bytes(FILES[TRAIN][:999])
    bucket.asked.clear()
    assert "Kept 1 that differed" in fetch().err and bucket.asked == [(TRAIN, 0)]
    assert sorted(held(tiny_data).values()) == sorted([*FILES.values(), FILES[TRAIN][:999]])

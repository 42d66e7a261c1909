"""One file from a server: tried again if that may help, and resumed where an earlier try ended."""

import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

import requests
import urllib3

from vlnviz.storage.errors import InputError

Report = Callable[[str, int, int | None], None]
"""Is told a label, the bytes so far and, if known, the bytes in all."""

MAX_BYTES = 2 * 2**30
"""Of one download, and of what is unpacked from one."""

_CHUNK = 2**16
_TIMEOUT_SECONDS = 60
_PAUSES = (1, 4, 15)  # seconds before each further try
_PASSING = (408, 429, 500, 502, 503, 504)

_Result = TypeVar("_Result")


class _PassingFailure(InputError):
    """Another try may work."""


def check_size(address: str, size: int) -> None:
    if size > MAX_BYTES:
        raise InputError(
            f"{address}: is larger than the limit of {MAX_BYTES >> 30} GB. Download it yourself."
        )


@dataclass(frozen=True)
class Transfer:
    """A range counts the bytes as they are sent, so they must be sent as they are stored.

    Most servers do that if gzip is not accepted. One that stores files gzipped does it only if gzip is.
    """

    session: requests.Session
    report: Report
    is_stored_gzipped: bool = False

    def get(self, address: str, path: Path, label: str) -> Path:
        """Downloads to `path`, unless it is there."""
        return path if path.exists() else self._patiently(lambda: self._try(address, path, label), label)

    def headers(self, address: str, label: str) -> Mapping[str, str]:
        def ask() -> Mapping[str, str]:
            with self._answer("HEAD", address) as answer:
                return answer.headers

        return self._patiently(ask, label)

    def _patiently(self, attempt: Callable[[], _Result], label: str) -> _Result:
        for pause in _PAUSES:
            with suppress(_PassingFailure):
                return attempt()
            self.report(f"{label}: trying again in {pause} s", 0, None)
            time.sleep(pause)
        return attempt()

    @contextmanager
    def _answer(self, method: str, address: str, start: int = 0) -> Iterator[requests.Response]:
        headers = {"Accept-Encoding": "gzip" if self.is_stored_gzipped else "identity"}
        if start:
            headers["Range"] = f"bytes={start}-"
        try:
            with self.session.request(
                method, address, headers=headers, stream=True, timeout=_TIMEOUT_SECONDS
            ) as answer:
                is_past_the_end = start and answer.status_code == requests.codes.range_not_satisfiable
                if not (answer.ok or is_past_the_end):
                    raise (_PassingFailure if answer.status_code in _PASSING else InputError)(
                        f"{address}: the server answered {answer.status_code} {answer.reason}. "
                        "Try again later, or download the files yourself."
                    )
                yield answer
        except (requests.RequestException, urllib3.exceptions.HTTPError) as error:
            raise _PassingFailure(
                f"{address}: the download failed ({type(error).__name__}). Check the network and run the "
                "command again: it resumes."
            ) from error

    def _try(self, address: str, path: Path, label: str) -> Path:
        path.parent.mkdir(parents=True, exist_ok=True)
        part = path.with_name(f"{path.name}.part")
        done = part.stat().st_size if part.exists() else 0
        with self._answer("GET", address, done) as answer:
            if answer.status_code == requests.codes.range_not_satisfiable:
                part.unlink()
                return self._try(address, path, label)
            done = done if answer.status_code == requests.codes.partial_content else 0
            length = answer.headers.get("Content-Length", "")
            total = done + int(length) if length.isdecimal() else None
            with part.open("ab" if done else "wb") as file:
                for chunk in answer.raw.stream(_CHUNK, decode_content=not self.is_stored_gzipped):
                    done += file.write(chunk)
                    check_size(address, max(done, total or 0))
                    self.report(label, done, total)
        return part.replace(path)

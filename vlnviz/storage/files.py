"""Reading users' files with clear errors, and writing files atomically."""

import gzip
import json
import re
import uuid
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from io import BufferedIOBase, BytesIO, TextIOWrapper
from pathlib import Path
from typing import Any, TypeVar

import msgspec

from vlnviz.storage.errors import InputError

T = TypeVar("T")

MAX_TEXT_BYTES = 512 * 2**20
"""The largest text file that is read, after decompression."""
MAX_STREAM_BYTES, MAX_LINE_BYTES = 2 * 2**30, 2**20
"""The same for JSON lines that are read one at a time, and for each of those lines."""

_NOT_SPACE = re.compile(r"\S")


@contextmanager
def _reading(path: Path) -> Iterator[BufferedIOBase]:
    """Opens a file, which is gzipped if its name ends in .gz, and explains what goes wrong in reading it."""
    try:
        with gzip.open(path) if path.suffix.lower() == ".gz" else path.open("rb") as file:
            yield file
    except UnicodeDecodeError as error:
        raise InputError(
            f"{path}: byte {error.start} is not UTF-8 text. Save it as UTF-8; if it is gzipped, name it .gz."
        ) from error
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise InputError(f"{path}: damaged gzip file ({error}). Download or compress it again.") from error
    except OSError as error:
        raise InputError(f"{path}: cannot be read ({error.strerror}). Check the path.") from error


def read_text(path: Path) -> str:
    """The text of a UTF-8 file, which is gzipped if its name ends in .gz."""
    content = BytesIO()
    with _reading(path) as file:
        too_large = path.stat().st_size > MAX_TEXT_BYTES
        while not too_large and (chunk := file.read(2**22)):
            content.write(chunk)
            too_large = content.tell() > MAX_TEXT_BYTES
        if too_large:
            raise InputError(f"{path}: larger than the limit of {MAX_TEXT_BYTES >> 20} MB. Split the file.")
        # `getvalue` trims the buffer and shares it, where `read` would copy it.
        return TextIOWrapper(BytesIO(content.getvalue()), "utf-8-sig").read()


def read_head(path: Path) -> str:
    """The first 64 KB, which may end within a character."""
    with _reading(path) as file:
        return file.read(2**16).decode(errors="replace")


@contextmanager
def _parsing(path: Path, first_line: int = 1, ends_file: bool = True) -> Iterator[None]:
    try:
        yield
    except json.JSONDecodeError as error:
        runs_out = error.pos >= len(error.doc.rstrip()) or error.msg.startswith("Unterminated")
        advice = "Mend the JSON there."
        if runs_out:
            advice = (
                "The file is cut short: copy or write it again." if ends_file else "Give one record a line."
            )
        place = f"line {error.lineno + first_line - 1}, column {error.colno}"
        raise InputError(f"{path}, {place}: not valid JSON ({error.msg}). {advice}") from error
    except (RecursionError, ValueError) as error:
        raise InputError(f"{path}: the JSON is nested too deeply or has an endless number.") from error


def parse_json(text: str, path: Path) -> Any:
    with _parsing(path):
        return json.loads(text)


def conform(
    value: Any, shape: type[T], place: object, advice: str = "Check that this is the right kind of file."
) -> T:
    """`value` as the type `shape`. Numbers may be written as strings."""
    try:
        return msgspec.convert(value, shape, strict=False)
    except msgspec.ValidationError as error:
        raise InputError(f"{place}: {error}. {advice}") from error


def read_json(path: Path, shape: type[T]) -> T:
    return conform(parse_json(read_text(path), path), shape, path)


def read_values(
    path: Path, each_object: Callable[[dict[str, Any]], Any] | None = None
) -> list[tuple[int, Any]]:
    """The JSON values that follow one another in a file, each with the line on which it starts.

    `each_object` may give something smaller in the place of an object, as soon as that is parsed.
    """
    text, decoder, values = read_text(path), json.JSONDecoder(object_hook=each_object), []
    line, start, end = 1, 0, 0
    with _parsing(path):
        while following := _NOT_SPACE.search(text, end):
            line, start = line + text.count("\n", start, following.start()), following.start()
            value, end = decoder.raw_decode(text, start)
            values.append((line, value))
    if not values:
        raise InputError(f"{path}: is empty. Copy or write it again.")
    return values


def read_records(path: Path, shape: type[T]) -> list[T]:
    """The records of a JSON list, or of objects that follow one another, as in JSON lines."""
    values = read_values(path)
    if len(values) == 1 and isinstance(values[0][1], list):
        return conform(values[0][1], list[shape], path)  # type: ignore[valid-type]
    return [conform(value, shape, f"{path}, line {line}") for line, value in values]


def stream_records(path: Path, shape: type[T]) -> Iterator[T]:
    """JSON lines one at a time, for files too large to hold, such as RxR's train split."""
    with _reading(path) as file:
        size = path.stat().st_size
        for number, line in enumerate(iter(lambda: file.readline(MAX_LINE_BYTES + 1), b""), start=1):
            if len(line) > MAX_LINE_BYTES or max(size, file.tell()) > MAX_STREAM_BYTES:
                raise InputError(
                    f"{path}, line {number}: past the limit of {MAX_LINE_BYTES >> 20} MB a line and "
                    f"{MAX_STREAM_BYTES >> 20} MB a file. Give one record a line, and split the file."
                )
            try:
                text = line.decode("utf-8-sig")
            except UnicodeDecodeError as error:
                error.start += file.tell() - len(line)
                raise
            if number == 1 and text.lstrip().startswith("["):
                raise InputError(f"{path}: holds a JSON list. Give one record a line, or name it .json.")
            if text.strip():
                with _parsing(path, number, ends_file=not text.endswith("\n")):
                    value = json.loads(text.rstrip())
                yield conform(value, shape, f"{path}, line {number}")


@contextmanager
def atomic_path(path: Path) -> Iterator[Path]:
    """Yields a scratch path that becomes `path` once the block ends well, so no reader sees half a file."""
    scratch = path.parent / f".{uuid.uuid4().hex}.part"
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        yield scratch
        scratch.replace(path)
    except OSError as error:
        raise InputError(
            f"{path}: cannot be written ({error.strerror or error}). Free some space or choose another place."
        ) from error
    finally:
        with suppress(OSError):
            scratch.unlink()


def write_bytes(path: Path, content: bytes) -> None:
    """Writes atomically, gzipped if the name ends in .gz."""
    with atomic_path(path) as scratch:
        scratch.write_bytes(gzip.compress(content, mtime=0) if path.suffix.lower() == ".gz" else content)


def write_json(path: Path, value: object) -> None:
    write_bytes(path, msgspec.json.encode(value))


def write_json_lines(path: Path, values: Iterable[object]) -> None:
    write_bytes(path, msgspec.json.Encoder().encode_lines(values))


def check_version(path: Path, found: object, newest: int) -> None:
    """Refuses a stored file that this release cannot know how to read."""
    if str(found) not in {str(version) for version in range(1, newest + 1)}:
        raise InputError(
            f"{path}: has format version {found}, and this vlnviz reads up to {newest}. Upgrade vlnviz."
        )

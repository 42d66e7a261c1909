"""The rule for every file that a user names as an output: it replaces only a file of its own kind.

A file's kind is told by its content, since a result file and annotations both end in .json, and a table and
the paper that includes it both end in .tex.
"""

import os
import re
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from vlnviz.storage.errors import InputError
from vlnviz.storage.files import read_head


class _Kind(NamedTuple):
    title: str
    start: str  # a regular expression for how such a file begins


def _json_with(*fields: str) -> str:
    """JSON that has each of these fields, which may be alternatives."""
    return r"(?=\s*[\[{])" + "".join(rf'(?=.*"(?:{field})"\s*:)' for field in fields)


_RXR_RESULTS = _json_with("instruction_id", "path") + '(?!.*"scan")'
_KINDS = {
    "results": _Kind("results", f"{_json_with('trajectory|agent_pano_path')}|{_RXR_RESULTS}"),
    "pairs": _Kind("sub-instruction pairs", _json_with("sub_instructions", "sub_paths")),
    "annotations": _Kind("annotations", _json_with("scan|route_panoids|start_position|instruction_vocab")),
    "episode-scores": _Kind("each episode's scores", r"episode,[^\n]*,notes\r?\n"),
    "features": _Kind("view features", r".HDF\r\n|[^\t\n]+\t[^\t\n]+(\t\d+){3}\t[\w+/]{16}"),
    "agent": _Kind("an agent's weights", r'.{,8}\{.*"vlnviz\.agent":'),
    "encoder": _Kind("an encoder's weights", r'.{,8}\{.*"vlnviz\.encoder":'),
    "csv": _Kind("a CSV table from vlnviz", r"[^\n]*,notes\r?\n"),
    "md": _Kind("a Markdown table", r"\*\*[^\n]*\*\*\s+\|"),
    "tex": _Kind("a LaTeX table", r"(%[^\n]*\n)*\s*\\begin\{table"),
    "html": _Kind("a page from vlnviz", r"<!doctype html>.{,200}<title>vlnviz"),
    "svg": _Kind("an SVG picture", r"(<[?!][^>]*>\s*)*<svg"),
    "png": _Kind("a PNG picture", r".PNG\r\n"),
    "gif": _Kind("a GIF picture", r"GIF8"),
    "pdf": _Kind("a PDF figure from vlnviz", r"%PDF"),
}
"""What vlnviz writes. The first that fits a file is its kind. Figures and tables go by their format."""


def kind_in(path: Path) -> str:
    """The kind of output that a file holds, or nothing if it holds anything else."""
    head = _head(path)
    kind = next((name for name, it in _KINDS.items() if re.match(it.start, head, re.DOTALL)), "")
    return "" if kind == "pdf" and not _is_own_pdf(path) else kind


def check_output(path: Path, kind: str, others: Iterable[Path | str | None] = ()) -> None:
    """Refuses an output that would replace a file of another `kind`, or one of the command's `others`.

    Call it before the work, so that a refusal costs nothing.
    """
    refuse_to_overwrite(path, others)
    if os.path.isdir(path):  # noqa: PTH112  (Path's tests raise on a name that is too long)
        raise InputError(f"{path}: is a folder. Give the name of a file to write.")
    if not os.path.isfile(path):  # noqa: PTH113
        return
    if (held := kind_in(path)) != kind and _head(path).strip() not in ("", "[]"):
        content = _KINDS[held].title if held else "something else"
        raise InputError(
            f"{path}: holds {content}, and would be replaced by {_KINDS[kind].title}. Nothing was written. "
            "Give the output another name, or delete that file first."
        )


def refuse_to_overwrite(path: Path, others: Iterable[Path | str | None]) -> None:
    """`others` are the files that a command reads, and its other outputs."""
    if any(other and _is_same(path, other) for other in others):
        raise InputError(
            f"{path}: this is the original, or another of the command's files. Give the output another name."
        )


def _head(path: Path) -> str:
    try:
        return read_head(path).removeprefix("\ufeff")
    except InputError as error:
        raise InputError(f"{path}: is there, and cannot be read. Give the output another name.") from error


def _is_own_pdf(path: Path) -> bool:
    """A paper is a PDF too."""
    from pypdf import PdfReader
    from pypdf.errors import PyPdfError

    try:
        about = PdfReader(path, strict=True).metadata
    except (PyPdfError, ValueError):
        return False
    return about is not None and about.creator == "vlnviz"


def _is_same(one: Path, other: Path | str) -> bool:
    try:
        return one.samefile(other)
    except OSError:  # one has yet to be written
        return os.path.realpath(one) == os.path.realpath(other)

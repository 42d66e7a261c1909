"""Downloads that resume, and that reach the data folder only once their checksum matches."""

import filecmp
import gzip
import hashlib
import re
import shutil
import zipfile
import zlib
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path, PurePosixPath

import requests
from filelock import FileLock, Timeout

from vlnviz.datasets.cloud_storage import stated_in, why_differs
from vlnviz.datasets.public_files import Source
from vlnviz.datasets.transfer import Report, Transfer, check_size
from vlnviz.storage.errors import InputError
from vlnviz.storage.files import read_text
from vlnviz.text.wording import listing

_STAGING = ".downloads"


def set_digest(files: Mapping[str, Path]) -> str:
    """One SHA-256 for files by name: that of what `sha256sum` prints for them, in sorted order."""
    summed = hashlib.sha256()
    for name in sorted(files):
        summed.update(f"{_file_digest(files[name])}  {name}\n".encode())
    return summed.hexdigest()


def _file_digest(path: Path) -> str:
    with gzip.open(path) if path.suffix == ".gz" else path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _blob_id(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, lambda: hashlib.sha1(b"blob %d\0" % path.stat().st_size)).hexdigest()


def _mismatch(source: Source, files: Mapping[str, Path]) -> str:
    """Which checksum differs, if any does."""
    checks = {name: (_blob_id(files[name]), wanted) for name, wanted in source.blobs.items()}
    checks["the files"] = set_digest({name: files[name] for name in files.keys() - checks}), source.digest
    wrong = (f"the checksum of {what} is {a[:12]}, not {b[:12]}" for what, (a, b) in checks.items() if a != b)
    return next(wrong, "")


def is_complete(source: Source, root: Path) -> bool:
    """Whether the data folder has these very files already, gzipped or not."""
    folder = root / source.folder
    if not source.digest:  # only the server can tell, and the download skips the good files
        return False
    if not all((folder.parent / name).exists() for name in source.above):
        return False
    pattern = "*.json" if source.kind == "archive" else source.for_each_house.format(scan="*")
    found = {name: folder / name for name in (*source.files, *source.blobs)}
    for suffix in (".gz", "") if pattern else ():
        found |= {path.name.removesuffix(".gz"): path for path in folder.glob(pattern + suffix)}
    with suppress(OSError, EOFError, zlib.error):
        return not _mismatch(source, found)
    return False


def download(source: Source, root: Path, report: Report) -> list[str]:
    """Brings a source's files into the data folder, and returns sentences that say what was done."""
    folder, staging = root / source.folder, root / _STAGING / source.folder.replace("/", "-")
    try:
        staging.mkdir(parents=True, exist_ok=True)
        with FileLock(staging.with_suffix(".lock"), timeout=0):
            if source.kind == "stanza":
                return _download_stanza(source, folder)
            with requests.Session() as session:
                transfer = Transfer(session, report, is_stored_gzipped=source.kind == "bucket")
                if source.kind == "bucket":
                    return _download_bucket(source, staging, folder, transfer)
                stage = _stage_archive if source.kind == "archive" else _stage_files
                staged = stage(source, staging, transfer)
            above = {name: staged.pop(name) for name in source.above if name in staged}
            _verify(source, staged, staging)
            notes = _install(staged, folder)
            if above:
                notes += [f"Wrote {listing(above)} to {folder.parent}.", *_install(above, folder.parent)]
            shutil.rmtree(staging)
    except Timeout as error:
        raise InputError(f"{folder}: another `vlnviz fetch` is filling it. Wait for that one.") from error
    except OSError as error:
        raise InputError(
            f"{root}: cannot be written ({error.strerror}). Free some space or choose another folder, "
            "then run the command again: it resumes."
        ) from error
    return [f"Wrote {len(staged):,} files to {folder}. The checksum matches.", *notes]


def _stage_files(source: Source, staging: Path, transfer: Transfer) -> dict[str, Path]:
    names = [*source.files, *source.blobs]
    if source.for_each_house:
        houses = transfer.get(source.houses, staging / "houses.txt", "the list of houses")
        scans = read_text(houses).split()
        if not scans or not all(re.fullmatch(r"\w{1,100}", scan) for scan in scans):
            houses.unlink()
            raise InputError(f"{source.houses}: is no list of houses. Check whether a proxy answers instead.")
        names += [source.for_each_house.format(scan=scan) for scan in scans]
    return {
        name: transfer.get(f"{source.address}/{name}", staging / name, f"{name} ({number} of {len(names)})")
        for number, name in enumerate(names, start=1)
    }


def _stage_archive(source: Source, staging: Path, transfer: Transfer) -> dict[str, Path]:
    path, staged = transfer.get(source.address, staging / "archive.zip", "the archive"), {}
    try:
        with zipfile.ZipFile(path) as archive:
            wanted = [
                f"{source.member}/*.json",
                *(f"{PurePosixPath(source.member).parent}/{it}" for it in source.above),
            ]
            members = [it for it in archive.infolist() if any(map(PurePosixPath(it.filename).match, wanted))]
            check_size(source.address, sum(member.file_size for member in members))
            for member in members:
                staged[PurePosixPath(member.filename).name] = Path(archive.extract(member, staging))
    except (zipfile.BadZipFile, zlib.error) as error:
        path.unlink()
        raise InputError(
            f"{source.address}: the archive is damaged ({error}). Run the command again."
        ) from error
    return staged


def _verify(source: Source, staged: Mapping[str, Path], staging: Path) -> None:
    if mismatch := _mismatch(source, staged):
        shutil.rmtree(staging)
        raise InputError(
            f"{source.address}: {mismatch}, so the download was discarded. Run the command again; if this "
            "repeats, check whether a proxy answers instead."
        )


def _install(staged: Mapping[str, Path], folder: Path) -> list[str]:
    """Moves files into place. One of the user's that differs is kept under another name."""
    kept = []
    for name, path in staged.items():
        target = folder / name
        target.parent.mkdir(parents=True, exist_ok=True)
        if target.exists() and not filecmp.cmp(target, path, shallow=False):
            old = hashlib.sha256(target.read_bytes()).hexdigest()  # not unpacked, since it may be damaged
            kept.append(target.rename(target.with_name(f"{target.name}.{old[:8]}.old")))
        shutil.move(path, target)
    return [f"Kept {len(kept):,} that differed under names such as {kept[0]}."] if kept else []


def _download_bucket(source: Source, staging: Path, folder: Path, transfer: Transfer) -> list[str]:
    """Files that have no published checksum are held to what their server states."""
    staged, unhashed = {}, []
    for number, name in enumerate(source.files, start=1):
        address, label = f"{source.address}/{name}", f"{name} ({number} of {len(source.files)})"
        stated = stated_in(transfer.headers(address, label), address)
        if not stated.md5:
            unhashed.append(name)
        if (folder / name).is_file() and not why_differs(folder / name, stated):
            continue
        staged[name] = transfer.get(address, staging / name, label)
        if why := why_differs(staged[name], stated):
            staged[name].unlink()
            raise InputError(
                f"{address}: {why}, so the download was discarded. Run the command again; if this repeats, "
                "download the file yourself."
            )
    kept = _install(staged, folder)
    shutil.rmtree(staging)
    done = (
        f"Wrote {len(staged)} of the {len(source.files)} files to {folder}"
        if staged
        else f"{folder}: already here"
    )
    notes = [f"{done}. No checksums are published; all match what the server states of them."]
    if unhashed:
        notes.append(
            f"It states no MD5 of {listing(unhashed)}, so the length and gzip's own CRC were checked."
        )
    return notes + kept


def _download_stanza(source: Source, folder: Path) -> list[str]:
    """Stanza's own downloader knows which files its version needs, and their checksums."""
    import stanza

    try:
        stanza.download(
            "en", str(folder), processors="tokenize,pos", resources_url=source.address, logging_level="ERROR"
        )
    except Exception as error:  # it lets through the errors of several libraries
        # Stanza checks a file only after it has put it in place, where it would pass for a model.
        if mismatch := re.match(r"md5 for (.+) is \w+, expected", str(error)):
            Path(mismatch[1]).unlink()
        raise InputError(
            f"{source.address}: Stanza could not download its model ({str(error)[:200]}). "
            "Check the network and run the command again: it keeps the files that are whole."
        ) from error
    return [f"Wrote Stanza's English tagger to {folder}. The checksums match."]

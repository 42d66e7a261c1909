"""What happens to files on real disks."""

import os


def _replace(path, content):
    later = path.stat().st_mtime_ns + 10**9  # a test is quicker than the file system's clock
    path.write_bytes(content)
    os.utime(path, ns=(later, later))


def overwrite(path, at=None, filler=b"7" * 64):
    """Digits, by default, since they often leave a file that still parses."""
    content = path.read_bytes()
    at = len(content) // 2 if at is None else at
    _replace(path, content[:at] + filler + content[at + len(filler) :])


def cut(path, at=None):
    content = path.read_bytes()
    _replace(path, content[: len(content) // 2 if at is None else at])


DAMAGES = [overwrite, cut]

"""Encoded views on disk. SQLite's transactions keep them whole under two processes, a kill or a full disk."""

import os
import sqlite3
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import closing
from pathlib import Path
from typing import TypeVar

from vlnviz.storage.cache import cache_dir
from vlnviz.storage.errors import InputError

T = TypeVar("T")

DEFAULT_CAP_GB = 4.0

_SCHEMA = """
CREATE TABLE IF NOT EXISTS views (key TEXT PRIMARY KEY, used INTEGER, features BLOB);
CREATE INDEX IF NOT EXISTS by_use ON views (used);
"""
_DAMAGED = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)
_LOCK_WAIT_SECONDS = 120
_FRESH_SECONDS = 3600
"""A read marks a view as used at most this often, so that a repeat run writes nothing."""


def _cap_bytes() -> int:
    written = os.environ.get("VLNVIZ_FEATURE_CACHE_GB") or str(DEFAULT_CAP_GB)
    try:
        return max(0, int(float(written) * 2**30))
    except (ValueError, OverflowError) as error:
        raise InputError(f"VLNVIZ_FEATURE_CACHE_GB is {written[:40]!r}. Give a number, such as 4.") from error


class FeatureCache:
    """Beyond `cap` bytes, the views that have gone unused the longest make room."""

    def __init__(self, path: Path | None = None, cap: int | None = None) -> None:
        self.path = path or cache_dir() / "features-1" / "views.sqlite"
        self.cap = _cap_bytes() if cap is None else cap

    def read(self, keys: Sequence[str]) -> dict[str, bytes]:
        """The features of those keys that are here."""

        def work(database: sqlite3.Connection) -> dict[str, bytes]:
            now, query = int(time.time()), "SELECT key, used, features FROM views WHERE key = ?"
            database.execute("BEGIN")
            rows = [row for key in keys for row in database.execute(query, (key,))]
            database.commit()  # a reader that turned into a writer would not wait for the lock
            if stale := [(now, key) for key, used, _ in rows if now - used > _FRESH_SECONDS]:
                database.executemany("UPDATE views SET used = ? WHERE key = ?", stale)
            return {key: features for key, _, features in rows}

        return self._transact(work)

    def write(self, features: Mapping[str, bytes]) -> None:
        def work(database: sqlite3.Connection) -> None:
            rows = [(key, int(time.time()), value) for key, value in features.items()]
            database.executemany("INSERT OR REPLACE INTO views VALUES (?, ?, ?)", rows)
            used = (
                "SELECT (page_count - freelist_count) * page_size "
                "FROM pragma_page_count, pragma_freelist_count, pragma_page_size"
            )
            oldest = "DELETE FROM views WHERE rowid IN (SELECT rowid FROM views ORDER BY used LIMIT 8)"
            while database.execute(used).fetchone()[0] > self.cap and database.execute(oldest).rowcount:
                pass

        self._transact(work)

    def _transact(self, work: Callable[[sqlite3.Connection], T], may_rebuild: bool = True) -> T:
        """Connects anew each time, so that threads need not share and the folder may be deleted any time."""
        try:
            self.path.parent.mkdir(parents=True, exist_ok=True)
            with closing(sqlite3.connect(self.path, _LOCK_WAIT_SECONDS)) as database, database:
                # Gives freed pages back to the disk. Setting it writes, so only a new file is told.
                if not self.path.stat().st_size:
                    database.execute("PRAGMA auto_vacuum = FULL")
                database.executescript(_SCHEMA)
                return work(database)
        except (OSError, sqlite3.DatabaseError) as error:
            if may_rebuild and getattr(error, "sqlite_errorcode", None) in _DAMAGED:
                self.path.unlink(missing_ok=True)
                return self._transact(work, may_rebuild=False)
            raise InputError(
                f"{self.path}: cannot be written ({error}). Free some space, or set VLNVIZ_CACHE to another "
                "folder. The views encoded so far are kept."
            ) from error

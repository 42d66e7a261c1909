"""Encoded views on disk. SQLite's transactions keep them whole under two processes, a kill or a full disk."""

import os
import sqlite3
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import closing, suppress
from pathlib import Path
from typing import TypeVar

from vlnviz.storage.cache import cache_dir, sealed, unsealed, warn_unwritten
from vlnviz.storage.errors import InputError

T = TypeVar("T")

DEFAULT_CAP_GB = 4.0

_SCHEMA = """
CREATE TABLE IF NOT EXISTS views (key TEXT PRIMARY KEY, used INTEGER, features BLOB);
CREATE INDEX IF NOT EXISTS by_use ON views (used);
"""
_NOT_DAMAGE = ("SQLITE_BUSY", "SQLITE_LOCKED", "SQLITE_FULL", "SQLITE_IOERR", "SQLITE_CANTOPEN")
"""Damage gives nearly any other error, such as an unknown column or a read-only database."""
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
        self.path = path or cache_dir() / "features-2" / "views.sqlite"
        self.cap = _cap_bytes() if cap is None else cap

    def read(self, keys: Sequence[str]) -> dict[str, bytes]:
        """The features of those keys that are here and whole."""

        def work(database: sqlite3.Connection) -> dict[str, bytes]:
            now = int(time.time())
            query = "SELECT used < ?, CAST(features AS BLOB) FROM views WHERE key = ? AND features NOT NULL"
            database.execute("BEGIN")
            since = now - _FRESH_SECONDS
            rows = {key: row for key in keys for row in database.execute(query, (since, key))}
            database.commit()  # a reader that turned into a writer would not wait for the lock
            if stale := [(now, key) for key, (is_stale, _) in rows.items() if is_stale]:
                database.executemany("UPDATE views SET used = ? WHERE key = ?", stale)
            return {key: whole for key, (_, stored) in rows.items() if (whole := unsealed(key, stored))}

        return self._transact(work) or {}

    def write(self, features: Mapping[str, bytes]) -> None:
        def work(database: sqlite3.Connection) -> None:
            rows = [(key, int(time.time()), sealed(key, value)) for key, value in features.items()]
            database.executemany("INSERT OR REPLACE INTO views VALUES (?, ?, ?)", rows)
            used = (
                "SELECT (page_count - freelist_count) * page_size "
                "FROM pragma_page_count, pragma_freelist_count, pragma_page_size"
            )
            oldest = "DELETE FROM views WHERE rowid IN (SELECT rowid FROM views ORDER BY used LIMIT 8)"
            while database.execute(used).fetchone()[0] > self.cap and database.execute(oldest).rowcount:
                pass

        self._transact(work)

    def _transact(self, work: Callable[[sqlite3.Connection], T], may_rebuild: bool = True) -> T | None:
        """Connects anew each time, so that threads need not share and the folder may be deleted any time."""
        try:
            self.path.parent.mkdir(parents=True, exist_ok=True)
            with closing(sqlite3.connect(self.path, _LOCK_WAIT_SECONDS)) as database, database:
                # Gives freed pages back to the disk. Setting it writes, so only a new file is told.
                if not self.path.stat().st_size:
                    database.execute("PRAGMA auto_vacuum = FULL")
                database.executescript(_SCHEMA)
                return work(database)
        except (OSError, sqlite3.Error, UnicodeDecodeError, MemoryError) as error:
            if may_rebuild and not getattr(error, "sqlite_errorname", "").startswith(_NOT_DAMAGE):
                with suppress(OSError):
                    self.path.unlink()
                return self._transact(work, may_rebuild=False)
            warn_unwritten(self.path.parent)
            return None


class RenewedCache(FeatureCache):
    """Gives back only what it was given itself, which takes the place of any earlier features."""

    def __init__(self) -> None:
        super().__init__()
        self._written: set[str] = set()

    def read(self, keys: Sequence[str]) -> dict[str, bytes]:
        return super().read([key for key in keys if key in self._written])

    def write(self, features: Mapping[str, bytes]) -> None:
        super().write(features)
        self._written.update(features)

"""Posted reviews, deletions and changes to items: one SQLite file that no fit moves or replaces.

It holds the latest change to each subject, for good, since any later export may lack a posted
review or bring a deleted one back.
"""

import hashlib
import json
import os
import sqlite3
import threading
import time
import weakref
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any, Literal, NamedTuple, Self

from whyrec.errors import StoreError
from whyrec.store.folder import FORMAT, inside, sync

FILE = "journal.sqlite"
EVERY_ITEM = ""
_WAIT_SECONDS = 60
_SCHEMA = f"""
CREATE TABLE changes (
    kind TEXT, owner INTEGER, item TEXT, body TEXT, stamp INTEGER, UNIQUE (owner, kind, item)
);
CREATE INDEX by_stamp ON changes (stamp);
PRAGMA user_version = {FORMAT};
PRAGMA journal_mode = WAL;
"""
_UPSERT = """
INSERT INTO changes VALUES (?, ?, ?, ?, ?) ON CONFLICT (owner, kind, item)
DO UPDATE SET body = excluded.body, stamp = excluded.stamp WHERE excluded.stamp > stamp
"""
_DROP_DELETED = f"""
DELETE FROM changes WHERE owner = ? AND kind = 'review' AND EXISTS (
    SELECT 1 FROM changes AS later WHERE later.owner = changes.owner AND later.kind = 'deletion'
    AND later.item IN (changes.item, '{EVERY_ITEM}') AND later.stamp > changes.stamp
)
"""


class Change(NamedTuple):
    kind: Literal["review", "deletion", "item", "availability", "exported"]
    """An `exported` row holds what the items file said of the fields that an `item` row changes."""
    owner: int
    """`owner_key` of the review's author, or 0 for a change to an item."""
    item: str
    body: Any = None
    stamp: int = 0
    """Microseconds since 1970, made to rise with every change. The journal sets it."""


def owner_key(user: str) -> int:
    """What a deletion remembers of a user, so that their id can leave the folder."""
    digest = hashlib.blake2b(user.encode(errors="surrogatepass"), digest_size=8).digest()
    return int.from_bytes(digest, signed=True)


class Journal:
    """Safe across threads and processes. With no folder, it lives in memory."""

    def __init__(self, folder: Path | None = None) -> None:
        self.folder = folder and folder.absolute()
        self.path = "" if folder is None else os.fspath(inside(folder, folder / FILE).resolve())
        self._reader: sqlite3.Connection | None = None
        self._lock = threading.RLock()

    def since(self, stamp: int = 0) -> list[Change]:
        """The changes after `stamp`, the oldest first."""
        return self._select("stamp > ?", stamp)

    def of_items(self, kind: Literal["availability", "exported"]) -> list[Change]:
        return self._select("owner = 0 AND kind = ?", kind)

    def record(self, changes: Iterable[Change]) -> None:
        """All are on disk when this returns, or none. An item's fields add to earlier ones."""
        with self._transaction() as database:
            [last] = database.execute("SELECT coalesce(max(stamp), 0) FROM changes").fetchone()
            for stamp, change in enumerate(changes, max(last + 1, time.time_ns() // 1000)):
                body = change.body
                if change.kind in ("item", "exported"):
                    query = "SELECT body FROM changes WHERE kind = ? AND owner = ? AND item = ?"
                    for [earlier] in database.execute(query, change[:3]).fetchall():
                        body = json.loads(earlier) | body
                _put(database, change._replace(body=body, stamp=stamp))

    def take_from(self, other: Self) -> None:
        """Add another journal's changes. Of two changes to one subject, the later wins."""
        if changes := other.since():
            with self._transaction() as database:
                for change in changes:
                    _put(database, change)

    def scrub(self) -> None:
        """Rewrite the file and empty its log, so that no deleted byte stays in either."""
        if os.access(self.path, os.F_OK):
            with self._named_errors(), closing(self._connect()) as database:
                database.execute("VACUUM")
                # SQLite does not wait for another connection's checkpoint, so this does.
                deadline = time.monotonic() + _WAIT_SECONDS
                while database.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0]:
                    if time.monotonic() > deadline:
                        raise sqlite3.OperationalError("another program is holding it open")
                    time.sleep(0.01)

    def _select(self, condition: str, value: int | str) -> list[Change]:
        if self._reader is None and not os.access(self.path, os.F_OK):
            return []
        with self._lock, self._named_errors():
            query = f"SELECT * FROM changes WHERE {condition} ORDER BY stamp"
            return [
                Change(kind, owner, item, json.loads(body), stamp)
                for kind, owner, item, body, stamp in self._kept().execute(query, (value,))
            ]

    def _kept(self) -> sqlite3.Connection:
        if self._reader is None:
            self._reader = self._connect()
            weakref.finalize(self, self._reader.close)
        return self._reader

    @contextmanager
    def _transaction(self) -> Iterator[sqlite3.Connection]:
        with self._named_errors():
            if self.folder is None:
                with self._lock, self._kept() as database:
                    database.execute("BEGIN")
                    yield database
                return
            if not os.access(self.path, os.F_OK):
                _create(Path(self.path))
            # A connection of its own, so that readers never wait for the disk.
            with closing(self._connect()) as database, database:
                database.execute("BEGIN IMMEDIATE")
                yield database

    def _connect(self) -> sqlite3.Connection:
        if self.folder is None:
            database = sqlite3.connect(":memory:", isolation_level=None, check_same_thread=False)
            database.executescript(_SCHEMA)
            return database
        path = Path(self.path)
        # On a read-only disk there is no log, and no way to make one.
        frozen = not os.access(path.parent, os.W_OK) and not os.access(f"{path}-wal", os.F_OK)
        database = sqlite3.connect(
            path.as_uri() + ("?immutable=1" if frozen else "?mode=rw"),
            uri=True,
            timeout=_WAIT_SECONDS,
            isolation_level=None,
            check_same_thread=False,
        )
        try:
            database.execute("PRAGMA trusted_schema = OFF")
            database.execute("PRAGMA synchronous = FULL")
            [found] = database.execute("PRAGMA user_version").fetchone()
            if not 0 < found <= FORMAT:
                raise ValueError("a newer whyrec wrote it" if found else "it is damaged")
        except BaseException:
            database.close()
            raise
        return database

    @contextmanager
    def _named_errors(self) -> Iterator[None]:
        try:
            yield
        except (sqlite3.Error, OSError, ValueError) as error:
            raise StoreError(f"Cannot use {FILE} in {self.folder}: {error}.") from error


def _put(database: sqlite3.Connection, change: Change) -> None:
    body = json.dumps(change.body, ensure_ascii=False, separators=(",", ":"))
    database.execute(_UPSERT, change._replace(body=body))
    if change.item == EVERY_ITEM:
        database.execute(_DROP_DELETED, (change.owner,))
    else:
        database.execute(_DROP_DELETED + "AND item = ?", (change.owner, change.item))


def _create(path: Path) -> None:
    """The file appears whole, so that one with no table is known to be damaged."""
    from filelock import FileLock

    if not path.parent.is_dir():  # the lock would make a new folder, which no one would look in
        raise ValueError("the folder has been moved or removed")
    draft = path.with_name(".journal.draft")
    with FileLock(path.with_name(".journal.lock")):
        if not path.exists():
            for leftover in path.parent.glob(f"{draft.name}*"):
                leftover.unlink()
            with closing(sqlite3.connect(draft)) as database:
                database.executescript(_SCHEMA)
            draft.replace(path)
            sync(path.parent)

"""Everything that was written to a live model: one SQLite file that no fit moves or replaces.

Changes are kept for good, since any later export may lack a posted review or bring a deleted one
back.
"""

import json
import os
import sqlite3
import threading
import time
import weakref
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from itertools import chain
from pathlib import Path
from typing import Any, Self, get_args

from whyrec.errors import StoreError
from whyrec.store.changes import DELETION_KINDS, REVIEW_KINDS, SCHEMA, Change, Kind, put
from whyrec.store.folder import FORMAT, inside, sync
from whyrec.store.journal_upgrade import upgrade

FILE = "journal.sqlite"
_WAIT_SECONDS = 60
_CREATE = ";".join([*SCHEMA, f"PRAGMA user_version = {FORMAT}", "PRAGMA journal_mode = WAL"])
_LAST_STAMP = "SELECT coalesce(max(stamp), 0) FROM changes"
_ANY_OF = "IN (SELECT value FROM json_each(?))"


class Journal:
    """Safe across threads and processes. With no folder, it lives in memory."""

    def __init__(self, folder: Path | None = None) -> None:
        self.folder = folder and folder.absolute()
        self.path = "" if folder is None else os.fspath(inside(folder, folder / FILE).resolve())
        self._reader: sqlite3.Connection | None = None
        self._close_reader: Callable[[], object] = lambda: None
        self._files_when_opened: object = None
        self._lock = threading.RLock()

    def last_stamp(self, owner: int | None = None) -> int:
        """The stamp of the latest change, or of one customer's. 0 if there is none."""
        if owner is None:
            rows = self.query(_LAST_STAMP)
        else:
            rows = self.query(f"{_LAST_STAMP} WHERE owner = ?", [owner])
        return int(rows[0][0]) if rows else 0

    def since(self, stamp: int = 0, kinds: Collection[Kind] | None = None) -> list[Change]:
        """The changes after `stamp`. Like every list of changes, it has the oldest first."""
        # This may be a long read, so it has a connection of its own and holds up no request.
        journal = self if self.folder is None else Journal(self.folder)
        if kinds is None:
            return journal._changes("by_stamp", "stamp > ?", stamp)
        return journal._changes("by_kind", f"kind {_ANY_OF} AND stamp > ?", _listed(kinds), stamp)

    def of_owners(
        self, owners: Collection[int], stamp: int = 0, kinds: Collection[Kind] = get_args(Kind)
    ) -> list[Change]:
        condition = f"owner {_ANY_OF} AND kind {_ANY_OF} AND stamp > ?"
        return self._changes("by_owner", condition, _listed(owners), _listed(kinds), stamp)

    def of_items(
        self, items: Collection[str], stamp: int = 0, kinds: Collection[Kind] = REVIEW_KINDS
    ) -> list[Change]:
        # One at a time, since SQLite would cut an id short at a NUL if it came in a JSON list.
        condition = f"kind != 'event' AND item = ? AND kind {_ANY_OF} AND stamp > ?"
        found = (self._changes("by_item", condition, item, _listed(kinds), stamp) for item in items)
        return sorted(chain.from_iterable(found), key=lambda change: change.stamp)

    def of_review(self, review_id: str) -> list[Change]:
        """The posts of the review with this id."""
        condition = "kind = 'review' AND json_extract(body, '$.review_id') = ?"
        return self._changes("by_kind", condition, review_id)

    def counts(self) -> dict[Kind, int]:
        return dict(self.query("SELECT kind, count(*) FROM changes GROUP BY kind"))

    def record(self, changes: Iterable[Change]) -> None:
        """All are on disk when this returns, or none."""
        with self.transaction() as database:
            [last] = database.execute(_LAST_STAMP).fetchone()
            for stamp, change in enumerate(changes, max(last + 1, time.time_ns() // 1000)):
                put(database, change._replace(stamp=stamp))

    def discard(self, changes: Sequence[Change]) -> None:
        """Remove these changes, unless they have been made again since."""
        subject = "kind = ? AND owner = ? AND item = ? AND key = ? AND stamp = ?"
        if changes:
            with self.transaction() as database:
                rows = [(*change[:4], change.stamp) for change in changes]
                database.executemany(f"DELETE FROM changes WHERE {subject}", rows)

    def take_from(self, other: Self) -> None:
        """Add another journal's changes, with their own stamps."""
        if changes := other.since():
            # This journal's deletions are made again last, to remove any older post that came in.
            deletions = self.since(kinds=DELETION_KINDS)
            with self.transaction() as database:
                for change in changes + deletions:
                    put(database, change)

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

    def query(self, statement: str, parameters: Sequence[Any] = ()) -> list[Any]:
        """The rows that a statement selects. There are none before the first write."""
        if self._reader is None and not os.access(self.path, os.F_OK):
            return []
        with self._lock, self._named_errors():
            return self._reading().execute(statement, parameters).fetchall()

    @contextmanager
    def transaction(self) -> Iterator[sqlite3.Connection]:
        """A customer's erasure also removes their rows from any table with an `owner` column."""
        with self._named_errors():
            if self.folder is None:
                with self._lock, self._reading() as database:
                    database.execute("BEGIN")
                    yield database
                return
            if not os.access(self.path, os.F_OK):
                _create(Path(self.path))
            # A connection of its own, so that readers never wait for the disk.
            with closing(self._connect()) as database, database:
                database.execute("BEGIN IMMEDIATE")
                yield database

    def _changes(self, index: str, condition: str, *parameters: object) -> list[Change]:
        statement = f"SELECT * FROM changes INDEXED BY {index} WHERE {condition} ORDER BY stamp"
        return [
            Change(kind, owner, item, key, json.loads(body), stamp)
            for kind, owner, item, key, body, stamp in self.query(statement, parameters)
        ]

    def _reading(self) -> sqlite3.Connection:
        # Without write access, SQLite cannot always learn of other processes' commits. Such a
        # connection is opened again whenever the files change.
        watched = self._files_when_opened
        if self._reader is not None and watched is not None and watched != self._file_states():
            self._close_reader()
            self._reader = None
        if self._reader is None:
            is_read_only = self.folder is not None and not self._is_writable()
            self._files_when_opened = self._file_states() if is_read_only else None
            self._reader = self._connect_read_only() if is_read_only else self._connect()
            self._close_reader = weakref.finalize(self, self._reader.close)
        return self._reader

    def _is_writable(self) -> bool:
        return os.access(self.path, os.W_OK) and os.access(Path(self.path).parent, os.W_OK)

    def _file_states(self) -> list[tuple[int, int, int]]:
        states = []
        for path in (Path(self.path), Path(f"{self.path}-wal")):
            try:
                status = path.stat()
            except FileNotFoundError:
                continue
            states.append((status.st_ino, status.st_size, status.st_mtime_ns))
        return states

    def _connect(self) -> sqlite3.Connection:
        if self.folder is None:
            database = _open("file::memory:")
            database.executescript(_CREATE)
            return database
        return _current(_open(f"{Path(self.path).as_uri()}?mode=rw"))

    def _connect_read_only(self) -> sqlite3.Connection:
        # With no log on disk, SQLite would have to make one, unless the file is called immutable.
        has_log = os.access(f"{self.path}-wal", os.F_OK)
        database = _open(Path(self.path).as_uri() + ("?mode=ro" if has_log else "?immutable=1"))
        if _format_of(database) == 1:
            with closing(database) as stored:
                stored.backup(database := _open("file::memory:"))
        return _current(database)

    @contextmanager
    def _named_errors(self) -> Iterator[None]:
        try:
            yield
        except (sqlite3.Error, OSError, ValueError) as error:
            raise StoreError(f"Cannot use {FILE} in {self.folder}: {error}.") from error


def _listed(values: Collection[object]) -> str:
    return json.dumps(list(values))


def _open(uri: str) -> sqlite3.Connection:
    return sqlite3.connect(
        uri, uri=True, timeout=_WAIT_SECONDS, isolation_level=None, check_same_thread=False
    )


def _format_of(database: sqlite3.Connection) -> int:
    return int(database.execute("PRAGMA user_version").fetchone()[0])


def _current(database: sqlite3.Connection) -> sqlite3.Connection:
    """The connection, made durable, and with its journal in today's format."""
    try:
        database.execute("PRAGMA trusted_schema = OFF")
        database.execute("PRAGMA synchronous = FULL")
        # A plain fsync on macOS leaves the data in the drive's own cache.
        database.execute("PRAGMA fullfsync = ON")
        if not 0 < (found := _format_of(database)) <= FORMAT:
            raise ValueError("a newer whyrec wrote it" if found else "it is damaged")
        if found == 1:
            with database:
                database.execute("BEGIN IMMEDIATE")
                if _format_of(database) == 1:  # Another process may have got there first.
                    upgrade(database)
    except BaseException:
        database.close()
        raise
    return database


def _create(path: Path) -> None:
    """The file appears whole, so that one with no table is known to be damaged."""
    from filelock import FileLock

    # If the folder was moved, taking the lock would create an empty one at the old path.
    if not path.parent.is_dir():
        raise ValueError("the folder has been moved or removed")
    draft = path.with_name(".journal.draft")
    with FileLock(path.with_name(".journal.lock")):
        if not path.exists():
            for leftover in path.parent.glob(f"{draft.name}*"):
                leftover.unlink()
            with closing(sqlite3.connect(draft)) as database:
                database.executescript(_CREATE)
            draft.replace(path)
            sync(path.parent)

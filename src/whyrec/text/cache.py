"""Results of reading reviews, kept on disk by content so that nothing is read twice."""

import hashlib
import json
import sqlite3
from collections.abc import Iterable, Iterator, Mapping
from contextlib import closing, contextmanager

from whyrec.errors import StoreError
from whyrec.folders import cache_folder


def content_hash(text: str) -> str:
    """The key under which the results for this text are kept."""
    return hashlib.sha256(text.encode()).hexdigest()[:32]


class Cache:
    """One reader's results. `reader` names the model and whatever else the results depend on."""

    def __init__(self, reader: str) -> None:
        self.reader = reader

    def get(self, keys: Iterable[str]) -> dict[str, bytes]:
        with _database() as database:
            query = (
                "SELECT key, result FROM results "
                "WHERE reader = ? AND key IN (SELECT value FROM json_each(?))"
            )
            return dict(database.execute(query, (self.reader, json.dumps(list(keys)))))

    def put(self, results: Mapping[str, bytes]) -> None:
        with _database() as database:
            rows = ((key, self.reader, result) for key, result in results.items())
            database.executemany("INSERT OR REPLACE INTO results VALUES (?, ?, ?)", rows)


def forget(keys: Iterable[str]) -> None:
    """Erase what every reader found in these reviews."""
    with _database() as database:
        database.executemany("DELETE FROM results WHERE key = ?", ((key,) for key in keys))


@contextmanager
def _database() -> Iterator[sqlite3.Connection]:
    folder = cache_folder()
    # With nowhere to write, nothing is kept.
    path = folder / "reviews.sqlite" if folder else ":memory:"
    try:
        if folder:
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        with closing(sqlite3.connect(path, timeout=120)) as database, database:
            database.execute("PRAGMA secure_delete = ON")
            database.execute(
                "CREATE TABLE IF NOT EXISTS results "
                "(key TEXT, reader TEXT, result BLOB, PRIMARY KEY (key, reader))"
            )
            yield database
    except (OSError, sqlite3.Error) as error:
        raise StoreError(
            f"Cannot use the cache {path}: {error}. It is safe to delete. WHYREC_CACHE moves it."
        ) from error

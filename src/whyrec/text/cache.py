"""Results of reading reviews, kept on disk by content so that nothing is read twice."""

import hashlib
import json
import os
import sqlite3
from collections.abc import Iterable, Iterator, Mapping
from contextlib import closing, contextmanager
from pathlib import Path

from platformdirs import user_cache_path

from whyrec.errors import StoreError


def cache_folder() -> Path:
    return Path(os.environ.get("WHYREC_CACHE") or user_cache_path("whyrec"))


def key_of(plain_review: str) -> str:
    return hashlib.sha256(plain_review.encode()).hexdigest()[:32]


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
    path = cache_folder() / "reviews.sqlite"
    try:
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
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

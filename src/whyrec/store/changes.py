"""The rows of the journal, and how one is written beside the others."""

import json
import sqlite3
from typing import Any, Literal, NamedTuple

Kind = Literal[
    "review",
    "replaced",
    "moderation",
    "deletion",
    "event",
    "cancellation",
    "erasure",
    "item",
    "touched",
    "hidden_quote",
    "blocked_word",
]
REVIEW_KINDS: tuple[Kind, ...] = ("review", "moderation", "deletion")
DELETION_KINDS: tuple[Kind, ...] = ("deletion", "erasure")

SCHEMA = (
    """CREATE TABLE changes (
        kind TEXT, owner INTEGER, item TEXT, key TEXT, body TEXT, stamp INTEGER,
        UNIQUE (owner, kind, item, key)
    )""",
    "CREATE INDEX by_stamp ON changes (stamp)",
    "CREATE INDEX by_kind ON changes (kind, stamp)",
    "CREATE INDEX by_owner ON changes (owner, stamp)",
    "CREATE INDEX by_item ON changes (item, kind) WHERE kind != 'event'",
)
_INSERT = "INSERT INTO changes VALUES (?, ?, ?, ?, ?, ?) ON CONFLICT (owner, kind, item, key) DO "
_KEEP_FIRST = _INSERT + "NOTHING"
_KEEP_LATEST = (
    _INSERT + "UPDATE SET body = excluded.body, stamp = excluded.stamp WHERE excluded.stamp > stamp"
)


class Change(NamedTuple):
    """The journal holds one change for each `kind`, `owner`, `item` and `key`.

    | `kind` | `key` | `body` |
    |---|---|---|
    | `review` | its time | its columns, and what the tagger found in it |
    | `replaced` | the fingerprint of a review that a post replaced, or its id for any version | |
    | `moderation` | | "published", "pending" or "rejected" |
    | `deletion`, `erasure` | | the fingerprints of the reviews that it removed |
    | `event` | its kind, and its order, id or time | its columns |
    | `cancellation` | its order, id or time | the purchase's columns, or null for all of the pair |
    | `item` | a field's name | its `value`, and the one that was `exported` until then |
    | `touched` | | nothing: the stamp says when the item's reviews last changed |
    | `hidden_quote` | a hash of the sentence; `item` is its review's id | whether it is hidden |
    | `blocked_word` | the word | whether it is blocked |
    """

    kind: Kind
    owner: int = 0
    """The customer's `author_key`, or 0."""
    item: str = ""
    key: str = ""
    body: Any = None
    stamp: int = 0
    """Microseconds since 1970, made to rise with every change. The journal sets it."""


def put(database: sqlite3.Connection, change: Change) -> None:
    """Write a change, and remove what it deletes. A retried event changes nothing."""
    kind, owner, item, key, body, stamp = change
    text = json.dumps(body, ensure_ascii=False, separators=(",", ":"))
    statement = _KEEP_FIRST if kind in ("event", "cancellation") else _KEEP_LATEST
    database.execute(statement, (kind, owner, item, key, text, stamp))
    if kind in REVIEW_KINDS:
        put(database, Change("touched", item=item, stamp=stamp))
    if kind == "deletion":
        database.execute(
            "DELETE FROM changes WHERE owner = ? AND kind = 'review' AND item = ? AND stamp < ?",
            (owner, item, stamp),
        )
    elif kind == "erasure":
        _erase(database, owner, stamp)


def _erase(database: sqlite3.Connection, owner: int, stamp: int) -> None:
    """Remove a customer's rows from every table that has an `owner` column."""
    reviewed = "SELECT DISTINCT item FROM changes WHERE owner = ? AND kind = 'review'"
    for [item] in database.execute(reviewed, (owner,)).fetchall():
        put(database, Change("touched", item=item, stamp=stamp))
    database.execute("DELETE FROM changes WHERE owner = ? AND stamp < ?", (owner, stamp))
    others = """SELECT tables.name FROM sqlite_master AS tables, pragma_table_info(tables.name) AS c
        WHERE tables.type = 'table' AND tables.name != 'changes' AND c.name = 'owner'"""
    for [table] in database.execute(others).fetchall():
        quoted = table.replace('"', '""')
        database.execute(f'DELETE FROM "{quoted}" WHERE owner = ?', (owner,))

"""A journal of format 1, rewritten as format 2."""

import json
import sqlite3
from collections.abc import Iterator
from typing import Any

from whyrec.data.identity import author_key, customer_id, review_id
from whyrec.store.changes import SCHEMA, Change, put

_SPAN_COLUMNS = ["term", "aspect", "sentiment", "start", "end", "confidence", "stretch"]


def upgrade(database: sqlite3.Connection) -> None:
    """Call this inside a transaction, so that a crash leaves the old journal whole."""
    query = "SELECT kind, owner, item, body, stamp FROM changes ORDER BY stamp"
    rows = [(*row[:3], json.loads(row[3]), row[4]) for row in database.execute(query)]
    exported = {item: body for kind, _, item, body, _ in rows if kind == "exported"}
    database.execute("DROP TABLE changes")
    for statement in SCHEMA:
        database.execute(statement)
    for kind, owner, item, body, stamp in rows:
        for change in _converted(kind, owner, item, body, exported.get(item, {})):
            put(database, change._replace(stamp=stamp))
    database.execute("PRAGMA user_version = 2")


def _converted(
    kind: str, owner: int, item: str, body: Any, exported: dict[str, Any]
) -> Iterator[Change]:
    if kind == "review":
        yield from _post(item, body)
    elif kind == "deletion" and not item:
        yield Change("erasure", owner, body=[])
    elif kind == "deletion":
        # Format 1 had one row for a pair, so deleting it removed the order as well as the review.
        yield Change("deletion", owner, item, body=[])
        yield Change("cancellation", owner, item)
    elif kind == "availability":
        yield Change("item", 0, item, "available", {"value": body, "exported": None})
    elif kind == "item":
        for name, value in (body or {"item": item}).items():
            yield Change("item", 0, item, name, {"value": value, "exported": exported.get(name)})


def _post(item: str, body: dict[str, Any]) -> Iterator[Change]:
    user, time = customer_id(body["user"]), body["time"]
    owner = author_key(user)
    if any(body[name] is not None for name in ("rating", "title", "text")):
        body = body | {"user": user, "review_id": review_id(owner, item), "columns": _SPAN_COLUMNS}
        yield Change("review", owner, item, str(time), body)
        # Format 1 did not note which version a post replaced, so it is taken to replace any.
        yield Change("replaced", owner, item, body["review_id"])
    else:
        purchase = {"user": user, "event": "purchase", "time": time}
        yield Change("event", owner, item, f"purchase time {time}", purchase)
        yield Change("touched", item=item)

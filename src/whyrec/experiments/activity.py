"""Served lists, impressions and clicks, in two tables of the model folder's journal.

A customer is known here only by their `owner` key. The journal erases a customer from every table
that has such a column.
"""

import json
import secrets
import time
from collections.abc import Collection, Sequence
from typing import Literal, NamedTuple

import polars as pl

from whyrec.data.identity import author_key, customer_id
from whyrec.experiments.arms import Arm
from whyrec.store.journal import Journal

Slot = Literal["home", "again", "need", "similar", "cart", "rerank"]
VISITOR = 0
IMPRESSION = ""
DAY_SECONDS = 86_400
# Another worker may store a click before its list is stored, but not this long before.
_UNMATCHED_SECONDS = 3_600
_TABLES = (
    """CREATE TABLE IF NOT EXISTS served_lists (
        id INTEGER PRIMARY KEY, owner INTEGER, time REAL, expires INTEGER,
        experiment TEXT, arm TEXT, slot TEXT, items TEXT
    )""",
    """CREATE TABLE IF NOT EXISTS list_actions (
        list_id INTEGER, owner INTEGER, item TEXT, time REAL, PRIMARY KEY (list_id, owner, item)
    ) WITHOUT ROWID""",
    "CREATE INDEX IF NOT EXISTS served_lists_by_owner ON served_lists (owner)",
    "CREATE INDEX IF NOT EXISTS list_actions_by_owner ON list_actions (owner)",
)
# An action counts only on a list that its own customer was served, and on an item of that list.
_ACTIONS_OF_LIST = """
list_actions AS action WHERE action.list_id = list.id AND action.owner = list.owner
"""
_CLICKS_OF_LIST = f"{_ACTIONS_OF_LIST} AND action.item IN (SELECT value FROM json_each(list.items))"


class ServedList(NamedTuple):
    id: int
    owner: int
    time: float
    """Seconds since 1970."""
    expires: int
    experiment: str
    arm: Arm
    slot: Slot
    items: Sequence[str]


class Action(NamedTuple):
    list_id: int
    owner: int
    item: str
    """The product that was clicked, or `IMPRESSION`."""
    time: float


def owner_of(user: str | None) -> int:
    return VISITOR if user is None else author_key(customer_id(user))


def new_list_id() -> int:
    """Ids rise with time, so that new rows go at the end of their table."""
    return time.time_ns() // 10**9 << 30 | secrets.randbits(30)


class ServingLog:
    def __init__(self, journal: Journal) -> None:
        self._journal = journal

    def store(self, lists: Sequence[ServedList], actions: Sequence[Action]) -> None:
        rows = [(*each[:-1], json.dumps(each.items, separators=(",", ":"))) for each in lists]
        with self._journal.transaction() as database:
            for statement in _TABLES:
                database.execute(statement)
            database.executemany(
                "INSERT OR IGNORE INTO served_lists VALUES (?, ?, ?, ?, ?, ?, ?, ?)", rows
            )
            database.executemany("INSERT OR IGNORE INTO list_actions VALUES (?, ?, ?, ?)", actions)

    def erase(self, owners: Collection[int]) -> None:
        with self._journal.transaction() as database:
            for table in ("served_lists", "list_actions"):
                database.executemany(f"DELETE FROM {table} WHERE owner = ?", zip(owners))

    def expire(self, now: float) -> None:
        """Delete the lists whose time is up, and the actions that belong to no list."""
        if not self._has_tables():
            return
        with self._journal.transaction() as database:
            database.execute("DELETE FROM served_lists WHERE expires <= ?", (now,))
            database.execute(
                """DELETE FROM list_actions WHERE time < ? AND NOT EXISTS (
                    SELECT 1 FROM served_lists AS list
                    WHERE list.id = list_id AND list.owner = list_actions.owner
                )""",
                (now - _UNMATCHED_SECONDS,),
            )

    def periods(self, now: float) -> dict[str, tuple[float, float]]:
        """The times of each experiment's first and last list. The latest experiment is last."""
        if not self._has_tables():
            return {}
        query = """SELECT experiment, min(time), max(time) FROM served_lists WHERE expires > ?
            GROUP BY experiment ORDER BY max(time)"""
        return {name: (first, last) for name, first, last in self._journal.query(query, (now,))}

    def exposures(self, experiment: str, now: float) -> pl.DataFrame:
        """For each customer and slot: when they were first served, and what they did."""
        query = f"""
        SELECT owner, arm, slot, min(time), count(*),
            sum(impression OR clicks > 0), sum(clicks > 0), sum(clicks)
        FROM (
            SELECT owner, arm, slot, time,
                EXISTS (SELECT 1 FROM {_ACTIONS_OF_LIST} AND action.item = ?) AS impression,
                (SELECT count(*) FROM {_CLICKS_OF_LIST}) AS clicks
            FROM served_lists AS list WHERE experiment = ? AND expires > ?
        ) GROUP BY owner, arm, slot"""
        counts = dict.fromkeys(("lists", "impressions", "clicked_lists", "clicks"), int)
        schema = {"owner": int, "arm": str, "slot": str, "first_served": float, **counts}
        rows = self._journal.query(query, (IMPRESSION, experiment, now))
        return pl.DataFrame(rows, schema, orient="row")

    def clicks(self, experiment: str, now: float) -> pl.DataFrame:
        """Customers' clicks, one to a row."""
        query = f"""SELECT list.owner, slot, item, action.time
            FROM served_lists AS list, {_CLICKS_OF_LIST}
            AND experiment = ? AND expires > ? AND list.owner != ?"""
        schema = {"owner": int, "slot": str, "item": str, "clicked": float}
        rows = self._journal.query(query, (experiment, now, VISITOR))
        return pl.DataFrame(rows, schema, orient="row")

    def _has_tables(self) -> bool:
        query = "SELECT 1 FROM sqlite_master WHERE name = ?"
        return bool(self._journal.query(query, ("served_lists",)))

"""Served lists, clicks and views wait in memory, so that no reader waits for the disk."""

import threading
import time
from collections import deque
from collections.abc import Sequence
from datetime import UTC, datetime
from typing import Any, TypeVar

from whyrec.experiments.activity import (
    DAY_SECONDS,
    IMPRESSION,
    Action,
    ServedList,
    ServingLog,
    Slot,
    new_list_id,
    owner_of,
)
from whyrec.experiments.arms import Arm
from whyrec.recommender.core import Recommender

# If the journal stays locked for so long that this many wait, the oldest are dropped.
MAX_WAITING = 100_000
_EXPIRE_EVERY_SECONDS = 3_600
_VIEW_PERIOD_SECONDS = 1_800
T = TypeVar("T")


class Recorder:
    def __init__(self, experiment: str, keep_days: int) -> None:
        self._experiment = experiment
        self._keep_seconds = keep_days * DAY_SECONDS
        self._rows: deque[tuple[str | None, ServedList | Action]] = deque(maxlen=MAX_WAITING)
        self._views: deque[dict[str, Any]] = deque(maxlen=MAX_WAITING)
        self._flushing = threading.Lock()
        self._expired = 0.0

    def served(self, user: str | None, arm: Arm, slot: Slot, items: Sequence[str]) -> str:
        """Gives the list's id."""
        list_id, now = new_list_id(), time.time()
        if self._keep_seconds:
            expires = int(now) + self._keep_seconds
            row = ServedList(
                list_id, owner_of(user), now, expires, self._experiment, arm, slot, items
            )
            self._rows.append((user, row))
        return f"{list_id:016x}"

    def acted(self, user: str | None, list_id: str, clicked: str | None = None) -> None:
        """Note an impression of a list, or a click on one of its products."""
        if self._keep_seconds:
            row = Action(int(list_id, 16), owner_of(user), clicked or IMPRESSION, time.time())
            self._rows.append((user, row))

    def viewed(self, user: str, item: str) -> None:
        now = time.time()
        # Events with one id count once, so reloading a page adds nothing to the journal.
        event_id = f"view {owner_of(user)} {now // _VIEW_PERIOD_SECONDS:.0f} {item}"
        when = datetime.fromtimestamp(now, UTC)
        self._views.append(
            {"user": user, "item": item, "event": "view", "time": when, "id": event_id}
        )

    def flush(self, model: Recommender) -> None:
        """Store all that waits. If the folder cannot be written, it is dropped."""
        with self._flushing:
            activity, rows = ServingLog(model.live.journal), _drain(self._rows)
            views = _drain(self._views)
            if rows:
                _store(rows, activity, model)
            if views := [view for view in views if not model.live.is_erased(view["user"])]:
                model.add_events(views)
            if (now := time.time()) > self._expired + _EXPIRE_EVERY_SECONDS:
                self._expired = now
                activity.expire(now)


def _store(
    rows: list[tuple[str | None, ServedList | Action]], activity: ServingLog, model: Recommender
) -> None:
    def erased() -> set[str]:
        return set(filter(model.live.is_erased, {user for user, _ in rows if user is not None}))

    stamp, before = model.catch_up(), erased()
    kept = [row for user, row in rows if user not in before]
    activity.store(
        [row for row in kept if isinstance(row, ServedList)],
        [row for row in kept if isinstance(row, Action)],
    )
    # An erasure that came between the check and the write found none of these rows to delete.
    if model.catch_up() != stamp and (late := erased() - before):
        activity.erase([owner_of(user) for user in late])


def _drain(queue: deque[T]) -> list[T]:
    return [queue.popleft() for _ in range(len(queue))]

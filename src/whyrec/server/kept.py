"""Unfiltered lists as JSON, each kept until its user or one of its items changes."""

import threading
import time
from collections import OrderedDict
from typing import NamedTuple

import numpy as np
from pydantic import TypeAdapter

from whyrec.explain.results import Recommendations
from whyrec.recommender.core import Recommender
from whyrec.server.schemas import DEFAULT_K

REMEMBERED_BYTES = 256 * 2**20
_ENTRY_BYTES = 2_000  # allows for the key and the bookkeeping
to_json = TypeAdapter(Recommendations).serializer.to_json


class _Answer(NamedTuple):
    body: bytes
    stamp: int
    items: tuple[int, ...]


class KeptLists:
    def __init__(self, model: Recommender) -> None:
        self._model = model
        self._kept: OrderedDict[tuple[str | None, int], _Answer] = OrderedDict()
        self._bytes = 0
        self._refreshed = 0
        self._refreshing = threading.Lock()
        self.refresh()

    def prepare(self, seconds: float) -> None:
        """Make lists ahead of their requests. The longest histories take longest, and go first."""
        data, deadline = self._model.data, time.monotonic() + seconds
        for user in data.user_ids.gather(np.argsort(-data.histories.lengths, kind="stable")):
            if time.monotonic() >= deadline or self._bytes > 0.9 * REMEMBERED_BYTES:
                return
            self.refresh()
            self.get(user, DEFAULT_K)

    def refresh(self) -> None:
        """Do the slow work that follows a change, so that no reader has to. Safe in threads."""
        with self._refreshing:
            if (stamp := self._model.catch_up()) != self._refreshed:
                self._model.opinions.refresh()
                self._refreshed = stamp

    def get(self, user: str | None, k: int, posting: bool = False) -> bytes | None:
        """For the event loop alone. None where the list has to wait for a `refresh`.

        While `posting`, it need not wait to quote reviews whose post has not been answered yet.
        """
        model, stamp = self._model, self._model.catch_up()
        answer = self._kept.get((user, k))
        if answer is None or model.changed_since(answer.stamp, user, answer.items):
            refreshed = self._refreshed
            if stamp != refreshed and (not posting or model.overlay.last_deletion > refreshed):
                return None
            with model.opinions.as_last_gathered():
                found = model.recommend(user, k)
            items = tuple(model.catalogue.places[each.item] for each in found)
            self._bytes -= _size(answer) if answer else 0
            answer = self._kept[user, k] = _Answer(to_json(found), refreshed, items)
            self._bytes += _size(answer)
        self._kept.move_to_end((user, k))
        while self._bytes > REMEMBERED_BYTES:
            self._bytes -= _size(self._kept.popitem(last=False)[1])
        return answer.body


def _size(answer: _Answer) -> int:
    return len(answer.body) + _ENTRY_BYTES

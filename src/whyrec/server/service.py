"""The model that a server answers from, which follows its folder."""

import gc
import logging
import threading
import time
from collections import OrderedDict
from pathlib import Path
from typing import NamedTuple

import numpy as np
import polars as pl
from pydantic import TypeAdapter

from whyrec.data.corpus import REVIEW_SCHEMA
from whyrec.errors import StoreError
from whyrec.explain.results import Recommendations
from whyrec.recommender.core import Recommender
from whyrec.recommender.fitting import load
from whyrec.recommender.posts import tag_posts
from whyrec.server.schemas import DEFAULT_K
from whyrec.store.folder import last_saved

REMEMBERED_BYTES = 256 * 2**20
_ENTRY_BYTES = 2_000  # allows for the key and the bookkeeping
_to_json = TypeAdapter(Recommendations).serializer.to_json
log = logging.getLogger("uvicorn.error")


class _Answer(NamedTuple):
    body: bytes
    stamp: int
    items: tuple[int, ...]


class Lists:
    """Unfiltered lists as JSON, each kept until its user or one of its items changes."""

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
            answer = self._kept[user, k] = _Answer(_to_json(found), refreshed, items)
            self._bytes += _size(answer)
        self._kept.move_to_end((user, k))
        while self._bytes > REMEMBERED_BYTES:
            self._bytes -= _size(self._kept.popitem(last=False)[1])
        return answer.body


def _size(answer: _Answer) -> int:
    return len(answer.body) + _ENTRY_BYTES


class Service:
    def __init__(self, folder: Path) -> None:
        self._folder = folder.absolute()
        self._saved = last_saved(self._folder)
        self.model = self._ready()
        self._complaint = ""
        self.lists = Lists(self.model)
        self.posts_in_flight = 0

    def follow(self) -> None:
        """Switch to a newly saved model. The old one answers until the new one is ready."""
        try:
            if (saved := last_saved(self._folder)) not in (None, self._saved):
                self._saved = saved
                self.model = self._ready()
                self.lists = Lists(self.model)
                gc.collect()
            self.lists.refresh()
        except StoreError as error:
            if str(error) != self._complaint:
                self._complaint = str(error)
                log.error("%s Still serving version %s.", error, self.model.snapshot.version)

    def _ready(self) -> Recommender:
        model = load(self._folder)
        model.warm()
        # Loading the tagger would otherwise hold up readers at the first posted review.
        sample = {"user": "a", "item": "b", "text": "The sound is good."}
        tag_posts(pl.DataFrame([sample], REVIEW_SCHEMA), model.opinions.aspects)
        return model

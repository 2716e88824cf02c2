"""The model that a server answers from, which follows its folder."""

import gc
import logging
from collections import OrderedDict
from pathlib import Path

import polars as pl
from pydantic import TypeAdapter

from whyrec.data.corpus import REVIEW_SCHEMA
from whyrec.errors import StoreError
from whyrec.explain.results import Recommendations
from whyrec.recommender.core import Recommender
from whyrec.recommender.fitting import load
from whyrec.recommender.posts import tag_posts
from whyrec.store.folder import last_saved

REMEMBERED_BYTES = 128 * 2**20
_ENTRY_BYTES = 2_000  # allows for the key and the bookkeeping
_to_json = TypeAdapter(Recommendations).serializer.to_json
log = logging.getLogger("uvicorn.error")


class Service:
    def __init__(self, folder: Path) -> None:
        self._folder = folder.absolute()
        self._saved = last_saved(self._folder)
        self.model = self._ready()
        self._refreshed = 0
        self._complaint = ""
        self._lists: OrderedDict[tuple[str | None, int], bytes] = OrderedDict()
        self._lists_state = (self.model, 0)
        self._lists_bytes = 0

    def plain_list(self, user: str | None, k: int) -> bytes:
        """A list with no filters, as JSON. It is kept until anything changes. For one thread."""
        model = self.model
        if (state := (model, model.catch_up())) != self._lists_state:
            self._lists.clear()
            self._lists_state, self._lists_bytes = state, 0
        if (body := self._lists.get((user, k))) is not None:
            self._lists.move_to_end((user, k))
            return body
        body = self._lists[user, k] = _to_json(model.recommend(user, k))
        self._lists_bytes += len(body) + _ENTRY_BYTES
        while self._lists_bytes > REMEMBERED_BYTES:
            self._lists_bytes -= len(self._lists.popitem(last=False)[1]) + _ENTRY_BYTES
        return body

    def refresh(self) -> None:
        """Do the work that follows a change now, so that no reader has to."""
        if (stamp := self.model.catch_up()) != self._refreshed:
            self._refreshed = stamp
            self.model.opinions.refresh()

    def follow(self) -> None:
        """Switch to a newly saved model. The old one answers until the new one is ready."""
        try:
            if (saved := last_saved(self._folder)) not in (None, self._saved):
                self._saved = saved
                self.model = self._ready()
                gc.collect()
            self.refresh()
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

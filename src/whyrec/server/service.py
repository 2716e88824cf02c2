"""The model that a server answers from, which follows its folder."""

import gc
import logging
from pathlib import Path

import polars as pl

from whyrec.data.corpus import REVIEW_SCHEMA
from whyrec.errors import StoreError
from whyrec.recommender.core import Recommender
from whyrec.recommender.fitting import load
from whyrec.recommender.posts import tag_posts
from whyrec.server.kept import KeptLists
from whyrec.store.folder import last_saved

log = logging.getLogger("uvicorn.error")


class Service:
    def __init__(self, folder: Path) -> None:
        self._folder = folder.absolute()
        self._saved = last_saved(self._folder)
        self.model = self._ready()
        self._complaint = ""
        self.lists = KeptLists(self.model)
        self.posts_in_flight = 0

    def follow(self) -> None:
        """Switch to a newly saved model. The old one answers until the new one is ready."""
        try:
            if (saved := last_saved(self._folder)) not in (None, self._saved):
                self._saved = saved
                self.model = self._ready()
                self.lists = KeptLists(self.model)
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

"""The model that a server answers from, which follows its folder."""

import gc
import logging
from pathlib import Path

import whyrec
from whyrec.errors import StoreError
from whyrec.store.folder import last_saved

log = logging.getLogger("uvicorn.error")


class Service:
    def __init__(self, folder: Path) -> None:
        self._folder = folder.absolute()
        self._saved = last_saved(self._folder)
        self._complaint = ""
        self.model = self._load()

    @property
    def version(self) -> int:
        return self.model.snapshot.version or 0

    def follow(self) -> None:
        """Switch to a newly saved model. The old one answers until the new one is ready."""
        try:
            if (saved := last_saved(self._folder)) not in (None, self._saved):
                self._saved = saved
                self.model = self._load()
                gc.collect()
            self.model.catch_up()
        except StoreError as error:
            if str(error) != self._complaint:
                self._complaint = str(error)
                log.error("%s Still serving version %s.", error, self.version)

    def _load(self) -> whyrec.Recommender:
        model = whyrec.load(self._folder)
        model.warm()
        return model

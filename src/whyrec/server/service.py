"""What a server answers from: its models, which follow their folders, and the record of lists."""

import gc
import logging
import math
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from anyio import to_thread

from whyrec.errors import StoreError
from whyrec.experiments.activity import owner_of
from whyrec.experiments.arms import NO_EXPERIMENT, Arm, Experiment
from whyrec.experiments.calls import ListCall, other_models_list, popular_list
from whyrec.explain.results import Recommendations
from whyrec.recommender.core import Recommender
from whyrec.recommender.fitting import load
from whyrec.server.recording import Recorder
from whyrec.store.folder import last_saved

log = logging.getLogger("uvicorn.error")
# After this many seconds no request uses a replaced model, so the garbage collector can free it.
_LONGEST_REQUEST_SECONDS = 10


def freeze_objects() -> None:
    """Spare the garbage collector a model's objects. Each walk over them stalls every request."""
    gc.collect()
    gc.freeze()


class Served(NamedTuple):
    found: Recommendations
    list_id: str | None
    """None for a preview."""
    arm: Arm


class FollowedModel:
    def __init__(self, folder: Path, read: Callable[[Path], Recommender]) -> None:
        self.folder, self._read = folder.absolute(), read
        self._saved = last_saved(self.folder)
        self._free_at, self._refreshed = math.inf, 0
        self.model = self._load()

    def follow(self, reload: bool = False) -> None:
        """Switch to a new fit or a rollback. The old model answers until the new one is ready."""
        if (saved := last_saved(self.folder)) not in (None, self._saved) or reload:
            self._saved = saved
            self.model = self._load()
            self._free_at = time.monotonic() + _LONGEST_REQUEST_SECONDS
        if (stamp := self.model.catch_up()) != self._refreshed:
            # Otherwise the first reader would do the work that follows another process's post.
            self.model.refresh()
            self._refreshed = stamp
        if time.monotonic() > self._free_at:
            self._free_at = math.inf
            gc.unfreeze()
            freeze_objects()

    def _load(self) -> Recommender:
        model = self._read(self.folder)
        model.warm()
        return model


class Service:
    def __init__(self, folder: Path, experiment: Experiment | None, keep_days: int) -> None:
        self._main = FollowedModel(folder, load)
        self._other = None
        if experiment and experiment.folder:
            # The other arm reads the main folder's journal, so both see posts, erasures and stock.
            self._other = FollowedModel(experiment.folder, lambda path: self.model.with_model(path))
        self._experiment = experiment
        self._copied_until = 0
        self._logged: dict[str, str] = {}
        self.recorder = Recorder(experiment.name if experiment else NO_EXPERIMENT, keep_days)

    @property
    def model(self) -> Recommender:
        return self._main.model

    @property
    def folder(self) -> Path:
        return self._main.folder

    async def serve(self, call: ListCall, preview: bool = False) -> Served:
        """Make a list with the model of its customer's arm, and note that it was served.

        A quick list is made in the event loop. Threads would share one interpreter, so they would
        only add their switches to its time, and finish lists out of turn.
        """
        if call.is_quick:
            return self._serve(call, preview)
        return await to_thread.run_sync(self._serve, call, preview)

    def copy_deletions(self) -> None:
        """Note the erasures and deletions in the other arm's folder, for its next fit."""
        with self._logging("Erasures are not reaching the other arm's folder."):
            if self._other and (stamp := self.model.catch_up()) != self._copied_until:
                self.model.copy_deletions_to(self._other.folder)
                self._copied_until = stamp

    def follow(self) -> None:
        before = self.model
        with self._logging(f"Still serving version {before.version}."):
            self._main.follow()
        if self._other:
            with self._logging(f"The other arm still gets version {self._other.model.version}."):
                # A folder that was made again has a new journal, which both arms must read.
                self._other.follow(reload=self.model is not before)
            self.copy_deletions()

    def flush(self) -> None:
        with self._logging("Served lists, clicks and views are not being recorded."):
            self.recorder.flush(self.model)

    def _serve(self, call: ListCall, preview: bool) -> Served:
        if preview:
            return Served(call.made_by(self.model), None, "main")
        arm = self._arm_of(call.user)
        if arm != "other":
            found = call.made_by(self.model)
        elif self._other is None:
            found = popular_list(call, self.model)
        else:
            found = other_models_list(call, self._other.model, self.model)
        items = [each.item for each in found]
        return Served(found, self.recorder.served(call.user, arm, call.slot, items), arm)

    def _arm_of(self, user: str | None) -> Arm:
        if user is None:
            return "visitors"
        return self._experiment.arm_of(owner_of(user)) if self._experiment else "main"

    @contextmanager
    def _logging(self, consequence: str) -> Iterator[None]:
        """Log a folder's fault once, and not each time that the work is tried again."""
        try:
            yield
        except StoreError as error:
            if self._logged.get(consequence) != str(error):
                self._logged[consequence] = str(error)
                log.error("%s %s", error, consequence)

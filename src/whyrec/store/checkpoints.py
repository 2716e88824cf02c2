"""A long fit's state on disk, so that the same command picks up where it was stopped."""

import time
from contextlib import suppress
from os import PathLike
from pathlib import Path

from safetensors import SafetensorError
from safetensors.numpy import load, save

from whyrec.errors import StoreError
from whyrec.models.base import Arrays
from whyrec.store.folder import claim

_SUFFIX = ".whyrec.safetensors"


class FolderCheckpoints:
    """Kept in a model folder's `checkpoints/`. A fit shorter than `every_seconds` writes none."""

    def __init__(self, folder: str | PathLike[str], every_seconds: float = 30) -> None:
        self._folder, self._every_seconds = Path(folder), every_seconds
        self._inner = self._folder / "checkpoints"
        self._written = time.monotonic()

    def read(self, name: str) -> Arrays | None:
        try:
            return load((self._inner / f"{name}{_SUFFIX}").read_bytes())
        except (OSError, SafetensorError):
            return None  # a missing or damaged checkpoint costs only the time to train again

    def write(self, name: str, state: Arrays) -> None:
        from filelock import FileLock

        if time.monotonic() - self._written < self._every_seconds:
            return
        try:
            with FileLock(claim(self._folder)):
                self._inner.mkdir(exist_ok=True)
                partial = self._inner / f"partial{_SUFFIX}"
                partial.write_bytes(save(state))
                partial.replace(self._inner / f"{name}{_SUFFIX}")
        except OSError as error:
            raise StoreError(
                f"Cannot write a checkpoint in {self._folder}: {error.strerror or error}."
            ) from error
        self._written = time.monotonic()

    def clear(self) -> None:
        """Call once the fitted model is saved."""
        with suppress(OSError):
            for file in self._inner.glob(f"*{_SUFFIX}"):
                file.unlink()
            self._inner.rmdir()

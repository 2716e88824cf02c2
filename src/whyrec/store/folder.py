"""Versions of a model as named files, written so that a crash leaves the old one whole."""

import json
import os
import shutil
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TypeVar

from whyrec import progress
from whyrec.errors import StoreError

FORMAT = 1
POINTER = "whyrec.json"
_LOCK = ".whyrec.lock"
_CHUNK_BYTES = 2**18
T = TypeVar("T")


class _NewerFormatError(StoreError):
    pass


def check_writable(folder: Path) -> None:
    """Refuse anything but a new or empty folder, or one that whyrec made."""
    if not folder.exists() or (folder.is_dir() and not any(folder.iterdir())):
        return
    try:
        _read_pointer(folder)
    except _NewerFormatError:
        raise
    except StoreError:
        # A model that is damaged or half made may be written over.
        if not (folder / _LOCK).exists():
            raise StoreError(
                f"{folder} exists and is not a whyrec model, so it was left alone."
            ) from None


def claim(folder: Path) -> Path:
    """Make `folder` a model folder, if it may be one. Gives the path of its lock file."""
    check_writable(folder)
    folder.mkdir(parents=True, exist_ok=True)
    inside(folder, folder / _LOCK).touch()
    return folder / _LOCK


@contextmanager
def one_fit_at_a_time(folder: Path) -> Iterator[None]:
    """Wait for any other fit into this folder, so that a slow one never undoes a later one."""
    from filelock import FileLock, Timeout

    with _saving(folder):
        lock = FileLock(inside(folder, claim(folder).with_name(".fit.lock")))
        try:
            lock.acquire(timeout=0)
        except Timeout:
            with progress.task(f"Waiting for another fit into {folder}"):
                lock.acquire()
    try:
        yield
    finally:
        lock.release()


def write_version(folder: Path, files: Iterable[tuple[str, bytes]]) -> int:
    """Write the files as a new version, switch to it, and remove the older ones."""
    from filelock import FileLock

    with _saving(folder), FileLock(claim(folder)):
        versions = inside(folder, folder / "versions")
        versions.mkdir(exist_ok=True)
        old = [path for path in versions.iterdir() if path.name.isdecimal()]
        number = max((int(path.name) for path in old), default=0) + 1
        target = versions / str(number)
        target.mkdir()
        try:
            checksums = {name: _write_durably(target / name, content) for name, content in files}
            pointer = {"format": FORMAT, "version": number, "crc32": checksums}
            _write_durably(target / POINTER, json.dumps(pointer, indent=1).encode())
            sync(target, versions)
        except BaseException:
            shutil.rmtree(target, ignore_errors=True)
            raise
        (target / POINTER).replace(folder / POINTER)
        sync(folder)
        for path in old:
            shutil.rmtree(path, ignore_errors=True)
        return number


@contextmanager
def _saving(folder: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        reason = error.strerror or error
        raise StoreError(f"Cannot save the model in {folder}: {reason}.") from error


def current_version(folder: Path) -> int:
    return _read_pointer(folder)[0]


def last_saved(folder: Path) -> tuple[int, int] | None:
    """Changes with every save, even where the folder was removed and made again."""
    try:
        status = (folder / POINTER).stat()
    except OSError:
        return None
    return status.st_ino, status.st_mtime_ns


def read_version(folder: Path, read: Callable[[int, dict[str, Path]], T]) -> T:
    """Check the current version's files, and give `read` its number and their paths."""
    while True:
        number, checksums = _read_pointer(folder)
        try:
            paths = {name: _checked(folder, number, name, crc) for name, crc in checksums.items()}
            return read(number, paths)
        except OSError as error:
            # Another process may have switched versions, and pruned this one, as it was being read.
            if current_version(folder) == number:
                raise StoreError(f"The model in {folder} is damaged: {error}.") from error


def _read_pointer(folder: Path) -> tuple[int, dict[str, int]]:
    if not (folder / POINTER).is_file():
        reason = f"it has no {POINTER}" if folder.is_dir() else "there is no such folder"
        raise StoreError(f"{folder} is not a whyrec model: {reason}. Make one with whyrec fit.")
    try:
        pointer = json.loads(inside(folder, folder / POINTER).read_bytes())
        if pointer["format"] > FORMAT:
            raise _NewerFormatError(
                f"The model in {folder} has format {pointer['format']}, "
                f"and this whyrec reads up to {FORMAT}. Upgrade whyrec."
            )
        return int(pointer["version"]), dict(pointer["crc32"])
    except (OSError, ValueError, KeyError, TypeError, OverflowError, RecursionError) as error:
        raise StoreError(f"The model in {folder} is damaged: {POINTER} cannot be read.") from error


def inside(folder: Path, path: Path) -> Path:
    if not path.resolve().is_relative_to(folder.resolve()):
        raise StoreError(f"The model in {folder} is damaged: {path.name} leads outside the folder.")
    return path


def _checked(folder: Path, number: int, name: str, checksum: int) -> Path:
    path, found = inside(folder, folder / "versions" / str(number) / name), 0
    with path.open("rb") as file:
        while chunk := file.read(_CHUNK_BYTES):
            found = zlib.crc32(chunk, found)
    if found != checksum:
        raise StoreError(f"The model in {folder} is damaged: {name} is not as it was written.")
    return path


def _write_durably(path: Path, content: bytes) -> int:
    with path.open("wb") as file:
        file.write(content)
        file.flush()
        os.fsync(file.fileno())
    return zlib.crc32(content)


def sync(*folders: Path) -> None:
    if os.name == "posix":  # Windows cannot open a folder, and has no need to
        for folder in folders:
            descriptor = os.open(folder, os.O_RDONLY)
            try:
                os.fsync(descriptor)
            finally:
                os.close(descriptor)

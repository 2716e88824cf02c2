"""Versions of a model as named files, written so that a crash leaves the old one whole."""

import json
import os
import shutil
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple, TypeVar

from whyrec import progress
from whyrec.errors import StoreError

FORMAT = 2
POINTER = "whyrec.json"
_LOCK = ".whyrec.lock"
_CHUNK_BYTES = 2**18
T = TypeVar("T")
Files = Iterable[tuple[str, bytes]]


class Pointer(NamedTuple):
    """What `whyrec.json` says. Each version's folder holds a copy, written after its files."""

    format: int
    version: int
    crc32: dict[str, int]
    previous: int | None = None
    """The version that a rollback returns to."""
    highest: int = 0
    """After a rollback, the number of the version that was left, so that it is not used again."""


class _NewerFormatError(StoreError):
    pass


def check_writable(folder: Path) -> None:
    """Refuse anything but a new or empty folder, or one that whyrec made."""
    if not folder.exists() or (folder.is_dir() and not any(folder.iterdir())):
        return
    try:
        read_pointer(folder)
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


def write_version(folder: Path, files: Files, *, keep_previous: bool = True) -> int:
    """Write the files as a new version and switch to it. The one that it replaces is kept."""
    with _writing(folder):
        return _add_version(folder, files, keep_previous)


def upgrade_version(folder: Path, files: Files) -> int | None:
    """Replace a version of an old format, unless another process has done so meanwhile."""
    with _writing(folder):
        is_old = read_pointer(folder).format < FORMAT
        return _add_version(folder, files, keep_previous=False) if is_old else None


def write_previous(folder: Path, files: Files) -> None:
    """Supply the previous version, after a `write_version` that did not keep it."""
    with _writing(folder) as versions:
        _write_files(versions / str(read_pointer(folder).previous), files)


def switch_to_previous(folder: Path) -> None:
    """Make the previous version the current one, and remove the one that it replaces."""
    with _writing(folder) as versions:
        current = read_pointer(folder)
        kept = versions / str(current.previous)
        if not (kept / POINTER).is_file():
            raise StoreError(f"{folder} has no earlier version to return to.")
        pointer = read_pointer(kept)
        _checked_files(folder, pointer)
        _switch(folder, pointer._replace(highest=max(current.version, current.highest)), False)


@contextmanager
def _writing(folder: Path) -> Iterator[Path]:
    """Hold the folder's lock. Gives the folder of its versions."""
    from filelock import FileLock

    with _saving(folder), FileLock(claim(folder)):
        versions = inside(folder, folder / "versions")
        versions.mkdir(exist_ok=True)
        yield versions


def _add_version(folder: Path, files: Files, keep_previous: bool) -> int:
    versions, old = folder / "versions", None
    with suppress(StoreError):
        old = read_pointer(folder)
    numbers = [int(path.name) for path in versions.iterdir() if path.name.isdecimal()]
    number = max([*numbers, old.highest if old else 0]) + 1
    pointer = _write_files(versions / str(number), files)
    _switch(folder, pointer._replace(previous=old.version if old else None), keep_previous)
    return number


def _write_files(target: Path, files: Files) -> Pointer:
    target.mkdir()
    try:
        checksums = {name: _write_durably(target / name, content) for name, content in files}
        pointer = Pointer(FORMAT, int(target.name), checksums)
        _write_pointer(target, pointer)
        sync(target.parent)
    except BaseException:
        shutil.rmtree(target, ignore_errors=True)
        raise
    return pointer


def _switch(folder: Path, pointer: Pointer, keep_previous: bool) -> None:
    _write_pointer(folder, pointer)
    kept = {str(pointer.version), str(pointer.previous) if keep_previous else None}
    for path in (folder / "versions").iterdir():
        if path.name.isdecimal() and path.name not in kept:
            shutil.rmtree(path, ignore_errors=True)


def _write_pointer(folder: Path, pointer: Pointer) -> None:
    draft = folder / f".{POINTER}.draft"
    draft.unlink(missing_ok=True)
    _write_durably(draft, json.dumps(pointer._asdict(), indent=1).encode())
    draft.replace(folder / POINTER)
    sync(folder)


@contextmanager
def _saving(folder: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        reason = error.strerror or error
        raise StoreError(f"Cannot save the model in {folder}: {reason}.") from error


def last_saved(folder: Path) -> tuple[int, int] | None:
    """Changes with every save, even where the folder was removed and made again."""
    try:
        status = (folder / POINTER).stat()
    except OSError:
        return None
    return status.st_ino, status.st_mtime_ns


def read_version(folder: Path, read: Callable[[Pointer, dict[str, Path]], T]) -> T:
    """Check the current version's files, and give `read` their paths."""
    while True:
        pointer = read_pointer(folder)
        try:
            return read(pointer, _checked_files(folder, pointer))
        except OSError as error:
            # Another process may have switched versions, and pruned this one, as it was being read.
            if read_pointer(folder).version == pointer.version:
                raise StoreError(f"The model in {folder} is damaged: {error}.") from error


def read_pointer(folder: Path) -> Pointer:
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
        previous = pointer.get("previous")
        return Pointer(
            int(pointer["format"]),
            int(pointer["version"]),
            dict(pointer["crc32"]),
            previous and int(previous),
            int(pointer.get("highest", 0)),
        )
    except (OSError, ValueError, KeyError, TypeError, OverflowError, RecursionError) as error:
        raise StoreError(f"The model in {folder} is damaged: {POINTER} cannot be read.") from error


def inside(folder: Path, path: Path) -> Path:
    if not path.resolve().is_relative_to(folder.resolve()):
        raise StoreError(f"The model in {folder} is damaged: {path.name} leads outside the folder.")
    return path


def _checked_files(folder: Path, pointer: Pointer) -> dict[str, Path]:
    return {
        name: _checked(folder, pointer.version, name, checksum)
        for name, checksum in pointer.crc32.items()
    }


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

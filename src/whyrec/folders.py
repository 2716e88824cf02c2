"""Where whyrec keeps its caches, also for a user who has no home folder."""

import os
import stat
import tempfile
from contextlib import suppress
from functools import cache
from pathlib import Path

from platformdirs import user_cache_path


def cache_folder() -> Path | None:
    """`WHYREC_CACHE` if it is set, and otherwise `private_folder()`."""
    named = os.environ.get("WHYREC_CACHE")
    return Path(named) if named else private_folder()


def private_folder() -> Path | None:
    """A folder that this user owns and can write to, or None if the whole disk is read-only.

    The caches hold customers' words and machine code, so another user's folder will not do.
    """
    for candidate in (_in_home, _in_temporary_folder, _for_this_process):
        # Finding the home folder of a user who has no account raises RuntimeError.
        with suppress(OSError, RuntimeError):
            folder = candidate()
            if folder and os.access(folder, os.W_OK | os.X_OK):
                return folder
    return None


def _in_home() -> Path | None:
    folder = user_cache_path("whyrec")
    if not folder.is_absolute():  # "~" could not be expanded
        return None
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    return folder if os.name == "nt" or folder.stat().st_uid == os.geteuid() else None


def _in_temporary_folder() -> Path | None:
    """Anyone could have made a folder or a link of this name first, so it is checked."""
    if os.name == "nt":
        return None
    folder = Path(tempfile.gettempdir(), f"whyrec-{os.geteuid()}")
    folder.mkdir(mode=0o700, exist_ok=True)
    found = folder.lstat()
    private = found.st_uid == os.geteuid() and not found.st_mode & 0o077
    return folder if stat.S_ISDIR(found.st_mode) and private else None


def _for_this_process() -> Path:
    return Path(_removed_at_exit().name)


@cache
def _removed_at_exit() -> tempfile.TemporaryDirectory[str]:
    return tempfile.TemporaryDirectory(prefix="whyrec-", ignore_cleanup_errors=True)

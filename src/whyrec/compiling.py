"""The one way in which whyrec compiles a function with Numba."""

import os
import zlib
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba

from whyrec.folders import private_folder

Function = TypeVar("Function", bound=Callable[..., Any])
# Numba makes these settings at import, where a type checker cannot see them.
_config: Any = numba.config
# Numba compiles a helper, even its own `np.zeros`, again for each set of options that a caller has.
# So all kernels share these. With NumPy's error model, a division needs no check for zero.
_OPTIONS: dict[str, Any] = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}


def compiled(**options: Any) -> Callable[[Function], Function]:
    """`numba.njit` with these options, which releases the GIL and keeps its machine code on disk.

    Numba's own `cache=True` fails at import if it finds no folder to write to. Here the function
    is then compiled anew in each process.
    """

    def decorate(function: Function) -> Function:
        _choose_cache_folder()
        # Numba names its cache files after the function, and unpickles one before it checks that
        # it is current. A file left by an earlier release could name a class that is gone.
        function.__qualname__ += f"_{_checksum(function.__code__.co_filename):08x}"
        kernel = numba.njit(**_OPTIONS | options)(function)
        if not _config.DISABLE_JIT:
            with suppress(RuntimeError):
                kernel.enable_caching()
        return cast(Function, kernel)

    return decorate


@cache
def _checksum(source_file: str) -> int:
    return zlib.crc32(Path(source_file).read_bytes())


def _choose_cache_folder() -> None:
    """Numba writes to `NUMBA_CACHE_DIR` or beside the source. Find it a folder if it cannot."""
    places = (_config.CACHE_DIR, Path(__file__).parent)
    if any(place and _can_write(Path(place)) for place in places):
        return
    if folder := private_folder():
        _config.CACHE_DIR = str(folder / "numba")


def _can_write(folder: Path) -> bool:
    with suppress(OSError):
        folder.mkdir(parents=True, exist_ok=True)
    return os.access(folder, os.W_OK)

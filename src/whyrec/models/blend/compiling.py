"""Run a loop in Python while a process has little to score, and compile it once it has more."""

import sys
from collections.abc import Callable, Iterable
from functools import cache, wraps
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

Function = TypeVar("Function", bound=Callable[..., Any])

_INTERPRETED_CALLS, _INTERPRETED_SOURCES = 2, 500
_helpers: list[Callable[..., Any]] = []


def helper(function: Function) -> Function:
    """Let compiled loops call this function. It stays an ordinary one."""
    _helpers.append(function)
    return function


def compiled_when_busy(function: Callable[..., None]) -> Callable[..., None]:
    """Loading Numba takes longer than one history does in Python, with the same result.

    The function's first argument has the `sources` that it is to look up.
    """
    calls = 0

    @cache
    def compiled() -> Callable[..., None]:
        import numba

        load_compiler()
        return numba.njit(cache=True, nogil=True, error_model="numpy")(function)

    @wraps(function)
    def call(users: Any, *arguments: Any) -> None:
        nonlocal calls
        calls += 1
        brief = calls <= _INTERPRETED_CALLS and len(users.sources) <= _INTERPRETED_SOURCES
        (function if brief and "numba" not in sys.modules else compiled())(users, *arguments)

    return call


def each(first: int, stop: int) -> Iterable[Any]:
    """A `range` whose steps do not depend on one another. Python takes them all as one array."""
    return [np.arange(first, stop)]


def append_if(array: NDArray[Any], count: int, value: Any, wanted: Any) -> int:
    """Within `each`, put the `value` after `array[:count]` if it is `wanted`. Gives the count."""
    kept = value[wanted]
    array[count : count + len(kept)] = kept
    return count + len(kept)


def dot(rows: NDArray[np.float32], row: Any, vector: NDArray[np.float64], a: int, b: int) -> Any:
    """Of columns `a` up to `b`. In float64, the order of the sum cannot show in a float32."""
    return rows[row, a:b] @ vector[a:b]


def prefetch(array: NDArray[Any], first: Any, stop: Any) -> None:
    """A hint that `array[first:stop]` is about to be read. Only compiled loops act on it."""


@cache
def load_compiler() -> None:
    """From now on, every loop is compiled."""
    from numba.extending import overload, register_jitable

    from whyrec.models.blend import primitives

    for function in _helpers:
        register_jitable(error_model="numpy")(function)
    overload(each, strict=False)(lambda *_: primitives.each)
    overload(append_if, strict=False)(lambda *_: primitives.append_if)
    overload(dot, {"fastmath": {"reassoc", "contract"}}, strict=False)(lambda *_: primitives.dot)
    overload(prefetch, strict=False)(lambda *_: primitives.prefetch)

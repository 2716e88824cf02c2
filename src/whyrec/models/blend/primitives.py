"""What the array operations of `compiling` become in a compiled loop."""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core.cgutils import get_or_insert_function
from numba.extending import intrinsic
from numpy.typing import NDArray

_CACHE_LINE = 64


def each(first: int, stop: int) -> range:
    """Unsigned indices spare Numba's test for negative ones."""
    return range(np.uint64(first), np.uint64(stop))


def append_if(array: NDArray[Any], count: int, value: Any, wanted: bool) -> int:
    """It has no branch to mispredict, and so `array` needs a spare entry."""
    array[np.uint64(count)] = value
    return count + (1 if wanted else 0)


def dot(rows: NDArray[np.float32], row: int, vector: NDArray[np.float64], a: int, b: int) -> float:
    """Numba's own `@` calls BLAS, which takes longer to enter than such short vectors need."""
    total = 0.0
    for column in range(np.uint64(a), np.uint64(b)):
        total += rows[row, column] * vector[column]
    return total


def prefetch(array: NDArray[Any], first: int, stop: int) -> None:
    for offset in range(first * array.strides[0], stop * array.strides[0], _CACHE_LINE):
        _fetch(np.intp(array.ctypes.data) + offset)


def _fetch_line(_: Any, address: Any) -> Any:
    """LLVM's hint, which never faults, whatever the address."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        pointer, word = ir.IntType(8).as_pointer(), ir.IntType(32)
        kind = ir.FunctionType(ir.VoidType(), [pointer, word, word, word])
        function = get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        to_read, keep_near, is_data = word(0), word(3), word(1)
        builder.call(function, [builder.inttoptr(values[0], pointer), to_read, keep_near, is_data])

    return types.void(types.intp), generate


_fetch: Any = intrinsic(_fetch_line)

"""The CPU's inner loops. Each output has one writer, so the number of threads changes no result."""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import prange, types
from numba.core import cgutils
from numba.extending import intrinsic
from numpy.typing import NDArray

from whyrec.compiling import compiled

Floats = NDArray[np.float32]
Indices = NDArray[np.int32]
_REORDER = {"reassoc", "contract"}


def _row_sum(_: Any, lanes: Any, out: Any, base: Any, source: Any, edges: Any, at: Any) -> Any:
    """For `lanes` columns from `offset`: out[row] = base[row] + Σ weights[e] * source[columns[e]].

    `edges` is (columns, weights) and `at` is (row, offset, first e, last e + 1). Numba would keep
    the running sum in memory. As one LLVM vector it stays in registers, on any processor.
    """

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        vector = ir.VectorType(ir.FloatType(), lanes.literal_value)
        kinds = [*signature.args[1:4], *signature.args[4]]
        arrays = [*values[1:4], *cgutils.unpack_tuple(builder, values[4])]
        target, start, table, columns, weights = (
            context.make_array(kind)(context, builder, array)
            for kind, array in zip(kinds, arrays, strict=True)
        )
        row, offset, first, stop = cgutils.unpack_tuple(builder, values[5])
        width = builder.extract_value(table.shape, 1)

        def tile(array: Any, row: Any) -> Any:
            place = builder.add(builder.mul(row, width), offset)
            return builder.bitcast(builder.gep(array.data, [place]), vector.as_pointer())

        total = cgutils.alloca_once_value(builder, builder.load(tile(start, row), align=4))
        with cgutils.for_range(builder, stop, start=first) as loop:
            column, weight = (
                builder.load(builder.gep(array.data, [loop.index])) for array in (columns, weights)
            )
            blank, zeros = vector(ir.Undefined), ir.VectorType(ir.IntType(32), vector.count)(None)
            weight = builder.insert_element(blank, weight, ir.IntType(32)(0))
            term = builder.fmul(
                builder.shuffle_vector(weight, blank, zeros),
                builder.load(tile(table, builder.sext(column, row.type)), align=4),
                flags=["contract"],
            )
            builder.store(builder.fadd(builder.load(total), term, flags=["contract"]), total)
        builder.store(builder.load(total), tile(target, row), align=4)

    return types.void(lanes, out, base, source, edges, types.UniTuple(types.intp, 4)), generate


_add_rows: Any = intrinsic(prefer_literal=True)(_row_sum)


@compiled(parallel=True)
def add_product(
    out: Floats,
    base: Floats,
    source: Floats,
    starts: NDArray[np.int64],
    columns: Indices,
    weights: Floats,
    shares: NDArray[np.int64],
) -> None:
    """out = base + matrix @ source, for a CSR matrix. `shares` cuts its rows among the threads."""
    width = source.shape[1]
    for share in prange(len(shares) - 1):
        edges = columns, weights
        for row in range(shares[share], shares[share + 1]):
            first, stop, offset = starts[row], starts[row + 1], 0
            while offset + 64 <= width:
                _add_rows(64, out, base, source, edges, (row, offset, first, stop))
                offset += 64
            if offset + 32 <= width:
                _add_rows(32, out, base, source, edges, (row, offset, first, stop))
                offset += 32
            while offset + 8 <= width:
                _add_rows(8, out, base, source, edges, (row, offset, first, stop))
                offset += 8
            for last in range(offset, width):
                _add_rows(1, out, base, source, edges, (row, last, first, stop))


@compiled(parallel=True, fastmath=_REORDER)
def add_pair_scores(
    out: Floats, left: Floats, right: Floats, rows: Indices, picks: Indices
) -> None:
    """out[n, k] += left[rows[n]] · right[picks[n, k]]"""
    for n in prange(len(rows)):
        row = rows[n]
        for k in range(picks.shape[1]):
            pick, total = picks[n, k], np.float32(0)
            for d in range(left.shape[1]):
                total += left[row, d] * right[pick, d]
            out[n, k] += total

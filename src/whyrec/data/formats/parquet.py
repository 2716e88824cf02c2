"""Parquet files: only the wanted columns, and only if they unpack within the limit."""

import io
from collections.abc import Iterator
from typing import Any

import polars as pl

from whyrec.data import limits
from whyrec.data.table import RawTable, Wanted
from whyrec.errors import InputError

# Field numbers in the footer, from the format's parquet.thrift.
_ROW_GROUPS, _TOTAL_BYTE_SIZE = 4, 2


def read_parquet(name: str, file: io.BufferedReader | io.BytesIO, wanted: Wanted) -> RawTable:
    try:
        scan = pl.scan_parquet(file)
        headers = scan.collect_schema().names()
        kept = [number for number, header in enumerate(headers) if wanted.keeps(header)]
        check_unpacked_size(name, file, len(kept) * scan.select(pl.len()).collect().item())
        frame = scan.select(pl.nth(kept)).collect()
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException):
        raise _damaged(name) from None
    return RawTable.of(name, frame, wanted, headers=headers, typed=True)


def check_unpacked_size(name: str, file: io.BufferedReader | io.BytesIO, cells: int) -> None:
    """A run of one value takes almost no room in a page, so each cell counts as a byte more."""
    from thrift.Thrift import TException

    try:
        pages = _page_bytes(file)
    except (TException, EOFError, KeyError, AssertionError):
        raise _damaged(name) from None
    limits.check_expansion(name, cells + pages, file.seek(0, io.SEEK_END))


def _page_bytes(file: io.BufferedReader | io.BytesIO) -> int:
    """The pages' size once decompressed, as the footer gives it. Polars does not expose this."""
    from thrift.protocol.TCompactProtocol import TCompactProtocol
    from thrift.transport.TTransport import TMemoryBuffer

    # A file ends with its footer, the footer's length in four bytes, and "PAR1".
    file.seek(-8, io.SEEK_END)
    file.seek(-8 - int.from_bytes(file.read(4), "little"), io.SEEK_END)
    footer = TCompactProtocol(TMemoryBuffer(file.read()))
    # Skipping a field would decode it as text, and a column's statistics are any bytes.
    footer.readString = footer.readBinary
    total = 0
    for _ in _field(footer, _ROW_GROUPS):
        for _ in range(footer.readListBegin()[1]):
            total += sum(max(footer.readI64(), 0) for _ in _field(footer, _TOTAL_BYTE_SIZE))
        footer.readListEnd()
    return total


def _field(footer: Any, number: int) -> Iterator[None]:
    """Walk over a Thrift struct, and pause at one field for the caller to read it."""
    footer.readStructBegin()
    while (field := footer.readFieldBegin())[1]:
        if field[2] == number:
            yield
        else:
            footer.skip(field[1])
        footer.readFieldEnd()
    footer.readStructEnd()


def _damaged(name: str) -> InputError:
    return InputError(f"{name} is a truncated or damaged Parquet file.")

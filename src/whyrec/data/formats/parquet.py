"""Parquet files: only the wanted columns, and only if they unpack within the limit."""

import io
import tempfile
from pathlib import Path

import polars as pl

from whyrec.data import limits
from whyrec.data.table import RawTable, Wanted
from whyrec.errors import InputError


def read_parquet(name: str, file: io.BufferedReader | io.BytesIO, wanted: Wanted) -> RawTable:
    try:
        scan = pl.scan_parquet(file)
        headers = scan.collect_schema().names()
        kept = [number for number, header in enumerate(headers) if wanted.keeps(header)]
        # A run of one value takes almost no room in a page, so each cell counts as a byte more.
        cells = len(kept) * scan.select(pl.len()).collect().item()
        limits.check_expansion(name, cells + _page_bytes(file), file.seek(0, io.SEEK_END))
        frame = scan.select(pl.nth(kept)).collect()
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException):
        raise InputError(f"{name} is a truncated or damaged Parquet file.") from None
    return RawTable.of(name, frame, wanted, headers=headers, typed=True)


def _page_bytes(file: io.BufferedReader | io.BytesIO) -> int:
    """The pages' size once decompressed, as the footer gives it. Polars does not expose this."""
    import duckdb

    # A file ends with its footer, the footer's length in four bytes, and "PAR1".
    file.seek(-8, io.SEEK_END)
    file.seek(-8 - int.from_bytes(file.read(4), "little"), io.SEEK_END)
    with tempfile.TemporaryDirectory() as folder, duckdb.connect(config={"threads": 1}) as database:
        # DuckDB takes only paths, and would read the file's own as a glob.
        footer = Path(folder, "footer.parquet")
        footer.write_bytes(b"PAR1" + file.read())
        query = "SELECT sum(total_uncompressed_size) FROM parquet_metadata(?)"
        try:
            return int(database.execute(query, [str(footer)]).fetchall()[0][0] or 0)
        except duckdb.Error:  # a type that Polars knows and DuckDB does not
            return 0

"""Writing a table, so that a reader finds either the old file or the whole new one."""

import os
import shutil
import uuid
from collections.abc import Callable
from pathlib import Path
from typing import BinaryIO

import polars as pl

from whyrec.data.formats.formulas import guarded
from whyrec.data.sources import local_path
from whyrec.data.values.cells import as_text
from whyrec.errors import InputError


def _write_csv(frame: pl.DataFrame, file: BinaryIO, header: bool = True) -> None:
    frame = frame.with_columns(
        guarded(as_text(c)) for c in frame if not (c.dtype.is_numeric() or c.dtype.is_temporal())
    )
    # The reader trims unquoted cells, and some spreadsheets split them at a tab or semicolon.
    delicate = r"^[ \u00a0]|[ \u00a0]$|[;\t]"
    quote_all = any(c.str.contains(delicate).any() for c in frame if c.dtype == pl.String)
    frame.write_csv(
        file, include_header=header, quote_style="non_numeric" if quote_all else "necessary"
    )


def _sink_csv(frame: pl.LazyFrame, file: BinaryIO) -> None:
    _write_csv(frame.clear().collect(), file)
    for part in frame.collect_batches():
        _write_csv(part, file, header=False)


_SINKS: dict[str, Callable[[pl.LazyFrame, BinaryIO], None]] = {
    ".parquet": lambda frame, file: frame.sink_parquet(file),
    ".csv": _sink_csv,
    ".jsonl": lambda frame, file: frame.sink_ndjson(file),
}
_WRITERS: dict[str, Callable[[pl.DataFrame, BinaryIO], None]] = {
    ".parquet": lambda frame, file: frame.write_parquet(file),
    ".csv": _write_csv,
    ".jsonl": lambda frame, file: frame.write_ndjson(file),
}


def check_output(path: str | os.PathLike[str]) -> Path:
    """Refuse a path that `write_table` would refuse. Call it before long work."""
    path = local_path(path)
    if path.suffix.lower() not in _WRITERS:
        raise InputError(f"Cannot write {path}: its name must end in .parquet, .csv or .jsonl.")
    if path.is_dir():
        raise InputError(f"Cannot write {path}: it is a folder.")
    return path


def write_table(frame: pl.DataFrame | pl.LazyFrame, path: str | os.PathLike[str]) -> None:
    """Write `.parquet`, `.csv` or `.jsonl`. A lazy frame is written a part at a time.

    In CSV, no text can run as a formula.
    """
    path = check_output(path)
    target = path.resolve()
    partial = target.with_name(f".{uuid.uuid4().hex}.partial")
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        try:
            with partial.open("xb") as file:
                if target.exists():
                    shutil.copymode(target, partial)
                if isinstance(frame, pl.LazyFrame):
                    _SINKS[path.suffix.lower()](frame, file)
                else:
                    _WRITERS[path.suffix.lower()](frame, file)
                file.flush()
                os.fsync(file.fileno())
            partial.replace(target)
        finally:
            partial.unlink(missing_ok=True)
    except (OSError, pl.exceptions.ComputeError) as error:
        cause = getattr(error, "strerror", None) or str(error).partition("\n")[0]
        raise InputError(f"Cannot write {path}: {cause}.") from None

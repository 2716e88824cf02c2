"""Whatever a caller names as input, as tables. A file's format is told from its content."""

import glob
import io
import os
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from fnmatch import fnmatch
from pathlib import Path
from typing import Any, Protocol, TypeAlias

import polars as pl

from whyrec.data import limits
from whyrec.data.formats.decoding import as_utf8
from whyrec.data.formats.delimited import read_delimited
from whyrec.data.formats.grid import distinct_headers
from whyrec.data.formats.parquet import read_parquet
from whyrec.data.formats.records import STARTS_LIKE_JSON, read_json, records_table
from whyrec.data.formats.spreadsheet import read_workbook
from whyrec.data.formats.sql import POSTGRES_SCHEMES, SqlQuery, read_postgres, read_sqlite
from whyrec.data.formats.unpacking import unpacked
from whyrec.data.table import RawTable, Wanted
from whyrec.data.values.cells import as_text, cell_text, text_series
from whyrec.errors import InputError


class ArrowFrame(Protocol):
    """A pandas or Polars frame, an Arrow table, or anything else that speaks Arrow."""

    def __arrow_c_stream__(self, requested_schema: Any = None) -> object: ...


PathName: TypeAlias = str | os.PathLike[str]
Source: TypeAlias = (
    PathName
    | Sequence["Source"]
    | SqlQuery
    | ArrowFrame
    | pl.LazyFrame
    | Sequence[Mapping[str, Any]]
)

_FRAME = "the data frame"
_SQLITE = b"SQLite format 3\0"
_STARTS_LIKE_XML = re.compile(rb"\s*<([?!]|[\w:]+[^<>]*>\s*<)")
_NOT_DATA = (".*", "_*", "~$*", "readme*", "licen[cs]e*", "*.md", "thumbs.db", "desktop.ini")


def read_tables(source: Source, wanted: Wanted, encoding: str | None = None) -> list[RawTable]:
    """One table for each file, frame or query."""
    if isinstance(source, SqlQuery):
        return _read_named(source.database, source.query, wanted, encoding)
    if isinstance(source, str | os.PathLike):
        return _read_named(source, None, wanted, encoding)
    if isinstance(source, list | tuple):
        if not source or isinstance(source[0], Mapping):
            return [records_table("the list", enumerate(source, 1), wanted)]
        return [table for part in source for table in read_tables(part, wanted, encoding)]
    return [RawTable.of(_FRAME, _as_polars(source, wanted), wanted, typed=True)]


def stacked(tables: Sequence[RawTable]) -> RawTable:
    """One table from several. A column whose type differs between them becomes text."""
    if len(tables) == 1:
        return tables[0]
    types = {(column.name, column.dtype) for table in tables for column in table.frame}
    kinds = Counter(name for name, _ in types)
    frames = [
        pl.DataFrame([as_text(c) if kinds[c.name] > 1 else c for c in table.frame])
        for table in tables
    ]
    return RawTable(
        f"{tables[0].name} and {len(tables) - 1} more",
        pl.concat(frames, how="diagonal"),
        list(dict.fromkeys(header for table in tables for header in table.headers)),
        all(table.typed for table in tables),
        {name: label for table in reversed(tables) for name, label in table.labels.items()},
    )


def local_path(name: PathName) -> Path:
    # Unlike `Path.expanduser`, this takes "~old.csv" for a file when there is no such user.
    return Path(os.path.expanduser(name))  # noqa: PTH111


def files_in(folder: Path) -> list[Path]:
    return sorted(
        path
        for path in folder.rglob("*")
        if path.is_file()
        and not any(named_like(Path(part), _NOT_DATA) for part in path.relative_to(folder).parts)
    )


def named_like(path: Path, patterns: Sequence[str]) -> bool:
    return any(fnmatch(path.name.lower(), pattern) for pattern in patterns)


def _read_named(
    source: PathName, query: str | None, wanted: Wanted, encoding: str | None
) -> list[RawTable]:
    name = os.fspath(source)
    if name.startswith(POSTGRES_SCHEMES):
        return [read_postgres(name, query, wanted)]
    if re.match(r"[\w+]{2,}:/", name):
        raise InputError("Of URLs, only postgresql:// can be read. Give a file's path instead.")
    try:
        return [_read_file(path, query, wanted, encoding) for path in paths_of(name)]
    except OSError as error:
        raise InputError(f"Cannot read {error.filename or name}: {error.strerror}.") from None


def paths_of(name: str) -> list[Path]:
    path = local_path(name)
    if not name:
        raise InputError("The file name is empty.")
    if path.is_dir():
        if paths := files_in(path):
            return paths
        raise InputError(f"The folder {name} holds no data files.")
    if path.exists() or not glob.has_magic(name):
        return [path]
    matches = map(Path, sorted(glob.glob(str(path), recursive=True)))  # noqa: PTH207
    if paths := [match for match in matches if match.is_file()]:
        return paths
    raise InputError(f"No file matches {name}.")


def _read_file(path: Path, query: str | None, wanted: Wanted, encoding: str | None) -> RawTable:
    name = str(path).encode(errors="replace").decode()
    with path.open("rb") as file:
        start = file.peek(len(_SQLITE))
        if start.startswith(_SQLITE):
            return read_sqlite(path, query, wanted)
        if query is not None:
            raise InputError(f"--query needs a SQLite file or a PostgreSQL URL. {name} is neither.")
        if start.startswith(b"PAR1") and file.seekable():
            return read_parquet(name, file, wanted)
        limits.check_size(name, size := path.stat().st_size, size)
        data = unpacked(name, file)
    if data.startswith(b"PAR1"):
        return read_parquet(name, io.BytesIO(data), wanted)
    if data.startswith(b"PK\x03\x04"):
        return read_workbook(name, data, wanted)
    data = as_utf8(name, data, encoding)
    if _STARTS_LIKE_XML.match(data):
        raise InputError(f"{name} is XML or HTML, which is not read. Export it as CSV or JSON.")
    return (read_json if STARTS_LIKE_JSON.match(data) else read_delimited)(name, data, wanted)


def _as_polars(source: Any, wanted: Wanted) -> pl.DataFrame:
    if isinstance(source, pl.DataFrame | pl.LazyFrame):
        return source.lazy().collect()
    if hasattr(source, "iloc") and hasattr(source, "columns"):
        named = [level for level in source.index.names if level and level not in source.columns]
        source = source.reset_index(named) if named else source
        headers = distinct_headers(_FRAME, map(str, source.columns), wanted)
        return pl.DataFrame([_from_pandas(h, source.iloc[:, n]) for n, h in enumerate(headers)])
    if hasattr(source, "__arrow_c_stream__"):
        return pl.DataFrame(source)
    raise InputError(f"Expected a path or a data frame, not {type(source).__name__}.")


def _from_pandas(name: str, column: Any) -> pl.Series:
    # A column of objects may mix types, and most other kinds convert only with PyArrow installed.
    if column.dtype != object and not column.dtype.name.startswith(("period", "interval")):
        try:
            return pl.Series(name, column)
        except (ImportError, TypeError, ValueError):
            pass
    values = zip(column.tolist(), column.isna().tolist(), strict=True)
    return text_series(name, [None if absent else cell_text(value) for value, absent in values])

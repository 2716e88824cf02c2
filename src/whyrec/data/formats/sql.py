"""Rows from SQLite or PostgreSQL, over a read-only connection."""

import os
import sqlite3
from collections.abc import Iterable, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from whyrec.data.formats.grid import distinct_headers
from whyrec.data.formats.records import records_table
from whyrec.data.messages import comma_list
from whyrec.data.table import RawTable, Wanted
from whyrec.errors import InputError, MissingExtraError

POSTGRES_SCHEMES = ("postgresql://", "postgres://")


@dataclass(frozen=True)
class SqlQuery:
    """A query against a SQLite file or a PostgreSQL URL."""

    database: str | os.PathLike[str] = field(repr=False)
    query: str


def read_sqlite(path: Path, query: str | None, wanted: Wanted) -> RawTable:
    name = str(path)
    try:
        with closing(sqlite3.connect(f"{path.resolve().as_uri()}?mode=ro", uri=True)) as database:
            cursor = database.execute(query or _only_table(name, database))
            return _table(name, [column[0] for column in cursor.description or ()], cursor, wanted)
    except sqlite3.Error as error:
        raise InputError(f"{name}: {_first_line(error)}.") from None


def _only_table(name: str, database: sqlite3.Connection) -> str:
    listing = "SELECT name FROM sqlite_master WHERE type = 'table' AND name NOT LIKE 'sqlite_%'"
    tables = [row[0] for row in database.execute(listing)]
    if len(tables) != 1:
        raise InputError(
            f"{name} is a database with the tables {comma_list(tables) or '(none)'}. "
            'Say what to read with --query "SELECT ...".'
        )
    return 'SELECT * FROM "{}"'.format(tables[0].replace('"', '""'))


def read_postgres(url: str, query: str | None, wanted: Wanted) -> RawTable:
    if not query:
        raise InputError('Say what to read from PostgreSQL with --query "SELECT ...".')
    try:
        import psycopg
    except ImportError:
        raise MissingExtraError("Reading from PostgreSQL", "postgres") from None

    # libpq quotes the parts of a URL that it cannot use, and a password may be among them.
    try:
        settings = {"connect_timeout": 10, **psycopg.conninfo.conninfo_to_dict(url)}
        if "@" in f"{settings.get('host')}{settings.get('port')}{settings.get('dbname')}":
            raise psycopg.ProgrammingError
        if not str(settings.get("port", 0)).replace(",", "").isdigit():
            raise psycopg.ProgrammingError
    except (psycopg.Error, UnicodeError):
        raise InputError(
            "The PostgreSQL URL is not valid. Percent-encode any @, / or % in its password."
        ) from None

    try:
        with psycopg.connect(psycopg.conninfo.make_conninfo("", **settings)) as database:
            database.read_only = True
            # A named cursor streams its rows, and takes nothing but one query.
            with database.cursor("whyrec") as cursor:
                cursor.itersize = 20_000
                cursor.execute(query.strip().rstrip(";").encode())
                headers = [column.name for column in cursor.description or ()]
                return _table("the PostgreSQL query", headers, cursor, wanted)
    except psycopg.Error as error:
        raise InputError(f"PostgreSQL: {_first_line(error)}.") from None


def _table(
    name: str, headers: list[str], rows: Iterable[Sequence[Any]], wanted: Wanted
) -> RawTable:
    headers = distinct_headers(name, headers, wanted)
    records = (dict(zip(headers, row, strict=True)) for row in rows)
    return records_table(name, enumerate(records, 1), wanted)


def _first_line(error: Exception) -> str:
    return str(error).partition("\n")[0].rstrip(".")

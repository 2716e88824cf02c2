"""Rows that come as records: JSON Lines, JSON arrays, Python literals and database rows."""

import ast
import io
import json
import re
import warnings
from collections.abc import Iterable, Iterator, Mapping
from itertools import islice
from typing import Any

import polars as pl

from whyrec.data import limits
from whyrec.data.table import ROW, RawTable, Wanted
from whyrec.data.values.cells import cell_text, text_series
from whyrec.errors import InputError

_BATCH_ROWS = 20_000
# Python's parser takes some hundred times a literal's size in memory.
_LITERAL_CHARACTERS = 2**20
# Numbers stay as written, so that no id is rounded.
_JSON = json.JSONDecoder(
    parse_int=str, parse_float=lambda number: number.removesuffix(".0"), strict=False
)
_SPREAD_OVER_LINES = re.compile(rb'\s*(\[|\{\s*\n|\{\s*"\w+"\s*:\s*\[\s*\n)')
_PARTS = frozenset({"reviewer", "customer", "consumer", "user", "billing", "product"})
_LINES = {"line_items": "lineitem", "lineItems": "lineitem", "variants": "variant"}
_NESTED = _PARTS | set(_LINES)

STARTS_LIKE_JSON = re.compile(rb"""\s*(\{\s*(["'}]|u')|\[\s*[\[\]{])""")


class TooDeepError(ValueError):
    def __init__(self) -> None:
        super().__init__(f"values are nested deeper than the limit of {limits.NESTING} levels")


def parse_value(text: str) -> Any:
    """JSON, or the Python literal that Amazon's 2014 metadata and pandas write in its place."""
    try:
        value = _JSON.decode(text)
    except RecursionError:
        raise TooDeepError from None
    except json.JSONDecodeError as error:
        if len(text) > _LITERAL_CHARACTERS:
            raise
        try:
            with warnings.catch_warnings(action="ignore"):
                value = ast.literal_eval(text.strip())
        except (SyntaxError, ValueError, TypeError, MemoryError, RecursionError):
            raise error from None
    if text.count("[") + text.count("{") > limits.NESTING:
        _check_depth(value)
    return value


def _check_depth(value: Any) -> None:
    level = [value]
    for _ in range(limits.NESTING + 1):
        level = [outer for outer in level if isinstance(outer, dict | list | tuple)]
        if not level:
            return
        level = [v for outer in level for v in (outer.values() if type(outer) is dict else outer)]
    raise TooDeepError


def read_json(name: str, data: bytes, wanted: Wanted) -> RawTable:
    if _SPREAD_OVER_LINES.match(data) or b"\n" not in data.strip():
        document = _parsed(name, data, first_line=1)
        return records_table(name, enumerate(_rows_of(document, wanted), 1), wanted)
    lines = enumerate(io.BytesIO(data), 1)
    rows = ((n, _parsed(name, line.rstrip(b", \t\n"), n)) for n, line in lines if line.strip())
    return records_table(name, rows, wanted)


def _parsed(name: str, data: bytes, first_line: int) -> Any:
    try:
        return parse_value(data.decode())
    except json.JSONDecodeError as error:
        raise InputError(
            f"{name}, row {first_line + error.lineno - 1}, character {error.colno}: "
            f"not valid JSON ({error.msg.removesuffix(' at')})."
        ) from None
    except TooDeepError as error:
        raise InputError(f"{name}, row {first_line}: {error}.") from None


def _rows_of(document: Any, wanted: Wanted) -> list[Any]:
    if not isinstance(document, dict):
        return document if isinstance(document, list) else [document]

    def known(record: Any) -> int:
        keys = record.items() if isinstance(record, dict) else ()
        return wanted.count(str(key) for key, value in keys if not isinstance(value, list))

    # An API's envelope, such as {"page": 1, "reviews": [...], "errors": []}.
    lists = [rows for key, rows in document.items() if isinstance(rows, list) and key not in _LINES]
    rows = max(lists, key=lambda rows: known(rows[0]) if rows else 0, default=None)
    if rows is not None and (not known(document) or (rows and known(rows[0]) > known(document))):
        return rows
    return [document]


def _flat(rows: Iterable[tuple[int, Any]]) -> Iterator[tuple[int, Any]]:
    """Records as shops' APIs nest them, under the headers that the same shops' CSV files use.

    An order gives a row for each of its lines, and a product for each of its variants.
    """
    for number, record in rows:
        if not isinstance(record, dict) or _NESTED.isdisjoint(record):
            yield number, record
            continue
        own: dict[Any, Any] = {}
        lines: list[dict[str, Any]] = []
        for key, value in record.items():
            if key in _PARTS and isinstance(value, dict):
                own = _prefixed(key, value) | own
            elif key in _LINES and isinstance(value, list) and all(type(v) is dict for v in value):
                lines += [_prefixed(_LINES[key], line) for line in value]
            else:
                own[key] = value
        yield from ((number, own | line) for line in lines or [{}])


def _prefixed(prefix: str, record: dict[Any, Any]) -> dict[str, Any]:
    return {
        f"{prefix}_{key}".replace(f"{prefix}_" * 2, f"{prefix}_"): v for key, v in record.items()
    }


def records_table(name: str, rows: Iterable[tuple[int, Any]], wanted: Wanted) -> RawTable:
    """A table of strings from numbered records."""
    kept: dict[Any, str | None] = {}
    frames = [pl.DataFrame(schema={ROW: pl.Int64})]
    remaining = _flat(rows)
    height = filled = 0
    while batch := list(islice(remaining, _BATCH_ROWS)):
        for number, record in batch:
            if not isinstance(record, Mapping):
                raise InputError(
                    f'{name}, row {number}: expected a record such as {{"item": ...}}.'
                )
            if not record.keys() <= kept.keys():
                for key in (key for key in record if key not in kept):
                    header = str(key).encode(errors="replace").decode().replace("\0", "")
                    kept[key] = header if wanted.keeps(header) else None
                limits.check_width(name, len(kept))
        height += len(batch)
        filled += sum(len(record) for _, record in batch)
        limits.check_sparseness(name, height * sum(map(bool, kept.values())), filled)
        columns = {
            header: text_series(header, [cell_text(record.get(key)) for _, record in batch])
            for key, header in kept.items()
            if header is not None
        }
        frames.append(pl.DataFrame({**columns, ROW: [number for number, _ in batch]}))
    frame = pl.concat(frames, how="diagonal")
    if frame.is_empty():
        raise InputError(f"{name} has no rows.")
    numbers = frame.drop_in_place(ROW)
    headers = [header or str(key) for key, header in kept.items()]
    return RawTable.of(name, frame, wanted, rows=numbers, headers=headers)

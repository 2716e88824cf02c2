"""CSV and TSV. Polars reads a regular file, and `csv` reads the rest or places their faults."""

import csv
import io
import re
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import islice

import polars as pl

from whyrec.data import limits
from whyrec.data.formats.formulas import unguarded
from whyrec.data.formats.grid import HEADER_WITHIN_ROWS, grid_table, header_row
from whyrec.data.messages import counted, shown, warn
from whyrec.data.table import RawTable, Wanted
from whyrec.errors import InputError

_BATCH_CELLS = 500_000
_BATCH_BYTES = 32 * 2**20
_QUOTED_CELL = re.compile(rb'(?<![^\t\n])"((?:[^"]++|"")*+)"(?![^\t\n])')


class _IrregularError(Exception):
    """Some row is not as wide as the header, or is quoted in a way that Polars misreads."""


def read_delimited(name: str, data: bytes, wanted: Wanted) -> RawTable:
    lines = list(islice(io.BytesIO(data), HEADER_WITHIN_ROWS))
    above = header_row([_rough_cells(line, _separator(line, wanted)) for line in lines], wanted)
    header = lines[above]
    data = data[sum(map(len, lines[:above])) :]
    separator = _separator(header, wanted)
    width = header.count(separator.encode()) + 1
    limits.check_width(name, width)
    limits.check_sparseness(name, width * data.count(b"\n"), filled=len(data))
    quotes_all = header.startswith(b'"')

    literal = separator == "\t" and not quotes_all and _quotes_are_literal(data, header)
    quote = None if literal else '"'
    # Spaces around a cell are padding, unless the writer marked where each cell begins and ends.
    as_table = partial(grid_table, name, first_row=above + 1, wanted=wanted, trim=not quotes_all)
    try:
        table = as_table(_regular_batches(data, header, separator, quote))
    except _IrregularError:
        table = as_table(_irregular(name, data, separator, quote, above + 1))
    cells = (unguarded(table.frame[column]) for column in table.columns)
    return replace(table, frame=table.frame.with_columns(cells))


def _rough_cells(line: bytes, separator: str) -> list[str]:
    """A line split well enough to tell whether it is the header."""
    return next(csv.reader([line[:20_000].decode(errors="ignore")], delimiter=separator), [])


def _separator(header: bytes, wanted: Wanted) -> str:
    """Told from the header alone, since review text is full of commas and semicolons."""
    splits = {mark: _rough_cells(header, mark) for mark in ",;\t|"}
    return max(splits, key=lambda mark: (wanted.count(splits[mark]), len(splits[mark])))


def _regular_batches(
    data: bytes, header: bytes, separator: str, quote: str | None
) -> Iterator[pl.DataFrame]:
    """The cells in batches of rows, so that a wide file's unused columns never fill memory."""
    start = 0
    while start < len(data):
        end = data.find(b"\n", start + _BATCH_BYTES) + 1 or len(data)
        marks = data.count(b'"', start, end) if quote else 0
        while marks % 2 and end < len(data):  # The line break is inside a quoted cell.
            line, end = end, data.find(b"\n", end) + 1 or len(data)
            marks += data.count(b'"', line, end)
        grid = _regular(header + data[start:end] if start else data[:end], separator, quote)
        if grid is None:
            raise _IrregularError
        yield grid.slice(1) if start else grid
        start = end


def _regular(data: bytes, separator: str, quote: str | None) -> pl.DataFrame | None:
    """The cells, if every row is as wide as the header."""
    try:
        grid = pl.read_csv(
            data, separator=separator, quote_char=quote, has_header=False, infer_schema=False
        )
    except pl.exceptions.PolarsError:
        return None
    # Polars takes a quote after a space for part of the text.
    if quote and any(column.str.starts_with(' "').any() for column in grid):
        return None
    # Polars pads short rows silently. Counting the separators shows whether any was short.
    inside = sum(int(c.str.count_matches(separator, literal=True).sum()) for c in grid)
    empty = int(grid.select(pl.all_horizontal(pl.all().is_null()).sum()).item())
    between = data.count(separator.encode()) - inside
    return grid if between == (grid.height - empty) * (grid.width - 1) else None


def _quotes_are_literal(data: bytes, header: bytes) -> bool:
    """Whether a TSV's quote marks are the reviewers' own, and not a writer's quoting."""
    if b'"' not in data or b'"' in _QUOTED_CELL.sub(b"", data):
        return True
    # The quotes sit where a CSV writer would put them, so see whether any cell needed them.
    tabs = header.count(b"\t")
    for cell in _QUOTED_CELL.finditer(data):
        # Two reviews can open and close a quote between them. Their lines are then whole rows.
        spans_rows = b"\n" in cell[1] and all(
            line.count(b"\t") == tabs for line in _lines_around(data, *cell.span()) if line
        )
        if not spans_rows and re.search(rb'^$|[",;\t\n]', cell[1]):
            return False
    return True


def _lines_around(data: bytes, start: int, end: int) -> list[bytes]:
    stop = data.find(b"\n", end)
    return data[data.rfind(b"\n", 0, start) + 1 : len(data) if stop < 0 else stop].split(b"\n")


def _irregular(
    name: str, data: bytes, separator: str, quote: str | None, first_row: int
) -> Iterator[pl.DataFrame]:
    csv.field_size_limit(max(csv.field_size_limit(), limits.LINE_BYTES))
    text = io.TextIOWrapper(io.BytesIO(data), encoding="utf-8", newline="")
    reader = csv.reader(
        text, delimiter=separator, quotechar=quote, skipinitialspace=True, strict=True
    )
    header: list[str] = []
    batch: list[list[str]] = []
    short_rows: list[tuple[int, str]] = []
    number = first_row - 1
    try:
        for number, row in enumerate(reader, first_row):
            header = header or row or [""]
            width = len(header)
            if "".join(row[width:]).strip():
                raise InputError(
                    f"{name}, row {number}: there are more cells after the last column, "
                    f"{shown(header[-1])}. Put quotes around text that holds {separator!r}."
                )
            if len(row) < width and "".join(row).strip():
                short_rows.append((number, header[len(row)]))
            batch.append(row[:width] + [""] * (width - len(row)))
            if len(batch) * width >= _BATCH_CELLS:
                yield _frame(batch, width)
                batch = []
    except csv.Error:
        raise InputError(
            f"{name}, row {number + 1}: a quoted cell does not end where it should. "
            'Close its quotes, and double each " inside it.'
        ) from None
    if short_rows:
        number, column = short_rows[0]
        warn(
            f"{name}, row {number}, column {shown(column)}: the row ends early. "
            f"Read the missing cells of {counted(len(short_rows), 'such row')} as empty."
        )
    yield _frame(batch, len(header))


def _frame(rows: list[list[str]], width: int) -> pl.DataFrame:
    return pl.DataFrame(rows, schema={str(n): pl.String for n in range(width)}, orient="row")

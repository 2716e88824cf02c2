"""What CSV files and spreadsheets share: a header somewhere near the top, and blank rows."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

import polars as pl

from whyrec.data import limits
from whyrec.data.messages import shown, warn
from whyrec.data.table import ROW, RawTable, Wanted, header_key
from whyrec.errors import InputError

HEADER_WITHIN_ROWS = 50


def header_row(rows: Sequence[Sequence[str | None]], wanted: Wanted) -> int:
    """The row that names the most known columns, of those that only a title or notes precede."""
    known = [wanted.count(row) for row in rows]
    filled = [sum(bool(cell and cell.strip()) for cell in row) for row in rows]
    possible = [
        n
        for n in range(len(rows))
        if filled[n] > max(filled[:n], default=0) or (known[n] > 1 and not any(known[:n]))
    ]
    return max(possible, key=lambda n: (filled[n] > 1, known[n], -n), default=0)


def distinct_headers(name: str, cells: Iterable[str | None], wanted: Wanted) -> list[str]:
    headers: dict[str, None] = {}
    for number, cell in enumerate(cells, 1):
        limits.check_width(name, number)
        header = (cell or "").strip() or f"unnamed {number}"
        if header in headers:
            if header_key(header) in wanted.keys:
                raise InputError(f"{name} has two columns named {shown(header)}. Rename one.")
            header = f"{header} {number}"
        headers[header] = None
    return list(headers)


def grid_table(
    name: str, batches: Iterable[pl.DataFrame], first_row: int, wanted: Wanted, *, trim: bool = True
) -> RawTable:
    """A table from strings whose first row, numbered `first_row` in the file, is the header."""
    parts: list[RawTable] = []
    last_row: Sequence[str | None] = [None]
    row = first_row + 1
    for body in batches:
        if not parts:
            cells, body = body.row(0), body.slice(1)
            headers = distinct_headers(name, cells, wanted)
        blank = pl.all_horizontal(~pl.all().str.contains(r"\S").fill_null(False))
        # Files that were joined end to end repeat their header.
        repeated = pl.all_horizontal(pl.nth(n).eq_missing(cell) for n, cell in enumerate(cells))
        is_data = body.select(~blank & ~repeated).to_series()
        if is_data.any():
            last_row = body.row(is_data.arg_true()[-1])
        body.columns = headers
        rows = pl.int_range(row, row := row + body.height, eager=True)
        part = RawTable.of(name, body, wanted, rows=rows).filter(is_data)
        text = pl.col(pl.String).str.strip_chars(" \u00a0") if trim else pl.col(pl.String)
        parts.append(replace(part, frame=part.frame.with_columns(text.replace("", None))))

    frame = pl.concat([part.frame for part in parts])
    if _is_totals(last_row):
        warn(f"{name}, row {frame[ROW][-1]}: left out this row of totals.")
        frame = frame.head(-1)
    return replace(parts[0], frame=frame)


def _is_totals(row: Sequence[str | None]) -> bool:
    is_labelled = (row[0] or "").lower().strip(": ") in ("total", "totals", "grand total")
    return is_labelled and not all(row)

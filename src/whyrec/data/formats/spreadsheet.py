"""Excel workbooks."""

import io
import re
import zipfile
import zlib

from whyrec.data import limits
from whyrec.data.formats.grid import HEADER_WITHIN_ROWS, grid_table, header_row
from whyrec.data.messages import comma_list, shown, warn
from whyrec.data.table import RawTable, Wanted
from whyrec.errors import InputError

_FILLED_CELL = re.compile(rb'<c r="([A-Z]{1,3})([0-9]{1,9})"[^<>/]*>')


def read_workbook(name: str, data: bytes, wanted: Wanted) -> RawTable:
    """The first of the sheets whose header names the most known columns."""
    import fastexcel

    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            limits.check_size(name, sum(part.file_size for part in archive.infolist()), len(data))
            for part in archive.namelist():
                if "worksheets/" in part:
                    _check_extent(name, archive.read(part))
        workbook = fastexcel.read_excel(data)
        sheets = {
            title: workbook.load_sheet(
                title, header_row=None, skip_rows=0, dtypes="string"
            ).to_polars()
            for title in workbook.sheet_names
        }
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, fastexcel.FastExcelError):
        raise InputError(
            f"{name} is a damaged workbook, or a zip archive that needs unpacking first."
        ) from None

    tops = {title: grid.head(HEADER_WITHIN_ROWS).rows() for title, grid in sheets.items()}
    known = {title: max(map(wanted.count, top)) for title, top in tops.items() if top}
    if not known:
        raise InputError(f"{name} is empty.")
    best, *alike = (title for title, count in known.items() if count == max(known.values()))
    if alike:
        warn(f"{name}: read the sheet {shown(best)}, and not {comma_list(alike)}.")
    above = header_row(tops[best], wanted)
    return grid_table(name, [sheets[best].slice(above)], above + 1, wanted)


def _check_extent(name: str, sheet: bytes) -> None:
    """A sheet is loaded as one rectangle, so a stray cell in a far corner could fill memory."""
    column, row = b"", 0
    for letters, digits in map(re.Match.groups, _FILLED_CELL.finditer(sheet)):
        if (len(letters), letters) > (len(column), column):
            column = letters
        row = max(row, int(digits))
    width = sum(26**place * (letter - 64) for place, letter in enumerate(reversed(column)))
    if width * row > limits.SHEET_CELLS:
        raise InputError(
            f"{name} has cells as far as column {column.decode()} and row {row:,}, past the limit "
            f"of {limits.SHEET_CELLS:,} cells. Clear the stray ones, or save it as CSV."
        )

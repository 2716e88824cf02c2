"""Excel workbooks."""

import io
import zipfile

from whyrec.data import limits
from whyrec.data.grid import HEADER_WITHIN_ROWS, grid_table, header_row
from whyrec.data.table import Table, Wanted, listed, shown, warn
from whyrec.errors import InputError


def read_workbook(name: str, data: bytes, wanted: Wanted) -> Table:
    """The first of the sheets whose header names the most known columns."""
    import fastexcel

    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            limits.check_size(name, sum(part.file_size for part in archive.infolist()), len(data))
        workbook = fastexcel.read_excel(data)
        sheets = {
            title: workbook.load_sheet(
                title, header_row=None, skip_rows=0, dtypes="string"
            ).to_polars()
            for title in workbook.sheet_names
        }
    except (zipfile.BadZipFile, fastexcel.FastExcelError):
        raise InputError(
            f"{name} is a damaged workbook, or a zip archive that needs unpacking first."
        ) from None

    tops = {title: grid.head(HEADER_WITHIN_ROWS).rows() for title, grid in sheets.items()}
    known = {title: max(map(wanted.count, top)) for title, top in tops.items() if top}
    if not known:
        raise InputError(f"{name} is empty.")
    best, *alike = (title for title, count in known.items() if count == max(known.values()))
    if alike:
        warn(f"{name}: read the sheet {shown(best)}, and not {listed(alike)}.")
    above = header_row(tops[best], wanted)
    return grid_table(name, sheets[best].slice(above), above + 1, wanted)

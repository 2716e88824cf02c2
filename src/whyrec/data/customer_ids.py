"""One id for each customer, though one file may name them by number and another by address."""

from collections.abc import Sequence

import polars as pl

from whyrec.data.corpus import SPELLING_SCHEMA
from whyrec.data.identity import customer_ids
from whyrec.data.shops.common import USER_NAMES
from whyrec.data.table import RawTable, header_key
from whyrec.data.values.cells import as_text, blank_to_null, for_distinct_rows, looked_up, only
from whyrec.data.values.ids import ANONYMOUS, read_ids, unambiguous_pairs

_PEOPLES_NAMES = frozenset(map(header_key, USER_NAMES))
_ACCOUNT_NUMBERS = frozenset(map(header_key, ("customer_id", "customer_user")))


class CustomerIds:
    """Finds each row's customer. A table with both ids and addresses joins those with either."""

    def __init__(self) -> None:
        self.known = pl.Series("user", [], pl.String)
        self.spellings = SPELLING_SCHEMA.to_frame()
        self._by_email: bool | None = None
        self._other_names = pl.DataFrame(schema={"key": pl.String, "value": pl.String})

    def read(self, table: RawTable, headers: Sequence[str]) -> tuple[pl.Series, str]:
        """The customers, and the header of the column that mostly gave them."""
        is_email = {header: _holds_emails(table.frame[header]) for header in headers}
        ids = [header for header in headers if header_key(header) not in _PEOPLES_NAMES]
        if self._by_email is None:
            first = headers[0]
            self._by_email = is_email[first]
        else:
            alike = [header for header in ids if is_email[header] == self._by_email]
            first = self._joining(table, headers) or [*alike, *headers][0]
        second = [header for header in ids if is_email[header] != is_email[first]][:1]
        written = _without_guests(
            pl.DataFrame([read_ids(table, h) for h in (first, *second)]), is_email
        )
        users = for_distinct_rows(written, lambda rows: self._customers(rows, is_email))
        return users.alias("user"), first

    def _joining(self, table: RawTable, headers: Sequence[str]) -> str | None:
        """The best-named column that shares customers with earlier files, if any does."""
        if len(headers) == 1:
            return headers[0]
        ids = {h: customer_ids(blank_to_null(table.frame[h].unique())) for h in headers}
        shared = {h: int(ids[h].is_in(self.known.implode()).sum()) for h in headers}
        return next((h for h in headers if 2 * shared[h] > max(shared.values())), None)

    def _customers(self, written: pl.DataFrame, is_email: dict[str, bool]) -> pl.Series:
        columns = [customer_ids(only(cells, ~cells.str.contains(ANONYMOUS))) for cells in written]
        if len(columns) == 2:
            usual, other = sorted(columns, key=lambda c: is_email[c.name] != self._by_email)
            self._other_names = pl.concat([self._other_names, unambiguous_pairs(other, usual)])
        users = columns[0].clear(len(written))
        for cells in columns:
            is_usual = is_email[cells.name] == self._by_email
            users = users.fill_null(
                cells if is_usual else looked_up(cells, self._other_names).fill_null(cells)
            )

        spellings = pl.DataFrame({"user": users, "written": written.to_series()})
        respelt = spellings.filter(pl.col("user") != pl.col("written"), columns[0].is_not_null())
        self.spellings = pl.concat([self.spellings, respelt]).unique(maintain_order=True)
        self.known = pl.concat([self.known, users.alias("user").drop_nulls()]).unique(
            maintain_order=True
        )
        return users


def _holds_emails(cells: pl.Series) -> bool:
    sample = as_text(cells.drop_nulls().head(100))
    return "mail" in header_key(cells.name) or 2 * int(sample.str.contains(".@.").sum()) > len(
        sample
    )


def _without_guests(written: pl.DataFrame, is_email: dict[str, bool]) -> pl.DataFrame:
    """A shop writes the id 0 for every guest, though in a research data set 0 is somebody."""
    emails = [cells for cells in written if is_email[cells.name]]
    for ids in written:
        is_zero = ids.is_in(["0", "0.0"]).fill_null(False)
        if is_email[ids.name] or not is_zero.any():
            continue
        if emails:
            is_guest = emails[0].filter(is_zero).n_unique() > 1 or not (ids == "1").any()
        else:
            busiest = ids.filter(~is_zero).drop_nulls().unique_counts().top_k(1).sum()
            is_guest = header_key(ids.name) in _ACCOUNT_NUMBERS and is_zero.sum() > 2 * max(
                busiest, 1
            )
        if is_guest:
            written = written.with_columns(only(ids, ~is_zero))
    return written

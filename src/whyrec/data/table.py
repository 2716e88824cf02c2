"""A table as it was read, which can still say where each of its cells came from."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache
from typing import Self

import polars as pl

from whyrec.data.messages import comma_list, counted, shown, warn
from whyrec.data.words import folded
from whyrec.errors import InputError

FILE = "\0file"
ROW = "\0row"

_RECBOLE_TYPE = re.compile(r":(token|float)(_seq)?\s*$", re.IGNORECASE)


def column_name(header: str) -> str:
    """A header in one spelling: "Product Type" and "product_type:token" are `product_type`."""
    bare = unicodedata.normalize("NFKC", _RECBOLE_TYPE.sub("", header))
    return re.sub(r"\W+", "_", bare.lower()).strip("_")


@lru_cache(10_000)
def header_key(header: str) -> str:
    """What headers are compared by: "userId", "user_id" and "User ID" are one."""
    return folded(column_name(header)).replace("_", "")


@dataclass(frozen=True)
class Wanted:
    """The columns that a reader is after. They also tell a header from a title above it."""

    keys: frozenset[str]
    keep_others: bool

    @classmethod
    def named(cls, names: Iterable[str], *, keep_others: bool) -> Self:
        return cls(frozenset(map(header_key, names)), keep_others)

    def keeps(self, header: str) -> bool:
        return self.keep_others or header_key(header) in self.keys

    def count(self, cells: Iterable[str | None]) -> int:
        return len(self.keys & {header_key(cell[:200]) for cell in cells if cell})


@dataclass(frozen=True)
class RawTable:
    name: str
    frame: pl.DataFrame
    """The data, then `FILE` and `ROW`: the row as a spreadsheet numbers it, or a JSON line."""

    headers: Sequence[str]
    """Every column of the input, kept or not."""

    typed: bool = False
    """Whether the format has types of its own. Otherwise every cell is a string."""

    labels: Mapping[str, str] = field(default_factory=dict)
    """The input's header for each column that has been renamed."""

    @classmethod
    def of(
        cls,
        name: str,
        frame: pl.DataFrame,
        wanted: Wanted,
        *,
        rows: pl.Series | None = None,
        headers: Sequence[str] | None = None,
        typed: bool = False,
    ) -> Self:
        """A table of the wanted columns. Rows are numbered from 1 unless `rows` is given."""
        if rows is None:
            rows = pl.int_range(1, frame.height + 1, dtype=pl.UInt32, eager=True)
        file = pl.repeat(name, len(rows), dtype=pl.Categorical, eager=True)
        kept = [column for column in frame if wanted.keeps(column.name)]
        data = pl.DataFrame([*kept, file.alias(FILE), rows.cast(pl.UInt32).alias(ROW)])
        return cls(name, data, frame.columns if headers is None else headers, typed)

    @property
    def columns(self) -> list[str]:
        return [name for name in self.frame.columns if name not in (FILE, ROW)]

    def find(self, names: Iterable[str]) -> list[str]:
        """The headers that match these names, in the names' order."""
        by_key: dict[str, str] = {}
        for header in self.headers:
            by_key.setdefault(header_key(header), header)
        found = (name if name in self.headers else by_key.get(header_key(name)) for name in names)
        return list(dict.fromkeys(header for header in found if header is not None))

    def require(self, name: str, advice: str = "") -> str:
        if found := self.find([name]):
            return found[0]
        raise InputError(
            f"{self.name} has no {shown(name)} column. Its columns are "
            f"{comma_list(self.headers)}. {advice}".strip()
        )

    def renamed(self, headers: Mapping[str, str]) -> Self:
        """Only these columns, each under its key."""
        columns = [self.frame[header].alias(name) for name, header in headers.items()]
        frame = pl.DataFrame([*columns, self.frame[FILE], self.frame[ROW]])
        return replace(self, frame=frame, labels=dict(headers))

    def filter(self, rows: pl.Series) -> Self:
        return self if rows.all() else replace(self, frame=self.frame.filter(rows))

    def place(self, rows: pl.Series, column: str) -> str:
        """Where the first of the marked rows is, for a message."""
        first = rows.arg_true()[0]
        header = shown(self.labels.get(column, column))
        return f"{self.frame[FILE][first]}, row {self.frame[ROW][first]}, column {header}"


@dataclass
class Omissions:
    """Counts of what could not be used."""

    skipped: Counter[str] = field(default_factory=Counter)
    """Rows left out, by reason."""

    missing: Counter[str] = field(default_factory=Counter)
    """Empty or unreadable cells in the rows that were kept, by column."""

    def skip(
        self, table: RawTable, rows: pl.Series, reason: str, column: str | None = None
    ) -> RawTable:
        """The table without these rows. Naming the `column` at fault makes it a warning too."""
        if count := int(rows.sum()):
            self.skipped[reason] += count
            if column is not None:
                warn(f"{table.place(rows, column)}: {reason}. Left out {counted(count, 'row')}.")
        return table.filter(~rows)


def warn_of_unread(table: RawTable, column: str, rows: pl.Series, fault: str) -> None:
    if count := int(rows.sum()):
        value = shown(table.frame[column].filter(rows)[0])
        warn(
            f"{table.place(rows, column)}: {value} {fault}. "
            f"Read {counted(count, 'such value')} as missing."
        )

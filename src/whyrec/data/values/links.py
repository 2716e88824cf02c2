"""A product's page and picture, where they are safe to put in a shop's own page."""

import re
from urllib.parse import quote

import polars as pl

from whyrec.data.values.cells import as_text, map_distinct

_LINK = re.compile(
    r"(https?://[\w\[][^/\\@\s?#]*(?:[/?#]|$)|/(?![/\\\s]))[^\x00-\x1f\x7f]*", re.IGNORECASE
)
_FIRST_IN_RECORDS = re.compile(r"""["'](https?://[^"']+)""")
_LONGEST = 2_000


def safe_link(link: str) -> str | None:
    """An http(s) address or a path on the shop's own site, percent-encoded. Otherwise None."""
    link = link.strip()
    if len(link) > _LONGEST or not _LINK.fullmatch(link):
        return None
    return quote(link, safe="%/:?#[]@!$&()*+,;=~", errors="replace")


def read_links(cells: pl.Series) -> pl.Series:
    """Of a cell that lists several, the first."""
    return map_distinct(as_text(cells), _first_link, pl.String)


def _first_link(cell: str) -> str | None:
    if cell.startswith(("[", "{")):
        return safe_link(first[1]) if (first := _FIRST_IN_RECORDS.search(cell)) else None
    return safe_link(re.split(r"\s*[,|;]\s*(?=https?://|/)", cell)[0])

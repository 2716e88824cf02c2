"""Which of an items table's columns describe the item, and their values as edges of a graph."""

import html
import re
import unicodedata
from collections.abc import Iterator
from itertools import pairwise
from typing import Any

import numpy as np
import polars as pl

from whyrec.data.corpus import GRAPH_SCHEMA, ITEM_SCHEMA
from whyrec.data.formats.records import parse_value
from whyrec.data.table import RawTable, column_name, warn_of_unread
from whyrec.data.values.cells import (
    as_text,
    cell_text,
    is_given,
    map_distinct,
    only,
    without_surrogates,
)
from whyrec.data.values.numbers import finite, quantities
from whyrec.data.values.public import is_public as is_public
from whyrec.data.values.times import from_numbers


def _any_word(words: str) -> re.Pattern[str]:
    return re.compile(rf"(^|_)({'|'.join(words.split())})s?(_|$|\d)")


ID_OR_SETTING = "is an id, a link or a shop's setting"
# Outcomes would leak held-out reviews into a model, and private columns would reach shoppers.
_LEFT_OUT = {
    "looks private": _any_word(
        "cost cogs margin markup profit supplier wholesale commission internal private secret "
        "confidential note memo stock inventory qty quantity warehouse email phone contact address "
        "password token owner (purchase|purchasing|buy|buying|trade|net|dealer|vendor)_?price "
        "(unit|landed)cost supplier(name|id|code) grossmargin"
    ),
    "records an outcome": _any_word(
        "(?<!age_)(?<!content_)(?<!esrb_)(?<!mpaa_)(?<!temperature_)(?<!waterproof_)rating star "
        "review rank ranking salesrank sales sold revenue also bought related similar popular "
        "popularity trending best_?seller view viewed vote score metascore sentiment order "
        "purchase click like favou?rite wishlist download return refund conversion is_open "
        "recommendation (avg|average|num|total)(rating|review|star) (rating|review)s?count"
    ),
    ID_OR_SETTING: _any_word(
        "url link href image img im_?url photo thumbnail video src sku barcode upc ean gtin "
        "isbn asin handle slug uuid guid latitude longitude lat lng lon postal zip seo status "
        "published tax taxable fulfillment updated modified created unnamed "
        "option gift_card requires_shipping weight_unit google_shopping"
    ),
}
_DESCRIPTIVE = _any_word("brand category categories genre tag author artist manufacturer price")
_LIST_OF_WORDS = _any_word(
    "tag categories genre keyword label topic theme collection colou?rs specs"
)
_CODE = _any_word("id code model sku zip postal")
_FEW_VALUES = 20
_BINS = 5
_ROUND_STEPS = (1, 2, 5, 10)


def _words(header: str) -> str:
    return column_name(re.sub(r"(?<=[a-z])(?=[A-Z])", "_", header))


def reason_in_name(header: str) -> str | None:
    """Why a column with this header is no attribute, if it is none."""
    words = _words(header)
    return next((reason for reason, names in _LEFT_OUT.items() if names.search(words)), None)


def reason_in_values(header: str, cells: pl.Series, values: pl.Series) -> str | None:
    """Why a column is no attribute, given its cells and what `read_attribute` made of them."""
    flat = (values.explode() if values.dtype == pl.List else values).drop_nulls()
    if flat.is_empty():
        return "is empty"
    if as_text(cells).str.contains(r"^\[?\s*\{").any() and not _DESCRIPTIVE.search(_words(header)):
        return "holds nested records"
    if flat.dtype != pl.String or _DESCRIPTIVE.search(_words(header)):
        return None
    if 2 * int(flat.str.contains(r"^https?://|^\S+@\S+\.\w+$").sum()) > len(flat):
        return "holds links or addresses"
    if int(flat.str.len_chars().sum()) > 60 * len(flat):
        return "is free text"
    if len(flat) > _FEW_VALUES and flat.n_unique() > 0.95 * len(flat):
        return "differs for nearly every item"
    return None


def read_attribute(table: RawTable, column: str) -> pl.Series:
    """A column as floats, strings or lists of strings. A date becomes its year."""
    header, cells = table.labels[column], table.frame[column]
    words = _words(header)
    if cells.dtype in (pl.Date, pl.Datetime):
        return cells.dt.year().cast(pl.Float64)
    text = as_text(cells).str.strip_chars()
    text = only(text, is_given(text))

    if re.search(r"(^|_)(date|released?)(_|$)", words):
        years = text.str.extract(r"\b(1[5-9][0-9]{2}|20[0-9]{2})\b").cast(pl.Float64)
        if (finite(text) > 9999).any():
            years = from_numbers(finite(text)).dt.year().cast(pl.Float64).fill_null(years)
        if 2 * years.count() > text.count():
            return years
    is_price = bool(re.search(r"(^|_)price$", words))
    # Of a range of prices, the lowest.
    amounts = (
        text.str.replace(r"(?i)^free\b.*", "0").str.replace(" [-–] .*", "") if is_price else text
    )
    numbers, units = quantities(cells if cells.dtype.is_numeric() else amounts)
    is_code = (
        _CODE.search(words) or _DESCRIPTIVE.search(words) or text.str.contains("^0[0-9]").any()
    )
    is_number = len(units) <= 1 and not is_code and numbers.count() >= 0.8 * text.count()
    # Scraped prices are often scraps of a page. Bands such as "$$" or "low" are short.
    if is_number or (is_price and (numbers.count() or (text.str.len_bytes() > 30).any())):
        warn_of_unread(table, column, numbers.is_null() & text.is_not_null(), "is not a number")
        return numbers

    if header.lower().endswith("_seq"):
        separator = r"\s+"
    else:
        separator = r"[|;,]| > " if _LIST_OF_WORDS.search(words) else r"\|| > "
    lists = map_distinct(text, lambda cell: _labels(cell, separator), pl.List(pl.String))
    if _LIST_OF_WORDS.search(words) or (lists.list.len() > 1).any():
        return lists
    return lists.list.first()


def _labels(cell: str, separator: str) -> list[str] | None:
    if cell.lower() in ("true", "false"):
        return [cell.lower()]
    parts = entries(cell) or re.split(separator, html.unescape(cell))
    labels = (" ".join(unicodedata.normalize("NFC", html.unescape(p)).split()) for p in parts)
    if cell.startswith("{"):
        # A record about an author or a brand also holds a biography and a picture.
        labels = (label for label in labels if len(label) <= 100 and "://" not in label)
    return list(dict.fromkeys(filter(None, labels))) or None


def entries(cell: str) -> list[str] | None:
    """The strings in a cell that holds a list or a record, or None for any other cell."""
    if not cell.startswith(("[", "{")):
        return None
    try:
        return list(_leaves(parse_value(cell))) or [""]
    except ValueError:
        return None


def _leaves(value: Any) -> Iterator[str]:
    if isinstance(value, dict):
        for key, inner in value.items():
            yield from (
                f"{without_surrogates(str(key)).strip(': ')}: {leaf}" for leaf in _leaves(inner)
            )
    elif isinstance(value, list | tuple | set):
        for inner in value:
            yield from _leaves(inner)
    elif text := cell_text(value):
        yield without_surrogates(text)


def attribute_edges(items: pl.DataFrame) -> pl.DataFrame:
    """An edge from each item to each value of its attributes, with numbers put in ranges."""
    edges = [GRAPH_SCHEMA.to_frame()]
    for values in items:
        if values.name in ITEM_SCHEMA:
            continue
        tails = _ranges(values) if values.dtype.is_numeric() else values
        pairs = pl.DataFrame({"head": items["item"], "tail": tails})
        pairs = pairs.explode("tail") if tails.dtype == pl.List else pairs
        edges.append(
            pairs.select("head", relation=pl.lit(values.name), tail=pl.col("tail").cast(pl.String))
        )
    return pl.concat(edges).drop_nulls().unique(maintain_order=True)


def _ranges(values: pl.Series) -> pl.Series:
    """Labels such as "5 to 10", which takes in 5 and stops short of 10."""
    numbers = values.cast(pl.Float64).to_numpy()
    known = np.isfinite(numbers)
    distinct = np.unique(numbers[known])
    if len(distinct) <= _BINS:
        cuts, labels = list(distinct[1:]), [_plain(value) for value in distinct] or [""]
    else:
        cuts = _round_cuts(numbers[known], distinct)
        labels = _range_labels(cuts, years=bool(np.isin(distinct, np.arange(1500, 2100)).all()))
    return only(pl.Series(labels).gather(np.searchsorted(cuts, numbers, "right")), pl.Series(known))


def _range_labels(cuts: list[float], *, years: bool) -> list[str]:
    first, last = _plain(cuts[0]), _plain(cuts[-1])
    if years:
        spans = (dict.fromkeys([_plain(low), _plain(high - 1)]) for low, high in pairwise(cuts))
        return [f"before {first}", *map(" to ".join, spans), f"{last} or later"]
    between = (f"{_plain(low)} to {_plain(high)}" for low, high in pairwise(cuts))
    return [f"under {first}", *between, f"{last} or more"]


def _round_cuts(numbers: np.ndarray, distinct: np.ndarray) -> list[float]:
    """Quantiles, each moved to the roundest number that stays near it."""
    quantiles = np.unique(np.quantile(numbers, np.linspace(0, 1, _BINS + 1), method="nearest"))
    if len(quantiles) < 3:
        quantiles = distinct[[0, len(distinct) // 2, -1]]
    cuts = set()
    for below, cut, above in zip(quantiles, quantiles[1:], quantiles[2:], strict=False):
        room = min(cut - below, above - cut)
        power = 10.0 ** np.floor(np.log10(room))
        step = max((s * power for s in _ROUND_STEPS if s * power <= room), default=room)
        cuts.add(float(_plain(round(cut / step) * step)))
    return sorted(cuts)


def _plain(number: float) -> str:
    return f"{number:.12g}"

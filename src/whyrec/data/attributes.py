"""Which of an items table's columns describe the item, and their values."""

import html
import re
import unicodedata
from collections.abc import Iterator
from typing import Any

import polars as pl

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
# These are not even hidden attributes. Outcomes would leak held-out reviews into a model, and a
# model folder is no place for people's details or passwords.
_LEFT_OUT = {
    "looks private": _any_word(
        "secret confidential note memo stock inventory qty quantity email phone contact address "
        "password token owner"
    ),
    "records an outcome": _any_word(
        "(?<!^age_)(?<!_age_)(?<!content_)(?<!esrb_)(?<!mpaa_)"
        "(?<!temperature_)(?<!waterproof_)rating star "
        "review rank ranking salesrank sales sold revenue also bought related similar popular "
        "popularity trending best_?seller view viewed vote score metascore sentiment order "
        "purchase click like favou?rite wishlist download return refund conversion is_open "
        "recommendation (avg|average|num|total)(rating|review|star) (rating|review)s?count "
        "\\w*bewertung(en)? sterne verkauft verkäufe absatz umsatz avis ventes? vendu ventas? "
        "vendidos? valoraci[oó]n(es)? reseña verkocht beoordeling(en)? sterren vendas? "
        "avalia[cç](ão|ões|ao|oes)"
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
    "tag categories genre keyword label topic theme collection colou?rs specs sizes "
    "kategorien catégories categorías categorias categorieën schlagwörter schlagworte "
    "étiquettes etiquetas"
)
_CODE = _any_word("id code model sku zip postal")
_FEW_VALUES = 20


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
    header, cells = table.labels.get(column, column), table.frame[column]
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
    # A range of prices is read as its lowest price.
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


def path_levels(value: str) -> list[str]:
    """A path such as "Music > Strings" is stored as a list of its levels."""
    return [level.strip() for level in value.split(" > ")]

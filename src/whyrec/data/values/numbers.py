"""Numbers as people write them: "1,234.5", "1.234,5", "$12", "3 kg"."""

import polars as pl

from whyrec.data.values.cells import as_text, only

_CURRENCY = r"(?:[A-Z]{0,2}\p{Sc}|[A-Z]{3} )"
_QUANTITY = (
    rf"^{_CURRENCY}?\s*(?<number>[-+]?[0-9.,](?:[0-9.,' ]*[0-9])?(?:[eE][-+]?[0-9]+)?)"
    r"\s*(?<unit>[\p{L}\p{Sc}%]{0,8})\.?$"
)
_DECIMAL_COMMA = r",([0-9]{1,2}|[0-9]{4,})$|^-?0,|\.[0-9]{3}[.,]"
_POINT_GROUPS = r"^[-+]?[1-9][0-9]{0,2}(\.[0-9]{3})+(,[0-9]*)?$"
_COMMA_GROUPS = r"^[-+]?[1-9][0-9]{0,2}(,[0-9]{3})+(\.[0-9]*)?$"


def finite(values: pl.Series) -> pl.Series:
    numbers = values.cast(pl.Float64, strict=False)
    return only(numbers, numbers.is_finite())


def quantities(values: pl.Series, *, decimal_comma: bool = False) -> tuple[pl.Series, set[str]]:
    """Each cell's number or null, and the units that were written after them."""
    if values.dtype.is_numeric():
        return finite(values), set()
    text = as_text(values)
    if not decimal_comma and (plain := finite(text)).count() == text.count():
        return plain, set()
    distinct = text.drop_nulls().unique()
    numbers, units = _spelt(distinct, decimal_comma)
    return text.replace_strict(distinct, numbers, default=None, return_dtype=pl.Float64), units


def _spelt(values: pl.Series, decimal_comma: bool) -> tuple[pl.Series, set[str]]:
    # Accounts write a negative number as (2), 2- or −2.
    text = values.str.normalize("NFKC").str.strip_chars()
    text = text.str.replace(r"^\(([0-9.,]+)\)$|^([0-9.,]+)-$|^[−–]([0-9.,]+)$", "-${1}${2}${3}")
    parts = text.str.extract_groups(_QUANTITY)
    digits = parts.struct["number"].str.replace_all("[' ]", "")
    # "1.234" alone could be either. The rest of its column says which mark is the decimal one.
    comma_is_decimal = decimal_comma or digits.str.contains(_DECIMAL_COMMA).any()
    groups, mark = (_POINT_GROUPS, ".") if comma_is_decimal else (_COMMA_GROUPS, ",")
    grouped = digits.str.contains(groups).fill_null(False)
    plain = digits.str.replace_all(mark, "", literal=True).zip_with(grouped, digits)
    units = set(parts.struct["unit"].drop_nulls().str.to_lowercase().unique()) - {""}
    return finite(plain.str.replace(",", ".", literal=True)), units

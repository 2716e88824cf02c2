"""A file of stock levels, as changes to products and variants."""

from collections.abc import Collection, Mapping
from typing import Any

import polars as pl

from whyrec.data import Corpus, column_name, read_table
from whyrec.errors import InputError
from whyrec.live.merge_items import targets_of, values_of

_ID_COLUMNS = ("variant_sku", "sku", "variant_id", "variant", "item", "item_id", "product_id")
_STOCK_COLUMNS = ("available", "in_stock", "stock", "quantity", "qty")
_YES_OR_NO = {"yes": 1, "true": 1, "no": 0, "false": 0}


def read_stock(file: str, columns: Mapping[str, str], known: Collection[str]) -> dict[str, bool]:
    """An id with a row for each warehouse is in stock if any is. Empty cells say nothing."""
    if roles := columns.keys() - {"item", "available"}:
        raise InputError(f"--column names item or available, not {min(roles)!r}.")
    table = read_table(file, required=[ids := columns.get("item", "item")])
    wanted = [column_name(columns["available"])] if "available" in columns else _STOCK_COLUMNS
    if (name := next((name for name in wanted if name in table.columns), None)) is None:
        raise InputError(
            f"{file} has no column of stock. Its columns are {', '.join(table.columns)}. "
            "Name one with --column available=NAME."
        )
    # A row that names both a product and a known variant is about the variant.
    finer = [] if "item" in columns else [each for each in _ID_COLUMNS if each in table.columns]
    texts = [pl.col(each).cast(pl.String) for each in finer]
    item = pl.coalesce(
        *(pl.when(t.is_in(list(known))).then(t) for t in texts), pl.col(ids).cast(pl.String)
    )
    marks = table.select(item=item, in_stock=_counts(table[name], file) > 0).drop_nulls()
    return dict(marks.group_by("item", maintain_order=True).agg(pl.any("in_stock")).iter_rows())


def stock_changes(
    catalogue: Corpus, in_stock: Mapping[str, bool], unknown: Collection[str]
) -> list[dict[str, Any]]:
    """Rows for `update_items`, for the known ids whose stock is not as the catalogue has it."""
    passed_over = set(unknown)
    ids = [item for item in in_stock if item not in passed_over]
    now = values_of(catalogue, [(item, "available") for item in ids])
    variants = catalogue.variants.group_by("item").agg(pl.col("available").fill_null(True).any())
    has_stock, targets = dict(variants.iter_rows()), targets_of(catalogue, ids)
    changes = []
    for item, available in zip(ids, now, strict=True):
        product, variant = targets.get(item, (item, None))
        if in_stock[item] != (available and (variant is not None or has_stock.get(product, True))):
            changes.append({"item": item, "available": in_stock[item]})
    return changes


def _counts(cells: pl.Series, file: str) -> pl.Series:
    words = cells.cast(str).str.strip_chars().str.to_lowercase().replace("", None)
    counts = words.replace_strict(_YES_OR_NO, default=words.cast(float, strict=False))
    if len(unread := cells.filter(words.is_not_null() & counts.is_null())):
        raise InputError(f"{file}, column {cells.name!r}: {unread[0]!r} is not yes, no or a count.")
    return counts

"""Posted changes to products and variants, made into the journal's changes."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any

import polars as pl

from whyrec.data import Corpus, column_name
from whyrec.data.corpus import ITEM_SCHEMA, VARIANT_SCHEMA
from whyrec.errors import InputError
from whyrec.live.merge_items import FLAGS, targets_of, values_of
from whyrec.live.rows import ItemChange
from whyrec.live.state import LiveState
from whyrec.store.changes import Change

MOST_ATTRIBUTES = 500
LARGEST_NUMBER = 1e15


def store_item_changes(live: LiveState, rows: Sequence[ItemChange]) -> None:
    catalogue = live.catalogue
    schema = {**catalogue.variants.schema, **catalogue.items.schema}
    targets = targets_of(catalogue, [row.item for row in rows])
    sold_out = _sold_out_variants(catalogue) if any(row.available for row in rows) else {}
    values: dict[tuple[str, str], Any] = {}
    for row in rows:
        product, variant = targets.get(row.item, (row.item, None))
        for name, value in _fields(row, schema):
            values[variant or product, name] = value
            if variant is None and name in catalogue.variants and name not in VARIANT_SCHEMA:
                # A value for the whole product replaces those of its variants.
                own = catalogue.variants.filter(item=product)["variant"]
                values |= {(each, name): None for each in own}
        if row.available and variant is None:
            # A product that is back in stock needs a variant in stock, so its sold-out ones return.
            values |= {(each, "available"): True for each in sold_out.get(product, ())}
    if len({*schema, *(name for _, name in values)}) > max(MOST_ATTRIBUTES, len(schema)):
        raise InputError(f"That would give the items more than {MOST_ATTRIBUTES} attributes.")

    fields = list(values)
    exported = dict(zip(fields, values_of(live.snapshot.data.corpus, fields), strict=True))
    # After a refit the catalogue holds an earlier post's value. The items file's own value is then
    # read from that post's record.
    for earlier in live.journal.of_items({item for item, _ in fields}, kinds=["item"]):
        exported[earlier.item, earlier.key] = earlier.body["exported"]
    if values:
        live.journal.record(
            Change("item", 0, *field, {"value": value, "exported": exported[field]})
            for field, value in values.items()
        )


def _fields(row: ItemChange, schema: dict[str, pl.DataType]) -> Iterator[tuple[str, Any]]:
    given = row.model_dump(exclude={"item", "attributes"}, exclude_unset=True)
    fields = [(name, v) for name, v in given.items() if v is not None or name not in FLAGS]
    fields += [_attribute(name, value, schema) for name, value in row.attributes.items()]
    yield from fields or [("item", row.item)]


def _attribute(given: str, value: Any, schema: dict[str, pl.DataType]) -> tuple[str, Any]:
    """An attribute that a caller sets, as the catalogue will hold it."""
    name = given if given in schema else column_name(given)
    if not name or name in ITEM_SCHEMA or name in VARIANT_SCHEMA:
        raise InputError(f"{given!r} cannot be the name of an attribute.")
    is_number = schema[name].is_numeric() if name in schema else type(value) is float
    if value is None or not is_number:
        return name, value
    with suppress(TypeError, ValueError):
        if abs(number := float(value)) <= LARGEST_NUMBER:
            return name, round(number, 9)
    raise InputError(
        f"The attribute {name!r} takes a number up to {LARGEST_NUMBER:g}, not {value!r}."
    )


def _sold_out_variants(catalogue: Corpus) -> dict[str, list[str]]:
    """The variants of each product that has none in stock."""
    none_in_stock = ~pl.col("available").fill_null(True).any().over("item")
    return dict(
        catalogue.variants.filter(none_in_stock).group_by("item").agg("variant").iter_rows()
    )

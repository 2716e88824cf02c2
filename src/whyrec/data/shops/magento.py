"""Magento's (Adobe Commerce's) export of products, and its reviews as extensions export them."""

import re

import polars as pl

from whyrec.data.shops.layout import Layout, Products, ProductsLayout, text_of
from whyrec.data.table import column_name
from whyrec.data.values.public import is_public
from whyrec.data.words import split_names

REVIEWS = Layout(
    "Magento",
    ("sku|entity_pk_value", "status|status_id", "customer_name|nickname", "review|detail"),
    {"item": ("sku", "entity_pk_value"), "text": ("review", "detail")},
    statuses={"1": "approved", "2": "pending", "3": "not approved"},
)

_VISIBILITY = {"1": "hidden", "2": "catalog", "3": "search", "4": "visible"}
_DESCRIPTIVE = split_names("name country_of_manufacture")


def _products(frame: pl.DataFrame) -> Products:
    # Further rows repeat a product for each store view, with its translations.
    if (is_default := text_of(frame, "store_view_code").is_null()).any():
        frame = frame.filter(is_default)
    settings = {name for name in frame.columns if not (is_public(name) or name in _DESCRIPTIVE)}

    skus = text_of(frame, "sku")
    parent_of, chosen = {}, {}
    for sku, variations in zip(skus, text_of(frame, "configurable_variations"), strict=True):
        for variation in map(_pairs, (variations or "").split("|")):
            if child := variation.pop("sku", None):
                parent_of[child], chosen[child] = sku, variation
    extras = [
        _pairs(cell or "") | chosen.get(sku, {})
        for sku, cell in zip(skus, text_of(frame, "additional_attributes"), strict=True)
    ]
    names = dict.fromkeys(name for extra in extras for name in extra if name not in frame)
    paths = text_of(frame, "categories").str.replace_all(r"(^|,)Default Category(/|\b)", "${1}")
    frame = frame.with_columns(
        *(pl.Series(name, [extra.get(name) for extra in extras], pl.String) for name in names),
        parent=pl.Series([parent_of.get(sku) for sku in skus], dtype=pl.String),
        categories=paths.str.replace_all("/", " > "),
        product_online=text_of(frame, "product_online").replace("2", "0"),
        visibility=text_of(frame, "visibility").replace(_VISIBILITY),
    )
    choices = frozenset(name for variation in chosen.values() for name in variation)
    return Products(
        frame, choices, choices=choices, settings=frozenset({*settings, "product_type"})
    )


def _pairs(cell: str) -> dict[str, str]:
    """From "color=Red,size=S". A value may hold commas of its own."""
    pairs = (pair.partition("=") for pair in re.split(r",(?=\w+=)", cell))
    return {column_name(name): value.strip('"') for name, _, value in pairs if value}


PRODUCTS = ProductsLayout(
    "Magento products", ("sku", "attribute_set_code|product_online"), _products
)

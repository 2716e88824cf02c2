"""Shopify's exports of products and orders, and its Product Reviews app."""

import polars as pl

from whyrec.data.shops.layout import (
    Layout,
    Products,
    ProductsLayout,
    pivot_name_value_columns,
    text_of,
)
from whyrec.data.values.cells import only

REVIEWS = Layout(
    "Shopify",
    ("email", "product_handle", "state"),
    {"user": ("email",), "item": ("product_handle",), "status": ("state",)},
)
# "Name" is the order's number. "Id" is the order's too, and only its first line has one.
ORDERS = Layout(
    "Shopify orders",
    ("Name", "Lineitem name|Lineitem sku"),
    {"order": ("Name",), "user": ("Email",), "time": ("Created at",), "id": ("Lineitem id",)},
)

_SETTINGS = (
    "variant_compare_at_price",
    "compare_at_price",
    "unit_price_",
    "included_",
    "price_",
    "template_suffix",
)


def _products(frame: pl.DataFrame) -> Products:
    """Shopify writes a row for each variant and picture, and fills in only a product's first."""
    handles = text_of(frame, "handle", "url_handle")
    pairs = []
    for number in (1, 2, 3):
        names = text_of(frame, f"option{number}_name").alias("name").to_frame()
        name = names.select(pl.col("name").forward_fill().over(handles)).to_series()
        # A product with no choices has one option, "Title", whose value is "Default Title".
        values = text_of(frame, f"option{number}_value")
        pairs.append((only(name, values.ne_missing("Default Title")), values))
    options = pivot_name_value_columns(frame, pairs)
    frame = frame.with_columns(
        *options, url=text_of(frame, "url").fill_null("/products/" + handles)
    )

    # With no tracker, Shopify sells a variant whatever its count says.
    for tracker in (
        "variant_inventory_tracker",
        "inventory_tracker",
        "variant_inventory_management",
    ):
        if tracker in frame:
            frame = frame.with_columns(track_inventory=pl.col(tracker).is_not_null())
    choices = frozenset(option.name for option in options)
    settings = frozenset(name for name in frame.columns if name.startswith(_SETTINGS))
    return Products(
        frame,
        public=choices | {"vendor"},
        choices=choices,
        settings=settings,
        has_variant_rows=True,
    )


PRODUCTS = ProductsLayout(
    "Shopify products",
    ("Handle|URL handle", "Body (HTML)|Option1 Value|Variant SKU|Published on online store"),
    _products,
)

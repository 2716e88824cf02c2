"""WooCommerce's export of products, and its reviews and orders from plug-ins or its REST API."""

import re
from datetime import date

import polars as pl

from whyrec.data.shops.layout import (
    Layout,
    Products,
    ProductsLayout,
    pivot_name_value_columns,
    text_of,
)
from whyrec.data.values.cells import only
from whyrec.data.words import split_names

# Every guest has the id 0, so customers are known by their e-mail address.
COMMENTS = Layout(
    "WooCommerce",
    ("comment_author_email", "comment_post_ID"),
    {"user": ("comment_author_email",), "item": ("comment_post_ID",)},
)
API_REVIEWS = Layout(
    "WooCommerce API",
    ("reviewer_email", "product_id", "date_created_gmt"),
    {"user": ("reviewer_email",), "time": ("date_created_gmt",)},
)
ORDERS = Layout(
    "WooCommerce orders",
    ("billing_email", "order_id|order_number|order_key", "status|order_status"),
    {"user": ("billing_email",), "order": ("order_id", "order_number", "id")},
)

_SETTINGS = split_names(
    "type is_featured sold_individually position upsells cross_sells grouped_products button_text "
    "shipping_class date_sale_price_starts date_sale_price_ends sale_price"
)


def _products(frame: pl.DataFrame) -> Products:
    kinds = text_of(frame, "type").fill_null("")
    numbers = [m[1] for name in frame.columns if (m := re.fullmatch(r"attribute_(\d+)_name", name))]
    pairs, invisible, varied = [], [], []
    for number in numbers:
        names = text_of(frame, f"attribute_{number}_name")
        # Values are listed with commas. A comma inside one has a backslash before it.
        values = text_of(frame, f"attribute_{number}_value_s", f"attribute_{number}_values")
        values = values.str.replace_all(r"([^\\]),\s*", "${1}|").str.replace_all(r"\\,", ",")
        pairs.append((names, values))
        invisible.append(
            (only(names, text_of(frame, f"attribute_{number}_visible") == "0"), values)
        )
        varied.append((only(names, kinds.str.contains("variation")), values))
    attributes = pivot_name_value_columns(frame, pairs)
    choices = frozenset(column.name for column in pivot_name_value_columns(frame, varied))
    hidden = (
        frozenset(column.name for column in pivot_name_value_columns(frame, invisible)) - choices
    )
    settings = {name for name in frame.columns if name.startswith(("attribute_", "meta_"))}

    # A parent is named by its SKU, or as "id:44". Its own stock only sums up its variations'.
    ids, skus, parents = text_of(frame, "id"), text_of(frame, "sku"), text_of(frame, "parent")
    id_of = {sku: id_ for sku, id_ in zip(skus, ids, strict=True) if sku and id_}
    frame = frame.with_columns(
        *attributes,
        parent=parents.replace(id_of).str.strip_prefix("id:"),
        in_stock=only(text_of(frame, "in_stock"), ~kinds.str.contains(r"\bvariable\b")),
        price=_sale_prices(frame).fill_null(text_of(frame, "regular_price")),
    )
    public = frozenset(column.name for column in attributes) - hidden
    return Products(
        frame, public, hidden | {"regular_price"}, choices, frozenset({*settings, *_SETTINGS})
    )


def _sale_prices(frame: pl.DataFrame) -> pl.Series:
    today = date.today().isoformat()
    starts, ends = (
        text_of(frame, f"date_sale_price_{end}").str.head(10).fill_null(today)
        for end in ("starts", "ends")
    )
    return only(text_of(frame, "sale_price"), (starts <= today) & (ends >= today))


PRODUCTS = ProductsLayout(
    "WooCommerce products",
    ("Type", "Name", "Visibility in catalog|Regular price|Attribute 1 name"),
    _products,
)

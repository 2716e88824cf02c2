"""Okendo's reviews, which need only one of a handle, a product id and a SKU."""

from whyrec.data.shops.layout import Layout

REVIEWS = Layout(
    "Okendo",
    ("name", "body", "dateCreated", "handle|productId|sku"),
    {"user": ("email", "name"), "item": ("handle", "productId", "sku")},
)

"""Trustpilot's export of reviews. Only those with a SKU are of a product."""

from whyrec.data.shops.layout import Layout

REVIEWS = Layout(
    "Trustpilot",
    ("Review Id", "Review Stars|consumer_name", "Review Content|content"),
    {"rating": ("Review Stars", "stars"), "time": ("Review Created (UTC)", "created_at")},
)

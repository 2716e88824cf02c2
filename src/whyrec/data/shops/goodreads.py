"""Goodreads' reviews, as researchers have published them."""

from whyrec.data.shops.layout import Layout

REVIEWS = Layout(
    "Goodreads",
    ("user_id", "book_id", "date_added"),
    {"item": ("book_id",), "time": ("date_added",)},
)

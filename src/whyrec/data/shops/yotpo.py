"""Yotpo's export of reviews. Its "Comment" columns hold the shop's reply."""

from whyrec.data.shops.layout import Layout

REVIEWS = Layout(
    "Yotpo",
    ("Review Score", "Review Content", "Reviewer Email"),
    {"user": ("Reviewer Email",), "time": ("Review Creation Date",), "text": ("Review Content",)},
)
WHOLE_SHOP = "yotpo_site_reviews"

"""Judge.me's export of reviews."""

from whyrec.data.shops.layout import Layout

# A review that is "not-yet" curated is on the site only if the shop publishes automatically. The
# export does not say whether it does, so such a review is pending.
REVIEWS = Layout(
    "Judge.me",
    ("reviewer_email", "product_id|product_handle", "curated"),
    {"user": ("reviewer_email",), "time": ("review_date",)},
)
WHOLE_SHOP = "judgeme-shop-reviews"

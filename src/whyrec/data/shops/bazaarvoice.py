"""The reviews that Bazaarvoice's Conversations API returns."""

from whyrec.data.shops.layout import Layout

REVIEWS = Layout(
    "Bazaarvoice",
    ("ProductId", "AuthorId", "SubmissionTime"),
    {"user": ("AuthorId",), "time": ("SubmissionTime",)},
)

"""What exports call their columns. To support another export, add a row to `LAYOUTS`."""

# ruff: noqa: E501

from collections.abc import Mapping
from dataclasses import dataclass

from whyrec.data.table import RawTable


@dataclass(frozen=True)
class Layout:
    name: str
    user: str
    item: str
    rating: str
    time: str
    title: str = ""
    text: str = ""
    told_by: str = ""
    """A column that, with `user` and `item`, tells this export from the others."""


# fmt: off
LAYOUTS = (
    Layout("Amazon 2014 or 2018", "reviewerID", "asin", "overall", "unixReviewTime", "summary", "reviewText"),
    Layout("Amazon 2023", "user_id", "parent_asin", "rating", "timestamp", "title", "text"),
    Layout("Amazon customer reviews", "customer_id", "product_id", "star_rating", "review_date", "review_headline", "review_body", told_by="star_rating"),
    Layout("Yelp", "user_id", "business_id", "stars", "date", text="text"),
    Layout("Goodreads", "user_id", "book_id", "rating", "date_added", text="review_text", told_by="date_added"),
    Layout("Judge.me", "reviewer_email", "product_id", "rating", "review_date", "title", "body", told_by="curated"),
    Layout("Shopify", "email", "product_handle", "rating", "created_at", "title", "body", told_by="state"),
    Layout("Yotpo", "Reviewer Email", "Product ID", "Review Score", "Review Creation Date", "Review Title", "Review Content", told_by="Review Score"),
    Layout("WooCommerce", "comment_author_email", "comment_post_ID", "rating", "comment_date", text="comment_content"),
)
# fmt: on

ROLES = ("user", "item", "rating", "time", "title", "text")

# Best first. The exports' own names come after these, and the last resorts after those.
_COMMON = {
    "user": "user user_id customer_id reviewer_id uid member_id author_id buyer_id shopper_id "
    "client_id account_id steam_id user_email customer_email email_address billing_email",
    "item": "item item_id product_id parent_asin asin movie_id game_id app_id article_id iid",
    "rating": "rating stars star_rating review_rating user_rating",
    "time": "time timestamp date datetime created_at review_date",
    "title": "title review_title",
    "text": "text review_text review_body",
}
# As in "Customer No", which must come before "Customer name".
_NUMBERED = {"user": "customer client member user reviewer", "item": "article product item"}
_NUMBER_WORDS = ("no", "nr", "num", "number", "code")
_LAST_RESORT = {
    "user": "customer reviewer username buyer shopper user_name customer_name reviewer_name author "
    "comment_author",
    "item": "sku product_sku lineitem_sku handle isbn product movie book game product_name "
    "product_title item_name",
    "rating": "score ratings stars_given voted_up recommended is_recommended thumbs "
    "thumbs_up thumb liked",
    "time": "reviewTime created date_created created_on reviewed_at posted_at submitted_at "
    "published_at order_date ordered_at purchase_date purchased_at invoice_date submitted",
    "title": "headline heading subject",
    "text": "review content comment comments feedback reviews customer_review customer_comment",
}
NAMES: Mapping[str, list[str]] = {
    role: [
        *_COMMON[role].split(),
        *filter(None, (getattr(layout, role) for layout in LAYOUTS)),
        *(f"{noun}_{word}" for noun in _NUMBERED.get(role, "").split() for word in _NUMBER_WORDS),
        *_LAST_RESORT[role].split(),
    ]
    for role in ROLES
}
# Headers that may be the review's text, or as well the shop's reply to it.
PERHAPS_TEXT = r"(comments?|text|body|content|feedback|opinion|message|review)$"
# Some exports repeat the product's name on each review.
ITEM_TITLE_IN_REVIEWS = ("product_title", "product_name", "item_title", "item_name")

CATALOGUE_NAMES: Mapping[str, list[str]] = {
    "item": [*NAMES["item"], "id", "variant_sku"],
    "title": ["title", "name", *ITEM_TITLE_IN_REVIEWS, "movie_title", "book_title", "app_name"],
    "description": ["description", "body_html", "product_description", "short_description"],
}
GRAPH_NAMES: Mapping[str, list[str]] = {
    "head": ["head", "head_id", "subject", "source", "h"],
    "relation": ["relation", "relation_id", "predicate", "r"],
    "tail": ["tail", "tail_id", "object", "target", "t"],
}
ENTITY_NAMES: Mapping[str, list[str]] = {
    "entity": ["entity", "entity_id", "id", "node"],
    "name": ["name", "entity_name", "label", "title"],
}
LINK_NAMES: Mapping[str, list[str]] = {"item": ["item_id"], "entity": ["entity_id"]}

# For each moderation column, the values with which a shop holds a review back.
_HELD = (
    "spam|unpublished|not published|pending|rejected|declined|denied|hidden|trash|post-trashed|"
    "deleted|removed|archived|draft|unapproved|not approved|disapproved|hold|flagged|escalated"
)
_NO = f"0|false|f|no|n|{_HELD}"
_YES = "1|true|t|yes|y"
HELD_REVIEWS: Mapping[str, str] = {
    **dict.fromkeys(("status", "state", "review_status", "moderation_status", "curated"), _HELD),
    **dict.fromkeys(
        ("comment_approved", "approved", "is_approved", "published", "is_published"), _NO
    ),
    **dict.fromkeys(("spam", "is_spam", "hidden", "deleted", "is_deleted"), _YES),
}
HELD_ORDERS: Mapping[str, str] = dict.fromkeys(
    ("status", "order_status", "financial_status"), "(wc-)?(cancell?ed|failed|voided)"
)


def layout_of(table: RawTable) -> Layout | None:
    for layout in LAYOUTS:
        if all(table.find([name]) for name in (layout.user, layout.item, layout.told_by) if name):
            return layout
    return None


def candidates(table: RawTable, role: str) -> list[str]:
    """The table's columns that could play this role, best first."""
    layout = layout_of(table)
    own = getattr(layout, role) if layout else ""
    return table.find(filter(None, [role, own, *NAMES[role]]))

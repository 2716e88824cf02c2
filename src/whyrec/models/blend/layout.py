"""The names of the signals, and what each is called in a reason."""

# Item-to-item tables, each with its kind of reason and its weight in drawing up the shortlist.
TABLES = {
    "ease": ("similar_item", 1.0),
    "plain_ease": ("similar_item", 0.0),
    "count": ("similar_item", 0.3),
    "together": ("similar_item", 1.0),
    "two_steps": ("similar_item", 0.7),
    "same_day": ("similar_item", 0.3),
    "soon_after": ("similar_item", 0.3),
    "same_aspect": ("similar_item", 0.0),
    "text": ("similar_reviews", 0.7),
    "text_then_together": ("similar_reviews", 0.4),
    "attributes": ("shared_attribute", 0.5),
    "attributes_then_together": ("shared_attribute", 0.3),
    "links_to": ("linked_item", 1.0),
    "linked_from": ("linked_item", 0.5),
    "two_links": ("linked_item", 0.7),
    # These rows belong to users, and follow the items' rows.
    "own_words": ("your_words", 0.0),
    "liked_terms": ("your_praise", 0.0),
}
USER_TABLES = ("own_words", "liked_terms")

# Each item of a history counts three ways: plainly, by how recent it is, and if it was rated low.
WEIGHTINGS = {
    "": tuple(TABLES),
    "recent ": ("together", "two_steps", "soon_after", "text", "attributes"),
    "low-rated ": ("together", "attributes"),
}

# Inner products of a user's vector and an item's.
VECTORS = {
    "broad_taste": "similar_item",
    "fine_taste": "similar_item",
    "taste_and_content": "similar_item",
    "same_period": "same_period",
    "aspects_discussed": "aspect_fit",
    "aspects_praised": "aspect_fit",
}
HISTORY_VECTORS = ("broad_taste", "fine_taste", "taste_and_content")

ITEM_FACTS = {
    "popularity": "popular",
    "buyers_activity": "popular",
    "mean_rating": "rating",
    "trend_short": "trending",
    "trend_medium": "trending",
    "trend_long": "trending",
    "age": "trending",
    "quiet_for": "trending",
}
# The kind of reason for an item that is below the catalogue's average on each of these.
OPPOSITES = {"popularity": "niche", "trend_medium": "quiet", "mean_rating": "low_rating"}
# The weights of the last, which is always 1, are the networks' biases.
USER_FACTS = ("length", "mainstream", "idle_for", "span", "one")

# Kinds of reason that name an item of the history.
PAIRWISE_KINDS = (
    "similar_item",
    "similar_reviews",
    "shared_attribute",
    "linked_item",
    "related_item",
)

"""The Yelp Open Dataset."""

from whyrec.data.shops.layout import Layout

REVIEWS = Layout("Yelp", ("user_id", "business_id"), {"item": ("business_id",)})

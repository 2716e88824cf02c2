"""Amazon's reviews, as researchers and Amazon have published them."""

from whyrec.data.shops.layout import Layout

REVIEWS_2014 = Layout("Amazon 2014 or 2018", ("reviewerID", "asin"), {"time": ("unixReviewTime",)})
REVIEWS_2023 = Layout("Amazon 2023", ("user_id", "parent_asin"), {"item": ("parent_asin",)})
CUSTOMER_REVIEWS = Layout("Amazon customer reviews", ("customer_id", "product_id", "star_rating"))

"""Writes `format-1-shop.zip`, a synthetic shop in use. Run it with commit 11828b2 installed."""

import shutil
import tempfile
from pathlib import Path

import whyrec

REVIEWS = [
    {"user": user, "item": item, "rating": 4, "time": "2024-03-01", "text": text}
    for user, item, text in [
        ("Pat@Example.com", "mug", "The quality is excellent."),
        ("pat@example.com", "cap", "The price is excellent."),
        ("Gone@Example.com", "mug", "The price is terrible."),
        ("ann", "mug", "The quality is terrible. Call me on (415) 555-0132 about the awful price."),
        ("ann", "cap", None),
        ("bob", "cap", None),
        (None, "tee", "The price is awful."),
    ]
]
ORDERS = [{"user": "bob", "item": item, "time": "2024-01-01"} for item in ("mug", "tee")]
ITEMS = [
    {"item": item, "title": item.title(), "brand": "Oak", "price": 5, "factory": "Darkmill"}
    for item in ("mug", "cap", "tee")
]


def write(folder, model):
    export = {"items": ITEMS, "interactions": ORDERS, "aspects": "quality,price"}
    shop = whyrec.fit(REVIEWS, **export, model=model, out=folder)
    shop.add_reviews([{"user": "early", "item": "tee", "rating": 5}, {"user": "cy", "item": "mug"}])
    shop.add_reviews([{"user": "ann", "item": "cap", "rating": 1}])
    shop.delete_user("Gone@Example.com")
    shop.update_items({"item": "mug", "attributes": {"price": 7}})
    shop = shop.refit()
    shop.add_reviews(
        [{"user": "Late@Example.com", "item": "tee", "text": "The quality is superb."}]
    )
    shop.add_reviews([{"user": "cy", "item": "cap"}])
    shop.delete_review("bob", "tee")
    shop.delete_review(review=6)
    shop.update_items([{"item": "cap", "available": False}, {"item": "new", "title": "New"}])
    shop.journal.scrub()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        for name in ("blend", "mf"):
            write(Path(scratch, name), name)
        shutil.make_archive(Path(__file__).with_name("format-1-shop"), "zip", scratch)

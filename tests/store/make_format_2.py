"""Writes `format-2.zip`: a small synthetic shop in use, for each model. Run it with 0.2.0."""

import json
import shutil
import tempfile
from pathlib import Path

import whyrec
from whyrec.models import MODELS, model_class

TEXTS = ["The price is excellent.", "The handle broke.", "The quality is great.", None]
REVIEWS = [
    {"user": f"u{n % 12}", "item": f"p{n * 3 % 7}", "rating": 1 if n % 4 == 1 else 5}
    | {"time": f"2024-03-{1 + n % 28:02}", "text": TEXTS[n % 4]}
    for n in range(40)
]
ORDERS = [
    {"user": f"u{n // 2}", "item": f"p{n % 7}-large", "order": n // 2, "time": "2024-04-01"}
    for n in range(10)
]
ITEMS = [
    {"item": f"p{n}-{size}", "item_group_id": f"p{n}", "title": f"Pan {n}", "size": size}
    | {"brand": "Oak" if n % 2 else "Elm", "price": 5 + n}
    for n in range(7)
    for size in ("small", "large")
]
SMALL = {"epochs": 2, "patience": 0, "dimensions": 8}


def write(folder, name):
    fields = model_class(name).settings_class.model_fields
    shop = whyrec.fit(
        REVIEWS,
        items=ITEMS,
        interactions=ORDERS,
        aspects="quality,price,durability",
        model=name,
        settings={key: value for key, value in SMALL.items() if key in fields},
        out=folder,
    )
    shop.add_reviews({"user": "posted", "item": "p1", "text": "The lid leaks. It smells of acme."})
    shop.add_events([{"user": "posted", "item": "p2-small", "order": "A"}])
    shop.delete_user("u11")
    shop.update_items([{"item": "p6", "available": False}, {"item": "new", "title": "New"}])
    shop.block_words("acme")
    shop.hide_quote((quote := shop.item("p0").pros[0]).review_id, quote.text)
    shop.live.journal.scrub()


def scores(model):
    users = "u7", "posted", "nobody"
    return {user: {card.item: card.score for card in model.recommend(user)} for user in users}


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        for name in MODELS:
            write(folder := Path(scratch, name), name)
            Path(scratch, f"{name}.json").write_text(json.dumps(scores(whyrec.load(folder))))
        shutil.make_archive(Path(__file__).with_name("format-2"), "zip", scratch)

"""A small synthetic camping shop, in which each product is known for one or two things."""

from datetime import datetime, timedelta

import polars as pl
import pytest

import whyrec

SAID = {
    "sieve": [
        "This tent leaks badly, which is awful.",
        "Terrible seams, it leaks every night.",
        "It leaks at the corners and ruined our trip.",
        "Horrible, the roof leaks.",
    ],
    "fortress": [
        "This tent never leaks, which is great.",
        "Excellent seams, it does not leak at all.",
        "It kept us perfectly dry through heavy rain.",
        "Wonderful, the roof never leaks.",
    ],
    "playhouse": [
        "My kids love playing in it.",
        "Great for children, and the colours are lovely.",
        "The kids had a wonderful time.",
    ],
    "whisper": [
        "This pump is wonderfully light.",
        "It is nice and light to carry.",
        "The motor is pleasantly quiet.",
        "It is not noisy at all, which I love.",
    ],
    "roar": [
        "I love how light this pump is.",
        "Very light, which is great.",
        "The motor is horribly noisy.",
        "It is far too noisy, I hate it.",
    ],
    "anvil": [
        "This pump is not light at all, sadly.",
        "The battery lasts about 6 hours on one charge.",
        "It comes with a carrying bag and two nozzles.",
        "I bought it in March.",
    ],
    "laterne": ["Der Akku hält sehr lange und ist wirklich gut.", "Das Licht ist schön hell."],
}
ITEMS = pl.DataFrame(
    {
        "item": [*SAID, "kettle"],
        "title": [*(f"The {name.title()}" for name in SAID), "Folding Kettle"],
        "description": [*[None] * len(SAID), "Made of titanium. It is dishwasher safe."],
        "color": ["green", "blue", "red", "blue", "green", "red", "blue", "purple"],
        "supplier": ["Walrus Trading"] * 8,
    }
)


@pytest.fixture(scope="session")
def camping_reviews():
    rows = [
        (f"camper-{item}-{n}", item, datetime(2026, 1, 1) + timedelta(days=9 * n), text)
        for item, texts in SAID.items()
        for n, text in enumerate(texts)
    ]
    rows.append(("camper-kettle-0", "kettle", datetime(2026, 1, 1), "It arrived on Monday."))
    return pl.DataFrame(rows, ["user", "item", "time", "text"], orient="row")


@pytest.fixture(scope="session")
def camping(camping_reviews):
    """It has no stars, so only the words can tell the products apart. Do not change it."""
    return whyrec.fit(camping_reviews, items=ITEMS, model="popular")


@pytest.fixture
def camping_folder(camping, tmp_path):
    camping.save(tmp_path / "model")
    return tmp_path / "model"

"""A shop of a few rows, for tests that check every one of them."""

import polars as pl

import whyrec

REVIEWS = [
    {"user": "ann", "item": "mug", "rating": 5, "time": "2024-03-01"},
    {"user": "ann", "item": "cap", "rating": 4, "time": "2024-03-02"},
    {"user": "bob", "item": "cap", "rating": 2, "time": "2024-03-03"},
    {"user": "cy", "item": "tee", "rating": 3, "time": "2024-03-04"},
]
ORDERS = [
    {"user": "bob", "item": "mug", "order": "1", "time": "2024-01-05 10:00:00", "quantity": 3},
    {"user": "bob", "item": "mug", "order": "2", "time": "2024-02-05 10:00:00", "quantity": 1},
]


def fit(reviews=REVIEWS, orders=ORDERS, **arguments):
    """The quickest model, since these tests are about the tables."""
    frames = {"interactions": pl.DataFrame(orders)} if orders else {}
    return whyrec.fit(
        pl.DataFrame(reviews, infer_schema_length=None), model="popular", **frames, **arguments
    )


def ratings(model):
    """Every review that stands."""
    return {
        (user, owned.item): owned.rating
        for user in model.users
        for owned in model.history(user)
        if owned.rating is not None
    }


def purchases(model):
    return {
        (user, owned.item): owned.purchases
        for user in model.users
        for owned in model.history(user)
        if owned.purchases
    }

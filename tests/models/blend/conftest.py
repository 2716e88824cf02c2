from dataclasses import replace
from datetime import timedelta

import numpy as np
import polars as pl
import pytest

import whyrec
from whyrec.data.corpus import EVENT_KINDS, EVENT_SCHEMA


@pytest.fixture(scope="session")
def busy_shop(shop):
    """The synthetic shop, with random orders and browsing, so that every signal is in use."""
    corpus, rng = whyrec.read_corpus(shop[0], items=shop[1]), np.random.default_rng(0)
    users, items = corpus.user_ids.to_list(), corpus.item_ids.to_list()
    first, span = corpus.reviews["time"].min(), np.ptp(corpus.reviews["time"].to_list()).days
    rows = []
    for order in range(900):
        user, time = int(rng.integers(150)), first + timedelta(rng.uniform(0, span))
        kind = rng.choice(EVENT_KINDS, p=[0.6, 0.1, 0.2, 0.1])
        for item in (user + rng.integers(9, size=3)) % len(items):
            rows.append(
                (users[user] if user else None, items[item], kind, time, str(order), 1, None)
            )
    linked = pl.DataFrame({"head": items[:-1], "relation": "fits", "tail": items[1:]})
    unsold = corpus.items.head(1).with_columns(item=pl.lit("unsold"))
    return replace(
        corpus,
        events=pl.DataFrame(rows, EVENT_SCHEMA, orient="row"),
        graph=pl.concat([corpus.graph, linked]),
        items=pl.concat([corpus.items, unsold]),
    )

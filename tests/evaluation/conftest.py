import numpy as np
import polars as pl
import pytest

from whyrec.data.corpus import positions
from whyrec.ranking import random_split


@pytest.fixture(scope="session")
def marked(shop):
    """The synthetic shop's reviews, with a column `part` of train and test."""
    reviews = shop[0]
    users = positions(reviews["user"], reviews["user"].drop_nulls().unique().sort())
    is_test = random_split(users, (4, 1), np.random.default_rng(5)) == 1
    return reviews.with_columns(part=pl.Series(np.where(is_test, "test", "train")))

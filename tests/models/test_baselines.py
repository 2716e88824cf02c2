from datetime import datetime, timedelta

import numpy as np
import polars as pl
import pytest
from scipy import sparse

import whyrec
from whyrec.models import mf
from whyrec.models.base import Settings
from whyrec.models.least_squares import solve_rows
from whyrec.models.validation import choose_unset, is_surely_better, slices
from whyrec.recommender.fitting import prepare


@pytest.fixture(scope="module")
def data(shop):
    return prepare(shop[0])


def test_the_row_solver_matches_a_direct_one():
    rng = np.random.default_rng(0)
    targets = sparse.random_array((30, 50), density=0.2, rng=rng).toarray()
    targets[3], targets[4] = 0, 1
    features = rng.normal(size=(50, 12)).astype(np.float32)
    for row, found in zip(targets, solve_rows(sparse.csr_array(targets), features), strict=True):
        own = features[row != 0]
        exact = np.linalg.solve(np.eye(12) + own.T @ own, own.T @ row[row != 0])
        np.testing.assert_allclose(found, exact, atol=5e-3)


def test_each_user_minimises_the_weighted_loss_over_all_items(data):
    settings = mf.FactorSettings(dimensions=8, penalty=2, confidence=15)
    users, items = mf.factors_of_choices(data, settings, 0)
    ridge = 2 * 16**mf.PENALTY_POWER * np.eye(8)
    for user, chosen in enumerate(data.histories.matrix(data.item_count).toarray()[:20]):
        weighted = items.T * (1 + 15 * chosen)
        exact = np.linalg.solve(weighted @ items + ridge, weighted @ chosen)
        np.testing.assert_allclose(users[user], exact, atol=0.01 * np.abs(exact).max())


def test_factorising_ratings_predicts_unseen_stars():
    rng = np.random.default_rng(0)
    taste = np.outer(rng.choice([-1, 1], 80), rng.choice([-1, 1], 60))
    stars = 3 + taste + rng.uniform(-0.5, 0.5, (80, 1)) + rng.uniform(-0.5, 0.5, 60)
    users, items = np.nonzero(rng.random(stars.shape) < 0.5)
    reviews = pl.DataFrame({"user": users, "item": items, "rating": stars[users, items]})
    settings = {"feedback": "ratings", "dimensions": 2, "penalty": 0.5}
    unseen = whyrec.fit(reviews, model="mf", settings=settings).recommend_all(k=60)
    truth = stars[unseen["user"].cast(int), unseen["item"].cast(int)]
    assert np.abs(unseen["score"].to_numpy() - truth).mean() < 0.1


def test_factorising_ratings_needs_ratings(shop):
    with pytest.raises(whyrec.InputError, match="needs ratings"):
        whyrec.fit(shop[0].select("user", "item"), model="mf", settings={"feedback": "ratings"})


def test_mf_takes_the_shared_patience_0_as_a_command_gives_it():
    assert mf.FactorSettings.parse({"patience": "0"}).patience == 0
    with pytest.raises(whyrec.InputError, match="patience"):
        mf.FactorSettings.parse({"patience": "5"})


def test_mf_chooses_only_what_is_unset(shop):
    chosen = whyrec.fit(shop[0], model="mf", settings={"confidence": 7}).model.settings
    assert chosen.confidence == 7
    assert chosen.penalty in mf.GRID["penalty"]


def shop_with_fashions(lifetime_days):
    """Items go on sale one after another, and each sells for so long. Early ones sell the most."""
    rng = np.random.default_rng(0)
    items = np.floor(200 * rng.random(6000) ** 1.5).astype(int)
    days = (5 * items + rng.uniform(0, lifetime_days, len(items))) % 1000
    times = [datetime(2020, 1, 1) + timedelta(day) for day in days]
    return pl.DataFrame({"user": rng.integers(0, 500, len(items)), "item": items, "time": times})


def test_popular_counts_every_row_alike_however_fashions_change():
    reviews = shop_with_fashions(200).unique(["user", "item"]).cast({"item": pl.String})
    counts = dict(reviews["item"].value_counts().rows())
    listed = whyrec.fit(reviews, model="popular").recommend_all(k=5)
    assert listed["score"].to_list() == [counts[item] for item in listed["item"]]


def test_trending_follows_fashion_only_where_there_is_any():
    changing = shop_with_fashions(200).filter(pl.col("time") > datetime(2020, 9, 1))
    fleeting, lasting = (
        whyrec.fit(s, model="trending") for s in (changing, shop_with_fashions(1000))
    )
    assert 0 < fleeting.model.settings.half_life_days <= 90
    assert int(fleeting.recommend_all(k=1)["item"].mode()[0]) > 120
    assert int(lasting.recommend_all(k=1)["item"].mode()[0]) < 5


@pytest.mark.parametrize("model", ["popular", "trending"])
def test_rows_are_counted_where_there_are_no_times(model):
    reviews = pl.DataFrame({"user": list("abcabd"), "item": list("xxxyyz")})
    found = whyrec.fit(reviews, model=model).recommend("d")
    assert [(each.item, each.score) for each in found] == [("x", 3), ("y", 2)]


class Noise(Settings):
    one: float | None = None
    other: float | None = None


def noisy_oracle(data):
    """Knows every row, and is the more confused the further its settings are from (1, 4)."""
    truth = data.histories.matrix(data.item_count).toarray()
    noise = np.random.default_rng(0).normal(size=truth.shape).astype(np.float32)

    def fit(rest, settings):
        scores = truth + noise * (0.5 + abs(settings.one - 1) + abs(settings.other - 4)) / 2
        return lambda histories: scores[histories.users]

    return fit


def test_the_search_climbs_to_the_best_rung_of_each_ladder(data):
    ladders = {"one": range(7), "other": range(5)}
    assert choose_unset(Noise(), ladders, data, noisy_oracle(data), 0) == Noise(one=1, other=4)
    assert choose_unset(Noise(one=2), ladders, data, noisy_oracle(data), 0) == Noise(one=2, other=4)


def test_a_gain_must_stand_out_from_luck(data):
    parts, fit, worse = slices(data, 0), noisy_oracle(data), Noise(one=3, other=4)
    assert is_surely_better(Noise(one=1, other=4), worse, parts, fit)
    assert not is_surely_better(Noise(one=2.999, other=4), worse, parts, fit)
    assert not is_surely_better(worse, Noise(one=1, other=4), parts, fit)


def test_the_latest_slice_is_later_than_its_training_rows(data):
    rest, held_out = slices(data, 0)["latest"]
    assert np.nanmax(rest.histories.days) < held_out.days.min()

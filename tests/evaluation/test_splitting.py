import polars as pl
import pytest

import whyrec
from whyrec.evaluation import split
from whyrec.evaluation.splitting import TEST, TRAIN, VALIDATION


def test_the_default_is_by_time_where_there_are_times(shop):
    made = split(shop[0])
    assert made.rows(TRAIN)["time"].max() < made.rows(TEST)["time"].min()
    assert len(made.rows(TEST)) == pytest.approx(0.15 * len(shop[0]), rel=0.05)
    assert split(shop[0].drop("time")).method == "random"
    assert split(shop[0].with_columns(pl.min("time"))).method == "random"


def test_a_random_split_follows_its_seed_and_ratios(shop):
    one, same, other = (split(shop[0], "random", ratios=(6, 2, 2), seed=s) for s in (1, 1, 2))
    assert one.parts.tolist() == same.parts.tolist() != other.parts.tolist()
    assert len(one.rows(VALIDATION)) == pytest.approx(0.2 * len(shop[0]), rel=0.1)


def test_a_split_by_items_holds_out_whole_items_that_have_attributes(shop):
    described = shop[1].head(30)
    with pytest.warns(whyrec.WhyrecWarning, match="match no id"):
        made = split(shop[0], "items", items=described)
    held = set(made.rows(TEST)["item"])
    assert len(held) == 6
    assert held <= set(described["item"]) - set(made.rows(TRAIN)["item"])


def test_leave_one_out_tests_each_users_latest_row_and_never_their_only_one():
    days = ["2020-03-01", "2020-01-01", None, "2020-02-01", "2020-05-01", "2020-06-01"]
    reviews = pl.DataFrame({"user": [*"aaab", None, None], "item": list("xyzxyz"), "time": days})
    assert split(reviews, "leave-one-out").test.select("user", "item").rows() == [("a", "x")]


def test_leave_one_out_draws_by_the_seed_where_there_are_no_times(shop):
    one, other = (split(shop[0].drop("time"), "leave-one-out", seed=s).test for s in (0, 1))
    assert one["user"].is_unique().all()
    assert set(one["user"]) == set(other["user"])
    assert not one.equals(other)


def test_min_reviews_holds_for_users_and_items(shop):
    kept = split(shop[0], min_reviews=8).data.corpus.reviews.drop_nulls("user")
    assert 0 < len(kept) < len(shop[0])
    assert min(kept[side].unique_counts().min() for side in ("user", "item")) >= 8


def test_a_column_may_be_typed_loosely_and_orders_need_none():
    reviews = pl.DataFrame({"user": "a", "item": list("xyz"), "Set": [" Train", "VAL", "test "]})
    orders = pl.DataFrame({"user": "a", "item": list("xw")})
    made = split(reviews, "column:set", interactions=orders)
    assert made.parts.tolist() == [TRAIN, VALIDATION, TEST, TRAIN]


@pytest.mark.parametrize(
    ("method", "arguments", "message"),
    [
        ("column:part", {}, "data row 2 has 'tset'"),
        ("column:missing", {}, "missing"),
        ("column:part", {"ratios": (1, 1)}, "does not go with"),
        ("latest", {}, "takes random, time, leave-one-out"),
        ("leave-one-out", {"ratios": (1, 1)}, "does not go with"),
        ("time", {}, "needs times"),
        ("items", {}, "needs items with attributes"),
        ("random", {"ratios": (80,)}, "two or three positive"),
        ("random", {"ratios": (80, float("nan"))}, "two or three positive"),
        ("random", {"min_reviews": 5}, "lower --min-reviews"),
    ],
)
def test_a_split_that_cannot_be_made_is_refused(method, arguments, message):
    reviews = pl.DataFrame({"user": "a", "item": list("xy"), "part": ["train", "tset"]})
    with pytest.raises(whyrec.InputError, match=message):
        split(reviews, method, **arguments)

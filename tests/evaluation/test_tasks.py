from datetime import datetime, timedelta

import numpy as np
import polars as pl
import pytest

import whyrec
from whyrec.evaluation import Holdout, OutsideLists


@pytest.fixture(scope="module")
def orders():
    """Each week, a customer orders their own tea, and some torch with its battery."""
    rng, rows = np.random.default_rng(0), []
    for week in range(14):
        for user in range(30):
            torch, day = rng.integers(25), datetime(2024, 1, 1) + timedelta(7 * week, user)
            items = f"tea{user}", f"torch{torch}", f"battery{torch}"
            rows += [(f"u{user}", item, f"{user}-{week}", day) for item in items]
    return pl.DataFrame(rows, ["user", "item", "order", "time"], orient="row")


def test_buying_again_counts_repeats_as_hits(orders):
    result = whyrec.evaluate(interactions=orders, task="again", k=1)
    hit_rates = {each.label: each.metrics["hit_rate@1"] for each in result.results}
    assert hit_rates["blend"] == hit_rates["own-frequency"] == 1
    assert result.counts["repeated_rows"] == 0
    assert whyrec.evaluate(interactions=orders, models="popular").counts["repeated_rows"] >= 30


def test_a_cart_is_part_of_a_test_order_and_the_rest_is_to_be_found(orders):
    made = whyrec.split(interactions=orders)
    holdout = Holdout.of(made, "together")
    assert len(holdout.known) == made.test["order"].n_unique()
    for case, name in enumerate(holdout.user_ids):
        items = [each.between(case, case + 1).items for each in (holdout.known, holdout.held_out)]
        ordered = made.test.filter(order=name.split()[1])["item"]
        assert [len(each) for each in items] == [2, 1]
        assert set(holdout.item_ids.gather(np.concatenate(items))) == set(ordered)
    result = whyrec.evaluate(made, ["blend", "co-occurrence", "popular"], task="together", k=1)
    blend, pairs, popular = (each.metrics["hit_rate@1"] for each in result.results)
    assert min(blend, pairs) > 0.5 > popular


def test_outside_lists_may_name_owned_items_for_buying_again(orders):
    own = orders.filter(pl.col("item").str.starts_with("tea")).select("user", "item")
    result = whyrec.evaluate(orders, OutsideLists(own), task="again", k=1)
    assert result["lists"].metrics["hit_rate@1"] == 1


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"task": "cart"}, "new, again or together"),
        ({"task": "again", "split": "random"}, "split by time"),
        ({"task": "again", "negatives": 5}, "does not go with"),
    ],
)
def test_a_task_that_cannot_be_measured_is_refused(orders, arguments, message):
    with pytest.raises(whyrec.InputError, match=message):
        whyrec.evaluate(orders, "popular", **arguments)


def test_reviews_alone_have_no_carts(shop):
    with pytest.raises(whyrec.InputError, match="no cart to complete"):
        whyrec.evaluate(shop[0], "popular", task="together")

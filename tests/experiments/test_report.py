"""Arms and the report, on simulated shoppers."""

import time
from datetime import UTC, datetime
from itertools import count
from pathlib import Path

import numpy as np
import polars as pl
import pytest

from whyrec import InputError
from whyrec.data.corpus import EVENT_SCHEMA
from whyrec.experiments.activity import (
    DAY_SECONDS,
    IMPRESSION,
    Action,
    ServedList,
    ServingLog,
    owner_of,
)
from whyrec.experiments.arms import Experiment
from whyrec.experiments.intervals import Ratio, difference
from whyrec.experiments.report import build_report
from whyrec.store.journal import Journal

HALF = Experiment(None, 0.5)
NOW = time.time()
START = (NOW // DAY_SECONDS - 30.5) * DAY_SECONDS  # at noon


class Shop:
    def __init__(self, experiment=HALF):
        self.experiment, self.activity, self.ids = experiment, ServingLog(Journal()), count(1)
        self.lists, self.actions, self.purchases = [], [], []

    def serve(self, user, *, day=0, slot="home", shown=True, clicks=(), expires=NOW + 3_600):
        list_id, owner, when = next(self.ids), owner_of(user), START + day * DAY_SECONDS
        arm = self.experiment.arm_of(owner) if user else "visitors"
        row = list_id, owner, when, int(expires), self.experiment.name, arm, slot, ["tea", "pot"]
        self.lists.append(ServedList(*row))
        self.actions += [
            Action(list_id, owner, item, when) for item in [IMPRESSION] * shown + [*clicks]
        ]
        return list_id

    def buy(self, user, item, day, order=None):
        when = datetime.fromtimestamp(START + day * DAY_SECONDS, UTC).replace(tzinfo=None)
        row = {"user": user, "item": item, "event": "purchase", "time": when, "order": order}
        self.purchases.append(row)

    def report(self, name=None):
        self.activity.store(self.lists, self.actions)
        return build_report(self.activity, pl.DataFrame(self.purchases, EVENT_SCHEMA), name)


def behaviour(rng, lift):
    """Shoppers differ widely in how often they come, click and buy. `lift` has one for each."""
    size = len(lift)
    lists = rng.geometric(0.3, size)
    clicked = rng.binomial(lists, np.minimum(rng.beta(0.6, 4, size) * lift, 1))
    return lists, clicked, rng.poisson(0.3 * lift * rng.gamma(0.8, 1 / 0.8, size))


def simulated(customers, main_lift, seed=0):
    shop, users = Shop(), [f"c{number}" for number in range(customers)]
    lift = np.array([main_lift if HALF.arm_of(owner_of(user)) == "main" else 1 for user in users])
    for user, lists, clicked, orders in zip(
        users, *behaviour(np.random.default_rng(seed), lift), strict=True
    ):
        for visit in range(lists):
            shop.serve(user, day=visit / 10, clicks=["tea"] * int(visit < clicked))
        for order in range(orders):
            shop.buy(user, "tea", day=1.01 + order / 100)
    return shop.report()


def overall(report):
    return {each.measure: each for each in report.comparisons if each.slot == "all"}


@pytest.mark.parametrize(("lift", "verdict"), [(1.5, "main_better"), (0.5, "other_better")])
def test_a_planted_lift_is_found(lift, verdict):
    report = simulated(4_000, lift)
    for measure, base in ("click_rate", 0.6 / 4.6), ("orders_per_customer", 0.3):
        found = overall(report)[measure]
        assert found.verdict == verdict
        assert found.difference.low < base * (lift - 1) < found.difference.high
        assert found.text in report.summary


def test_equal_arms_show_no_clear_difference():
    verdicts = {each.verdict for each in overall(simulated(4_000, 1)).values()}
    assert verdicts == {"no_clear_difference"}


@pytest.mark.parametrize("share", [0.5, 0.15])
def test_equal_arms_differ_about_one_time_in_twenty(share):
    rng, customers, runs, alarms = np.random.default_rng(0), 3_000, 1_000, np.zeros(2)
    other = np.array([Experiment(None, share).arm_of(n) == "other" for n in range(customers)])
    for _ in range(runs):
        lists, clicked, orders = behaviour(rng, ones := np.ones(customers))
        for measure, columns in enumerate(map(np.array, [(clicked, lists), (orders, ones)])):
            found = difference(Ratio(*columns[:, ~other]), Ratio(*columns[:, other]))
            alarms[measure] += not found.low <= 0 <= found.high
    assert (alarms / runs).tolist() == pytest.approx([0.05, 0.05], abs=0.02)


def test_a_few_customers_are_too_few_however_much_they_click():
    shop = Shop()
    for number in range(60):
        is_main = HALF.arm_of(owner_of(user := f"c{number}")) == "main"
        for visit in range(50):
            shop.serve(user, clicks=["tea"] if is_main and visit % 2 else [])
    report = shop.report()
    assert {(each.verdict, each.difference) for each in report.comparisons} == {("too_early", None)}
    assert "too early to tell" in report.summary


def test_arms_are_stable_and_a_larger_share_only_adds_customers():
    def others(experiment):
        return {n for n in range(5_000) if experiment.arm_of(owner_of(f"c{n}")) == "other"}

    tenth, half = others(Experiment(None, 0.1)), others(HALF)
    assert tenth < half
    assert (len(tenth), len(half)) == pytest.approx((500, 2_500), rel=0.1)
    assert len(half & others(Experiment(Path("new"), 0.5))) == pytest.approx(1_250, rel=0.1)
    assert owner_of("Pat@Example.com") == owner_of("pat@example.com")


def test_each_count_follows_its_rule():
    shop = Shop()
    first = shop.serve("ann", clicks=["tea", "tea", "not in the list"])
    shop.serve("ann", shown=False)
    shop.serve("ann", day=10, slot="cart", shown=False, clicks=["pot"])
    shop.serve(None, clicks=["tea", "pot"])
    shop.actions += [Action(first, owner_of("bob"), "pot", START), Action(99, 0, "tea", START)]
    shop.buy("ann", "tea", day=-1)  # before any list
    shop.buy("ann", "tea", day=-0.5)  # dated only by its day
    shop.buy("ann", "tea", day=8.1, order="late")  # too long after its click
    shop.buy("ann", "pot", day=11.1, order="two lines")
    shop.buy("ann", "cup", day=11.2, order="two lines")
    shop.buy("bob", "tea", day=1.1)  # was never served
    counts = {
        (row.slot, row.arm == "visitors"): list(row.to_dict().values())[2:8]
        for row in shop.report().rows
    }
    # Customers, lists, impressions, clicks, orders, and orders after a click.
    assert counts == {
        ("all", False): [1, 3, 2, 2, 3, 2],
        ("home", False): [1, 2, 1, 1, 3, 1],
        ("cart", False): [1, 1, 1, 1, 1, 1],
        ("all", True): [0, 1, 1, 2, 0, 0],
        ("home", True): [0, 1, 1, 2, 0, 0],
    }


def test_experiments_are_reported_apart():
    shop = Shop()
    shop.serve("ann")
    shop.serve("ann", day=1)
    shop.experiment = Experiment(None, 0.1)
    shop.serve("ann", day=2)
    shop.buy("ann", "tea", day=3.1)
    latest, earlier = shop.report(), shop.report("50% to popular")
    assert (latest.experiment, latest.rows[0].lists, latest.rows[0].orders) == (
        "10% to popular",
        1,
        1,
    )
    assert (earlier.rows[0].lists, earlier.rows[0].orders) == (2, 0)
    with pytest.raises(InputError, match="'50% to popular', '10% to popular'"):
        shop.report("typo")


def test_lists_and_their_clicks_go_when_their_time_is_up():
    shop = Shop()
    assert shop.report().summary == "No list has been served yet."
    shop.activity = ServingLog(journal := Journal())
    shop.serve("old", clicks=["tea"], expires=NOW - 1)
    shop.serve("new", clicks=["tea"])
    assert shop.report().rows[0].lists == 1
    shop.activity.expire(NOW)
    for table in ("served_lists", "list_actions"):
        assert journal.query(f"SELECT DISTINCT owner FROM {table}") == [(owner_of("new"),)]

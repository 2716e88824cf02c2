from datetime import date, datetime, timedelta

import numpy as np
import polars as pl
import pytest
from scipy.stats import fisher_exact

import whyrec
from whyrec.search.significance import Tables, significant

START, SINCE = datetime(2025, 1, 1), "2025-05-31"
USUAL = ["I love it.", "Great quality.", "It works well.", "The colour is ugly.", "Nice design."]
FAULTS = ["The zipper broke after a week.", "Sadly the zipper broke at once, awful."]


def reviews_with(fault_days):
    """Each of six bags has a review on each of 200 days, of which the last 50 are recent."""
    random = np.random.default_rng(0)
    rows = [
        (
            f"u{day}",
            f"bag{bag}",
            START + timedelta(days=day),
            FAULTS[day % 2] if day in fault_days.get(bag, ()) else random.choice(USUAL),
        )
        for bag in range(6)
        for day in range(200)
    ]
    return pl.DataFrame(rows, ["user", "item", "time", "text"], orient="row")


@pytest.fixture(scope="module")
def bags():
    return whyrec.fit(reviews_with({1: range(150, 200, 5), 4: range(0, 150, 3)}), model="popular")


def test_a_new_fault_and_a_cured_one_are_each_reported_once(bags):
    found = {change.item: change for change in bags.trends(SINCE)}
    assert (len(bags.trends(SINCE)), sorted(found)) == (2, ["bag1", "bag4"])
    worse, better = found["bag1"], found["bag4"]
    assert (worse.direction, better.direction) == ("worse", "better")
    assert worse.point in ("zipper broke", "zipper", "broke")
    assert worse.before.to_dict() == {"reviews": 150, "complaints": 0}
    assert worse.after.to_dict() == {"reviews": 50, "complaints": 10}
    assert {quote.text for quote in worse.quotes} == set(FAULTS)
    assert all(quote.date >= SINCE for quote in worse.quotes)


def test_the_series_adds_up_and_breaks_at_the_date(bags):
    [change] = bags.trends(date.fromisoformat(SINCE), item="bag1")
    assert len(change.series) <= 12
    assert SINCE in [period.start for period in change.series]
    assert sum(period.reviews for period in change.series) == 200
    assert sum(period.complaints for period in change.series if period.start >= SINCE) == 10


def test_later_reviews_are_left_out(bags):
    [change] = bags.trends(SINCE, until="2025-07-09", item="bag1")
    assert (change.after.reviews, change.after.complaints) == (40, 8)


def test_without_a_date_the_last_quarter_of_the_reviews_is_compared(bags):
    found = bags.trends()
    assert (found.since, found.first, found.last) == ("2025-05-30", "2025-01-01", "2025-07-19")


def test_a_steady_fault_is_no_trend():
    model = whyrec.fit(reviews_with({1: range(0, 200, 5)}), model="popular")
    found = model.trends(SINCE)
    assert (found.products_compared, found.changes) == (6, [])


def test_a_blocked_word_is_neither_quoted_nor_a_label(bags, tmp_path):
    bags.save(tmp_path / "model")
    model = whyrec.load(tmp_path / "model")
    model.block_words("zipper")
    [change] = model.trends(SINCE, item="bag1")
    assert "zipper" not in str(change.to_dict())


def test_bad_dates_are_refused(bags):
    with pytest.raises(whyrec.InputError, match="2026-03-01"):
        bags.trends("last March")


def random_tables(random, count):
    recent, earlier = random.integers(5, 80, count), random.integers(5, 200, count)
    rates = random.beta(1, 12, count)
    after, before = random.binomial(recent, rates), random.binomial(earlier, rates)
    return Tables(recent + earlier, recent, after + before, after)


def test_p_values_are_fishers():
    tables = random_tables(np.random.default_rng(0), 200)
    p_values, _ = significant(tables, np.arange(200), np.ones(200, int))
    assert (p_values < 1).sum() > 20
    for (total, recent, complaints, after), p_value in zip(np.c_[tables], p_values, strict=True):
        before = complaints - after
        table = [[after, recent - after], [before, total - recent - before]]
        tails = [fisher_exact(table, alternative=side).pvalue for side in ("less", "greater")]
        assert p_value == 1 or pytest.approx(p_value) in tails


def test_chance_alone_seldom_gives_a_discovery():
    random = np.random.default_rng(0)
    alarms = [
        significant(random_tables(random, 300), np.arange(300), random.choice([1, 10], 300))[
            1
        ].any()
        for _ in range(100)
    ]
    assert sum(alarms) <= 16


def test_a_fault_is_found_in_reviews_that_still_give_five_stars():
    crashing = pl.when(pl.col("text").is_in(FAULTS)).then(pl.lit("The game crashes when I save."))
    reviews = reviews_with({1: range(150, 200, 5)}).with_columns(
        text=crashing.otherwise("text"), rating=5
    )
    [change] = whyrec.fit(reviews, model="popular").trends(SINCE)
    assert (change.item, change.after.complaints) == ("bag1", 10)
    assert "crashes" in change.point

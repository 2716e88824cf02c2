"""Which source has the last word: an export, or what was posted."""

import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import whyrec
from tests.recommender.small_shop import ORDERS, REVIEWS, fit, purchases, ratings
from whyrec.data.corpus import EVENT_SCHEMA

ANN_MUG = {"user": "ann", "item": "mug"}


@pytest.fixture
def out(tmp_path):
    return tmp_path / "shop"


def with_ann_mug(**fields):
    return [REVIEWS[0] | fields, *REVIEWS[1:]]


def test_an_order_never_touches_a_review(out):
    model = fit(out=out)
    model.add_reviews([ANN_MUG, {"user": "dee", "item": "tee"}])
    export = [*REVIEWS, {"user": "dee", "item": "tee", "rating": 1, "time": "2024-01-01"}]
    assert ratings(model)["ann", "mug"] == 5
    model = fit(export, out=out)
    assert (ratings(model)["ann", "mug"], ratings(model)["dee", "tee"]) == (5, 1)
    assert purchases(model) == {("ann", "mug"): 1, ("bob", "mug"): 2, ("dee", "tee"): 1}


def test_the_later_time_wins_whichever_arrives_first(out):
    model = fit(out=out)
    model.add_reviews(ANN_MUG | {"rating": 3, "time": "2024-06-01"})
    model.add_reviews(ANN_MUG | {"rating": 1, "time": "2023-06-01"})
    assert ratings(model)["ann", "mug"] == ratings(fit(out=out))["ann", "mug"] == 3
    assert ratings(fit(with_ann_mug(rating=2, time="2025-01-01"), out=out))["ann", "mug"] == 2


def test_a_post_with_no_time_holds_until_the_export_itself_changes(out):
    fit(out=out).add_reviews(ANN_MUG | {"rating": 3})
    whyrec.refit(out).add_reviews(ANN_MUG | {"rating": 2})
    assert ratings(fit(out=out))["ann", "mug"] == 2
    assert ratings(fit(with_ann_mug(rating=1), out=out))["ann", "mug"] == 1


def test_a_time_that_was_only_assumed_beats_nothing(out):
    fit(out=out).add_reviews(ANN_MUG | {"rating": 3})
    model = whyrec.refit(out)
    model.add_reviews(ANN_MUG | {"rating": 1, "time": "2020-01-01"})
    assert ratings(model)["ann", "mug"] == 1


def test_spam_in_an_export_takes_down_the_post_for_good(out):
    spam = {"user": "eve", "item": "mug", "rating": 5}
    fit(out=out).add_reviews(spam | {"time": "2026-01-01"})
    export = [*(row | {"status": "approved"} for row in REVIEWS), spam | {"status": "spam"}]
    assert ("eve", "mug") not in ratings(fit(export, out=out))
    assert ("eve", "mug") not in ratings(whyrec.rollback(out))
    assert ("eve", "mug") not in ratings(fit(out=out))


@pytest.mark.parametrize(("status", "returns"), [("spam", False), ("pending", True)])
def test_a_posted_status_holds_a_review_back(out, status, returns):
    model = fit(out=out)
    assert model.add_reviews(ANN_MUG | {"rating": 5, "status": status}) == 0
    model.add_reviews(ANN_MUG | {"rating": 5})
    assert ("ann", "mug") not in ratings(model)
    assert ("ann", "mug") not in ratings(model.refit())
    model = fit(out=out)
    assert (("ann", "mug") in ratings(model)) == returns
    model.add_reviews(ANN_MUG | {"rating": 4, "status": "approved"})
    assert ratings(model)["ann", "mug"] == 4


def test_a_bare_status_moderates_the_review_that_is_there(out):
    model = fit(out=out)
    model.add_reviews(ANN_MUG | {"status": "spam"})
    assert model.history("ann")[0].item == "cap"
    assert len(model.history("ann")) == 1
    with pytest.raises(whyrec.InputError, match="Row 1, status"):
        model.add_reviews(ANN_MUG | {"rating": 4, "status": "stage 3"})


def test_a_post_is_read_as_a_file_is(out):
    model = fit(out=out)
    model.add_reviews([{"user": " ann ", "item": "mug ", "rating": False}])
    model.add_reviews([{"user": "Pat@Example.com", "item": "mug", "rating": True}])
    assert ratings(model).items() >= {(("ann", "mug"), 1), (("pat@example.com", "mug"), 5)}
    assert model.delete_user("PAT@example.COM") == 1


@pytest.mark.parametrize(
    "identity",
    [{"order": 2}, {"time": "2024-02-05T10:00:00.250Z"}, {"order": "2", "id": "hook-9"}],
)
def test_an_event_from_both_sources_counts_once(out, identity):
    event = {"user": "bob", "item": "mug", "event": "purchase"} | identity
    model = fit(orders=ORDERS[:1], out=out)
    for _ in range(2):
        model.add_events([event])
    assert purchases(model) == purchases(model.refit()) == {("bob", "mug"): 2}
    assert purchases(fit(out=out)) == {("bob", "mug"): 2}


def test_two_orders_on_one_day_are_two_purchases(out):
    model = fit(out=out)
    model.add_events([ORDERS[1] | {"order": "3"}, *({**ANN_MUG, "id": n} for n in (1, 2))])
    assert purchases(model) == purchases(model.refit()) == {("ann", "mug"): 2, ("bob", "mug"): 3}


@pytest.mark.parametrize(
    ("refund", "left"),
    [
        ({"event": "refund", "order": "1"}, 1),
        ({"event": "refund"}, 1),
        ({"status": "cancelled", "order": "2"}, 1),
        ({"quantity": -3, "order": "1"}, 1),
        ({"quantity": -1, "order": "1"}, 2),
        ({"event": "refund", "order": "another"}, 2),
    ],
)
def test_a_refund_takes_back_one_purchase(out, refund, left):
    model = fit(out=out)
    for _ in range(2):
        model.add_events({"user": "bob", "item": "mug"} | refund)
    for each in (model, model.refit(), fit(out=out)):
        assert purchases(each) == {("bob", "mug"): left}


def test_an_export_cancels_a_posted_order(out):
    model = fit(out=out)
    model.add_events(ANN_MUG | {"order": "7"})
    orders = [row | {"status": "paid"} for row in ORDERS]
    orders.append(ORDERS[0] | ANN_MUG | {"order": "7", "status": "refunded"})
    assert purchases(fit(orders=orders, out=out)) == {("bob", "mug"): 2}


def test_a_retry_brings_back_nothing_that_was_deleted(out):
    reviews = [{"user": "dee", "item": "mug", "rating": stars} for stars in (4, 2)]
    events = [{"user": "dee", "item": "cap"}, {"user": "dee", "item": "tee", "time": "2025-01-01"}]
    model = fit(out=out)

    def post_all():
        return sum(map(model.add_reviews, reviews)) + model.add_events(events)

    assert post_all() == 4
    assert model.delete_user("dee") == 3
    assert post_all() == 0
    assert "dee" not in model.users
    model.add_reviews({"user": "dee", "item": "cap", "rating": 5})
    assert model.delete_review("dee", "cap") == 1
    assert model.add_reviews({"user": "dee", "item": "cap", "rating": 5}) == 0


def test_a_review_id_means_one_review_in_every_export(out):
    said = [row | {"text": "The quality is excellent."} for row in REVIEWS]
    model = fit(said, out=out, aspects=["quality"])
    [quote] = model.item("tee").pros
    with pytest.raises(whyrec.InputError, match="review_id"):
        model.delete_review(review=quote.review)
    assert model.delete_review(review_id=quote.review_id) == 1
    model = fit([said[0] | {"user": "first"}, *said], out=out)
    assert model.delete_review(review_id=quote.review_id) == 0
    assert len(ratings(model)) == 4


PAIRS = st.fixed_dictionaries(
    {"user": st.sampled_from(["ann", "bob", "dee"]), "item": st.sampled_from(["mug", "cap", "new"])}
)
TIMES = st.sampled_from([None, "2023-01-01", "2024-03-02", "2025-01-01"])
STATUSES = st.sampled_from(["approved", "approved", "approved", "spam", "pending"])
OPINIONS = st.builds(
    lambda pair, **fields: pair | fields,
    PAIRS,
    rating=st.integers(1, 5),
    time=TIMES,
    status=STATUSES,
)
EVENTS = st.builds(
    lambda pair, **fields: pair | fields,
    PAIRS,
    event=st.sampled_from(["purchase", "purchase", "view", "refund"]),
    time=TIMES,
    order=st.sampled_from([None, "1", "9"]),
)
STEPS = st.one_of(
    st.tuples(st.just("review"), OPINIONS),
    st.tuples(st.just("event"), EVENTS),
    st.tuples(st.sampled_from(["delete", "erase", "stock"]), PAIRS),
    st.tuples(st.sampled_from(["export", "save", "refit"]), OPINIONS),
)


def served_tables(model):
    """Gathered as requests gather them: one customer and one item at a time."""
    customers = [model.live.customer(user) for user in ("ann", "bob", "cy", "dee")]
    by_item = [model.live.reviews_of([item]) for item in ("mug", "cap", "tee", "new")]
    reviews = rows_of([each.reviews for each in customers], ["user", "item", "rating", "time"])
    assert rows_of(by_item, ["user", "item", "rating", "time"]) == reviews
    return reviews, rows_of([each.events for each in customers], EVENT_SCHEMA.names())


def rows_of(tables, columns):
    return pl.concat(table.select(columns) for table in tables).sort(columns).rows()


@settings(max_examples=15)
@given(st.lists(STEPS, min_size=4, max_size=9))
def test_serving_and_a_refit_give_the_same_tables(tmp_path_factory, steps):
    out, erased = tmp_path_factory.mktemp("steps"), set()
    model = fit(out=out)
    for step, row in steps:
        export = [*(each | {"status": "approved"} for each in REVIEWS), row]
        if step == "review":
            model.add_reviews(row)
            erased.discard(row["user"])
        elif step == "event":
            model.add_events(row)
        elif step == "delete":
            model.delete_review(**row)
        elif step == "erase":
            model.delete_user(row["user"])
            erased.add(row["user"])
        elif step == "stock":
            model.update_items({"item": row["item"], "available": row["user"] == "ann"})
        elif step == "export":
            model = fit(export, out=out)
        elif step == "save":
            fit(export).save(out)
            model = whyrec.load(out)
        else:
            model = model.refit()
    served = served_tables(model)
    assert served_tables(whyrec.load(out)) == served
    assert not erased & set(model.users)

    refitted = whyrec.refit(out)
    fitted = refitted.data.corpus
    assert rows_of([fitted.reviews], ["user", "item", "rating", "time"]) == served[0]
    assert rows_of([fitted.events], EVENT_SCHEMA.names()) == served[1]
    assert refitted.catalogue.unavailable == model.catalogue.unavailable
    assert refitted.users == model.users

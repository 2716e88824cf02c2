"""Every model serves the three slots, from events alone or beside reviews."""

from datetime import datetime, timedelta

import numpy as np
import polars as pl
import pytest

from whyrec.data.corpus import EVENT_SCHEMA, REVIEW_SCHEMA, Corpus
from whyrec.evaluation import Holdout, split
from whyrec.models import MODELS, model_class
from whyrec.models.base import Run
from whyrec.models.training_data import TrainingData
from whyrec.ranking import Histories, rank_all

START = datetime(2024, 1, 1)


def table(rows, schema):
    return pl.DataFrame([dict.fromkeys(schema) | row for row in rows], schema)


def shop(with_reviews):
    """Customers buy within one of three kinds. Each buys one item of it every week."""
    rng, events, reviews = np.random.default_rng(0), [], []
    for user in range(60):
        own = [f"i{user % 3}{n}" for n in rng.permutation(8)]
        for week in range(5):
            common = {"user": f"u{user:02}", "time": START + timedelta(7 * week + user % 7)}
            order = {"event": "purchase", "order": f"{user}-{week}"}
            events += [common | order | {"item": item} for item in (own[0], own[week + 1])]
            events.append(common | {"item": own[week + 2], "event": "view"})
        reviews.append(common | {"item": own[1], "rating": 5, "text": "The sound is great."})
    events.append({"user": "window", "item": "i10", "event": "view", "time": START})
    events.append({"item": "i10", "event": "purchase", "order": "guest", "time": START})
    return Corpus(table(reviews * with_reviews, REVIEW_SCHEMA), events=table(events, EVENT_SCHEMA))


@pytest.mark.parametrize("with_reviews", [False, True])
@pytest.mark.parametrize("name", MODELS)
def test_every_slot_has_parts_that_sum_to_its_scores(name, with_reviews):
    data, kind = TrainingData(shop(with_reviews)), model_class(name)
    quick = {"epochs": 2, "patience": 0, "dimensions": 8}
    quick = {key: value for key, value in quick.items() if key in kind.settings_class.model_fields}
    model = kind.fit(data, kind.settings_class.parse(quick), Run())
    items = np.arange(data.item_count, dtype=np.int32)
    buyer, viewer = (data.histories.take(np.array([user])) for user in (0, data.user_count - 1))
    cases = [(slot, history) for slot in ("new", "again") for history in (buyer, viewer)]
    for slot, history in [*cases, ("together", Histories.of_one([0, 1]))]:
        scorer = model.for_slot(slot)
        values = scorer.contributions(history, items).values
        np.testing.assert_allclose(values.sum(axis=1), scorer.score(history)[0], atol=1e-3)

    again = model.for_slot("again")
    [listed] = rank_all(again.score, buyer, len(items), 30, None, again.shortlist, "only").items
    assert set(listed) == {*buyer.items, -1}
    assert listed[0] == np.bincount(buyer.events.items).argmax()


def test_one_customers_tables_give_the_history_that_the_fit_had():
    corpus = shop(with_reviews=True)
    data = TrainingData(corpus)
    unknown = table([{"user": "u07", "item": "gone", "event": "purchase"}], EVENT_SCHEMA)
    events = pl.concat([corpus.events.filter(user="u07"), unknown])
    made = data.history_of(Corpus(corpus.reviews.filter(user="u07"), events=events), 7)
    fitted = data.histories.between(7, 8)
    for name in ("items", "ratings", "days", "users"):
        np.testing.assert_array_equal(getattr(made, name), getattr(fitted, name))
    np.testing.assert_equal(made.events[:4], fitted.events[:4])
    assert not data.histories.is_empty.any()
    assert data.history_of(Corpus()).is_empty.all()


@pytest.mark.parametrize("method", ["time", "random", "leave-one-out"])
def test_no_event_gives_a_test_item_away(method):
    made = split(shop(with_reviews=True), method)
    holdout = Holdout.of(made)
    tested = made.test.filter(pl.col("event") == "purchase").group_by("user", "item").min()
    both = holdout.train.corpus.events.join(tested, ["user", "item"], suffix="_tested")
    assert len(holdout.held_out.items)
    assert holdout.train.goal == ("random" if method == "random" else "next")
    assert both.is_empty() == (method == "random")
    assert (both["time"] < both["time_tested"]).all()

"""Folds hide what they should, and a fit notices when it has gone wrong."""

from dataclasses import replace
from datetime import datetime, timedelta

import numpy as np
import polars as pl
import pytest

import whyrec
from whyrec.models.blend import choices, content, fitting, folds, learning, tasks
from whyrec.models.blend.examples import examples_of
from whyrec.models.blend.packing import build_index
from whyrec.models.blend.settings import BlendSettings
from whyrec.models.training_data import TrainingData

QUOTAS = {"new": 100, "again": 100, "together": 100}


def training_set_of(corpus, **settings):
    return tasks.training_set_of(TrainingData(corpus), BlendSettings(**settings), 0)


@pytest.mark.parametrize("by_time", [True, False])
def test_hidden_rows_do_not_reach_the_signals_of_a_folds_examples(busy_shop, by_time):
    settings = {"aspect_signals": True, "next_share": 0.5}
    clean = training_set_of(busy_shop, **settings)
    made = (
        folds.time_folds(clean)
        if by_time
        else folds.random_folds(clean, np.random.default_rng(0), 1)
    )
    fold = next(made)

    def signals_with_rubbish(in_reviews, in_actions):
        rubbish = {"text": "The zither is vile.", "rating": 3.0}
        reviews = busy_shop.reviews.with_columns(
            pl.when(pl.Series(in_reviews)).then(pl.lit(value)).otherwise(name).alias(name)
            for name, value in rubbish.items()
        )
        training = training_set_of(replace(busy_shop, reviews=reviews), **settings)
        events = training.actions.events
        events.items[in_actions], events.days[in_actions] = 0, 30_000
        found = examples_of(fold, training, QUOTAS, np.random.default_rng(0))
        assert all(len(each.values) for each in found.values())
        return [each.values for each in found.values()]

    # A fold that wants half of what it hides leaves other hidden actions free to be spoilt.
    fold = replace(fold, wanted=fold.wanted & (clean.actions.events.owners % 2 == 0))
    plain = signals_with_rubbish(np.zeros_like(fold.known_reviews), [])
    np.testing.assert_equal(
        signals_with_rubbish(~fold.known_reviews, ~fold.known & ~fold.wanted), plain
    )
    assert not np.array_equal(signals_with_rubbish(fold.known_reviews, [])[0], plain[0])


def sequences(last_day_is_shared):
    """Each customer walks along a ring of items, one a day. The last step is left out."""
    rng, rows = np.random.default_rng(0), []
    for user, first in enumerate(rng.integers(60, size=400)):
        offset = timedelta(seconds=0 if last_day_is_shared else user)
        rows += [
            (f"u{user}", f"i{(first + step) % 60}", datetime(2024, 1, 1 + step) - offset)
            for step in range(5)
        ]
    return pl.DataFrame(rows, ["user", "item", "time"], orient="row")


@pytest.mark.parametrize("last_day_is_shared", [False, True])
def test_the_next_item_is_learnt_whether_or_not_rows_share_the_last_time(last_day_is_shared):
    rows = sequences(last_day_is_shared)
    model, hits = whyrec.fit(rows), 0
    for user, item in rows.unique("user", keep="last", maintain_order=True)[:50, :2].rows():
        following = [f"i{(int(item[1:]) + step) % 60}" for step in (1, 2)]
        # A posted row is later than anything that the fit saw.
        model.add_events([{"user": user, "item": following[0], "time": "2024-03-01"}])
        hits += model.recommend(user, k=1)[0].item == following[1]
    assert hits >= 48


def test_a_fit_says_how_it_did_and_falls_back_from_a_broken_network(monkeypatch):
    rows, train = sequences(False), learning.train
    [sentence] = whyrec.fit(rows).model.findings()
    assert "times as well as its best single signal" in sentence
    assert "instead" not in sentence

    def reversed_network(*arguments):
        network = train(*arguments)
        return network._replace(weights=network.weights * np.float32(-1))

    monkeypatch.setattr(learning, "train", reversed_network)
    model = whyrec.fit(rows)
    assert "Lists go by that signal instead" in model.model.findings()[0]
    last = int(rows.filter(user="u0")["item"][-1][1:])
    assert model.recommend("u0", k=1)[0].item == f"i{(last + 1) % 60}"


def test_the_default_aims_at_the_future_unless_the_split_is_random(shop, fitted):
    assert fitted.model.settings.next_share == 1
    assert whyrec.evaluate(shop[0], "blend", split="random")["blend"].chosen == {"next_share": 0}


def test_items_beyond_the_dense_ones_still_get_ease_weights(shop):
    table = choices.ease(training_set_of(whyrec.read_corpus(shop[0]), dense_items=20))
    assert np.diff(table.indptr).all()


def test_folds_do_not_change_the_tables_that_they_share():
    # Only in a catalogue whose items are mostly unlike do a table's rows come out unsorted.
    items = pl.select(item=pl.int_range(300)).with_columns(
        brand=pl.format("b{}", pl.col("item") % 31), colour=pl.format("c{}", pl.col("item") % 37)
    )
    training = training_set_of(whyrec.read_corpus(items.select("item", user="brand"), items=items))
    shared = content.attribute_likeness(training)
    columns = shared.indices.copy()
    build_index(training, is_final=False)
    np.testing.assert_equal(shared.indices, columns)


def test_the_number_of_cores_does_not_change_the_model(busy_shop, monkeypatch):
    def arrays(cores):
        monkeypatch.setattr(fitting, "core_count", lambda: cores)
        return fitting.fit_blend(TrainingData(busy_shop), BlendSettings(), 0)[1]

    np.testing.assert_equal(arrays(1), arrays(3))

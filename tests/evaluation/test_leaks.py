"""Nothing in a test row may reach a model. So rubbish in its place must change no list."""

from datetime import datetime

import numpy as np
import polars as pl
import pytest

import whyrec
from whyrec.evaluation import Entrant, Holdout, evaluate_on, split, tune
from whyrec.models import MODELS, model_class

RUBBISH = {
    "text": "The zeppelin is terrible. The zeppelin's gondola is awful, but I love the propeller.",
    "title": "Awful zeppelin",
    "rating": 1,
    "time": datetime(2031, 5, 5),
}


def spoilt(marked, part="test"):
    return marked.with_columns(
        pl.when(part=part).then(pl.lit(value).cast(marked[name].dtype)).otherwise(name).alias(name)
        for name, value in RUBBISH.items()
        if name in marked.columns
    )


def lists_of(name, holdout):
    fields = model_class(name).settings_class.model_fields
    quick = {"epochs": 2, "patience": 0, "dimensions": 8, "weight": 1}
    entrant = Entrant(name, {key: value for key, value in quick.items() if key in fields})
    return evaluate_on(holdout, entrant)[name].lists


@pytest.fixture(scope="module")
def holdouts(shop, marked, private_cache):
    return [Holdout.of(split(r, "column:part", items=shop[1])) for r in (marked, spoilt(marked))]


@pytest.mark.parametrize("name", MODELS)
def test_rubbish_in_test_rows_changes_no_list(name, holdouts):
    np.testing.assert_array_equal(*(lists_of(name, holdout) for holdout in holdouts))


def test_the_same_rubbish_in_training_rows_does_change_lists(marked, holdouts):
    holdout = Holdout.of(split(spoilt(marked, "train"), "column:part"))
    assert not np.array_equal(lists_of("hrs", holdout), lists_of("hrs", holdouts[0]))


def test_aspects_are_learnt_from_training_rows_alone(holdouts):
    clean, dirty = (holdout.train.features for holdout in holdouts)
    assert len(clean.mentions)
    assert clean.aspects == dirty.aspects
    assert clean.mentions.equals(dirty.mentions)


def test_a_callers_mentions_of_test_rows_are_dropped(marked):
    aspect = pl.when(part="test").then(pl.lit("zeppelin")).otherwise(pl.lit("price"))
    mentions = marked.drop_nulls("user").select("user", "item", aspect=aspect, sentiment=1)
    train = Holdout.of(split(marked, "column:part", mentions=mentions)).train
    assert train.features.aspect_names == ["price"]


def test_an_item_with_only_test_rows_is_not_in_the_catalogue(shop, marked):
    item = marked["item"][0]
    moved = marked.with_columns(part=pl.when(item=item).then(pl.lit("test")).otherwise("part"))
    assert item not in Holdout.of(split(moved, "column:part", items=shop[1])).train.item_ids


def test_tuning_sees_neither_the_content_nor_the_items_of_test_rows(marked):
    renamed = pl.when(part="test").then(pl.col("item") + "?").otherwise("item")
    clean, dirty = (
        tune(reviews, "popular", split="column:part", trials=3)
        for reviews in (marked, spoilt(marked).with_columns(item=renamed))
    )
    assert clean == dirty
    with pytest.raises(whyrec.InputError, match="no setting left"):
        tune(marked, "popular", settings={"half_life_days": 9})

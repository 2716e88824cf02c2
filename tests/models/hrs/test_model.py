from datetime import datetime

import numpy as np
import polars as pl
import pytest

import whyrec
from whyrec.demo import SAMPLE_USER
from whyrec.evaluation import evaluate
from whyrec.models.hrs.profiles import Profiler
from whyrec.models.hrs.settings import HrsSettings
from whyrec.recommender.fitting import prepare

FACTORS = {"penalty": 4, "confidence": 16, "dimensions": 16}
FIXED = FACTORS | {"threshold": 0.9}
LAMP = {
    "bob": "The battery is wonderful and lasts for ever. The handle is fine.",
    "cat": "The battery is terrible and died at once. The battery is really awful.",
    "dan": "<p>It takes two batteries, which sit behind a panel.</p> The price is very fair.",
    "eve": "Write to eve@example.com about the battery. The price is far too high for this.",
    "fay": "The price was printed on the side. Such a lovely color.",
    "gus": "I paid the usual price for it at the market.",
}


def small_shop():
    rows = [
        ("ann", "torch", "The battery, the battery and the price. A battery at a price, in red.")
    ]
    rows += [(user, "lamp", text) for user, text in LAMP.items()]
    rows += [(user, "scarf", "The wool and the fabric are soft.") for user in [*LAMP, "hal"]]
    rows += [("hal", "torch", "Fine.")]
    return pl.DataFrame(rows, ["user", "item", "text"], orient="row")


def ranked(model, user=SAMPLE_USER):
    return model.recommend_all(k=1000).filter(user=user)["item"].to_list()


@pytest.fixture(scope="module")
def small(private_cache):
    return whyrec.fit(small_shop(), model="hrs", settings=FIXED | {"rank_by": "features"})


@pytest.fixture(scope="module")
def factors_order(shop):
    return ranked(whyrec.fit(shop[0], model="mf", settings=FACTORS))


def test_features_overturn_the_factorisation(small):
    assert ranked(whyrec.fit(small_shop(), model="mf", settings=FACTORS), "ann")[0] == "scarf"
    assert ranked(small, "ann") == ["lamp", "scarf"]


def test_the_score_is_the_mean_similarity_of_cluster_words(small):
    profiler = Profiler(small.data, small.model.settings)
    battery, price = map(profiler.nouns.words.index, ["battery", "price"])
    across = profiler.similarity[battery, price]
    assert small.recommend("ann")[0].score == pytest.approx((2 + 2 * across) / 4, abs=1e-3)


def test_each_feature_gets_three_sentences_whatever_they_say(small):
    quotes, reviews = small.recommend("ann")[0].quotes, small_shop()
    assert [quote.aspect for quote in quotes] == ["battery"] * 3 + ["price"] * 3
    assert {reviews["user"][quote.review] for quote in quotes[:3]} == {"bob", "cat", "dan"}
    assert {1, -1} <= {quote.sentiment for quote in quotes}
    for quote in quotes:
        assert quote.text in reviews["text"][quote.review]
        assert quote.text[quote.start : quote.end] in ("battery", "batteries", "price")


def test_a_reader_is_not_quoted_to_themselves(small):
    quoted = {small_shop()["user"][quote.review] for quote in small.explain("cat", "lamp").quotes}
    assert quoted
    assert "cat" not in quoted


def test_a_deleted_review_is_no_longer_quoted_and_a_posted_one_is(small, tmp_path):
    small.save(tmp_path / "shop")
    model, posted = whyrec.load(tmp_path / "shop"), "The battery is easy to swap."
    model.delete_review("cat", "lamp")
    model.add_reviews([{"user": "ivy", "item": "lamp", "text": posted}])
    quoted = [quote.text for quote in model.explain("ann", "lamp").quotes]
    assert posted in quoted
    assert not any(text in LAMP["cat"] for text in quoted)


def test_the_preset_gives_the_papers_form_to_what_is_not_set():
    settings = HrsSettings.parse({"preset": "paper", "ubiquity": "0.9"})
    assert (settings.feedback, settings.rank_by, settings.ubiquity) == ("ratings", "features", 0.9)


def test_with_no_weight_it_ranks_as_mf(shop, factors_order):
    assert ranked(whyrec.fit(shop[0], model="hrs", settings=FIXED | {"weight": 0})) == factors_order


@pytest.mark.parametrize("how", [{"rank_by": "features"}, {"weight": 50}])
def test_only_candidates_move(shop, factors_order, how):
    model = whyrec.fit(shop[0], model="hrs", settings=FIXED | how | {"candidates": 12})
    order = ranked(model)
    assert order[:12] != factors_order[:12]
    assert order[12:] == factors_order[12:]
    for found in model.recommend(SAMPLE_USER, k=20):
        assert sum(r.contribution for r in found.reasons) == pytest.approx(found.score, abs=1e-5)


def test_items_predicted_below_min_stars_come_last(shop, factors_order):
    best = factors_order[0]
    panned = shop[0].with_columns(rating=pl.when(item=best).then(1).otherwise(5))
    model = whyrec.fit(panned, model="hrs", settings=FIXED | {"weight": 0, "min_stars": 3})
    assert ranked(model) == [*factors_order[1:], best]
    found = model.explain(SAMPLE_USER, best)
    assert sum(r.contribution for r in found.reasons) == pytest.approx(found.score, abs=1e-4)


def shop_of_interests(informative):
    """Too sparse for co-occurrence. People buy within an interest, and may write about it."""
    rng = np.random.default_rng(0)
    nouns = ["guitar", "soup", "garden", "software", "shoe", "poetry"]
    rows = [
        (user, user % 6 + 6 * item, f"The {nouns[user % 6 if informative else rng.integers(6)]}.")
        for user in range(300)
        for item in rng.choice(60, 3, replace=False)
    ]
    noise = [(user, rng.integers(360), None) for user in range(300) for _ in range(3)]
    return pl.DataFrame(rows + noise, ["user", "item", "text"], orient="row")


def test_features_get_weight_only_where_they_help():
    helped = evaluate(shop_of_interests(True), ["mf", "hrs"])
    assert helped["hrs"].chosen["weight"] > 0
    assert helped.compare("hrs", "mf").ratio > 1.1
    assert evaluate(shop_of_interests(False), "hrs")["hrs"].chosen["weight"] == 0


def test_a_validation_slice_does_not_read_what_it_holds_out():
    data, settings = prepare(small_shop()), HrsSettings(threshold=0.9)
    rest = data.subset(data.corpus.reviews["user"].to_numpy() != "ann")
    profiler = Profiler(data, settings)
    whole, part = (profiler.for_scoring(rows, settings)["user_starts"] for rows in (data, rest))
    assert (whole[1], part[1]) == (2, 0)


def test_purchases_and_later_anonymous_reviews_leave_a_slices_features_alone():
    reviews = small_shop().with_columns(time=datetime(2024, 1, 1))
    later = reviews[1:3].with_columns(user=pl.lit(None, str), time=datetime(2025, 1, 1))
    bought = pl.DataFrame({"user": ["ann", "bob"], "item": ["scarf", "torch"]})
    plain, full = prepare(reviews), prepare(pl.concat([later, reviews]), interactions=bought)
    settings = HrsSettings(threshold=0.9)
    profiler = Profiler(full, settings)
    expected = profiler.for_scoring(plain, settings)
    np.testing.assert_equal(profiler.for_scoring(full.until(19_800), settings), expected)


def test_with_only_events_it_ranks_as_mf(shop):
    orders = shop[0].select("user", "item", event=pl.lit("purchase"))
    with pytest.warns(whyrec.WhyrecWarning, match="no nouns"):
        model = whyrec.fit(interactions=orders, model="hrs", settings=FACTORS)
    assert ranked(model) == ranked(whyrec.fit(interactions=orders, model="mf", settings=FACTORS))


def test_without_text_it_warns_and_ranks_as_mf(shop, factors_order):
    with pytest.warns(whyrec.WhyrecWarning, match="no nouns"):
        model = whyrec.fit(shop[0].select("user", "item"), model="hrs", settings=FACTORS)
    assert [found.item for found in model.recommend(SAMPLE_USER, k=1000)] == factors_order

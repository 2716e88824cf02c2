import polars as pl
import pytest

import whyrec
from whyrec.data.corpus import conform
from whyrec.text import features
from whyrec.text.aspects import Aspect, common_aspects, format_aspects, parse_aspects
from whyrec.text.spans import SPAN_SCHEMA, tag_reviews


def verdicts(text, aspects=None):
    mentions = whyrec.extract_text(text, aspects=aspects).drop_nulls("aspect")
    return set(mentions["aspect", "sentiment"].iter_rows())


@pytest.mark.parametrize(
    ("text", "aspect", "sentiment"),
    [
        ("Way too expensive.", "price", -1),
        ("It broke in a week.", "durability", -1),
        ("It is very easy to use.", "ease of use", 1),
    ],
)
def test_a_single_review_implies_its_aspect(text, aspect, sentiment):
    assert verdicts(text) == {(aspect, sentiment)}


def test_named_aspects_come_back_as_given():
    text = "The pizza was delicious. Our waiter was rude. It is overpriced. The decor is lovely."
    found = verdicts(text, "Food,Service,Value for money,Ambiance")
    assert found == {("Food", 1), ("Service", -1), ("Value for money", -1), ("Ambiance", 1)}


def test_an_aspect_that_whyrec_has_never_heard_of():
    assert verdicts("The zippers are terrible. The price is good.", ["zipper"]) == {("zipper", -1)}


def test_an_aspect_is_one_across_languages_under_any_of_its_names():
    texts = [
        "The price is excellent.",
        "Der Preis ist eine Frechheit.",
        "Es demasiado caro para lo que es.",
    ]
    for name in ("price", "Preis", "prix"):
        found = whyrec.extract_text(texts, aspects=[name])["aspect", "sentiment"].rows()
        assert found == [(name, 1), (name, -1), (name, -1)]


def test_a_shops_own_aspect_is_found_across_languages():
    texts = ["The zipper is terrible.", "Der Reißverschluss ist wirklich schlecht."] * 3
    assert whyrec.extract_text(texts)["aspect"].n_unique() == 1


def test_a_foreign_word_does_not_claim_the_english_one_that_is_spelt_like_it():
    assert verdicts("My son is delighted.", ["sound"]) == set()
    assert verdicts("Le son est vraiment excellent.", ["sound"]) == {("sound", 1)}


def test_spans_stored_before_opinions_were_marked_count_through_their_cues():
    stored = {"row": [0, 0], "sentiment": -1, "quote": "q", "stretch": ["overpriced", "hated it"]}
    reviews = pl.DataFrame({"review": [0], "user": "a", "item": "x"})
    mentions = features.to_mentions(
        conform(pl.DataFrame(stored), SPAN_SCHEMA), reviews, common_aspects()
    )
    assert mentions["aspect"].to_list() == ["price"]


def test_a_general_opinion_implies_no_aspect():
    texts = ["Great product.", "It is really nice.", "Very good!", "Es ist wirklich toll."]
    assert verdicts(texts, ["appearance", "price", "quality", "functionality"]) == set()


def test_feeling_cheap_is_not_about_price():
    assert verdicts("It feels cheap and nasty.", ["price"]) == set()


def test_discovery_finds_new_aspects_and_leaves_the_products_own_noun():
    texts = [
        "I love this kettle. The spout is excellent.",
        "This kettle is awful, and the spout is terrible.",
        "My kettle is great. The price is very good.",
        "The kettle is lovely but the spouts are bad.",
    ]
    mentions = whyrec.extract_text([f"{text} Day {day}." for day in range(5) for text in texts])
    assert set(mentions["aspect"].drop_nulls()) == {"spout", "price"}


def test_the_shops_aspects_are_distinct_and_nameable(fitted):
    assert len(set(fitted.aspects)) == 8
    assert {"warmth", "durability", "weight", "comfort"} <= set(fitted.aspects)


def test_mentions_do_not_depend_on_the_slices_or_the_order_of_reviews(shop, monkeypatch):
    reviews = whyrec.read_corpus(shop[0].head(100)).reviews
    spans = tag_reviews(reviews)
    usual = features.learn_features(spans, reviews)
    monkeypatch.setattr(features, "SPANS_AT_ONCE", 37)
    for given in (spans, spans.sort("row", descending=True, maintain_order=True)):
        assert features.to_mentions(given, reviews, usual.aspects).equals(usual.mentions)


def test_an_edited_file_sets_terms_and_cues(tmp_path):
    aspects = [Aspect('the "lid"', ["cap", "lid"], ["dribbles"])]
    assert parse_aspects(format_aspects(aspects)) == aspects
    (tmp_path / "mine.toml").write_text(format_aspects(aspects))
    found = verdicts(["The cap is excellent.", "It dribbles horribly."], tmp_path / "mine.toml")
    assert found == {('the "lid"', 1), ('the "lid"', -1)}


@pytest.mark.parametrize("content", ["price, sound", "price = 3", "[price]\nwords = 'cost'"])
def test_a_malformed_aspects_file_is_refused(tmp_path, content):
    (tmp_path / "mine.toml").write_text(content)
    with pytest.raises(whyrec.InputError, match="aspects file"):
        whyrec.extract_text("Good.", aspects=tmp_path / "mine.toml")


REVIEWS = pl.DataFrame({"user": ["a", "b"], "item": ["x", "x"], "rating": [5, 4]})


def test_own_mentions_with_terms_are_grouped_and_strangers_are_left():
    given = pl.DataFrame(
        {
            "user": ["a", "b", "c"],
            "item": "x",
            "term": ["price", "cost", "sound"],
            "sentiment": [1, -1, 1],
        }
    )
    found = whyrec.extract(REVIEWS, mentions=given)
    assert found["user", "aspect", "sentiment"].rows() == [("a", "price", 1), ("b", "price", -1)]


def test_own_mentions_keep_their_aspects():
    given = pl.DataFrame(
        {"user": ["a"], "item": ["x"], "aspect": ["Feel"], "sentiment": ["negative"]}
    )
    assert whyrec.extract(REVIEWS, mentions=given)["aspect", "sentiment"].rows() == [("Feel", -1)]


def test_a_sentiment_out_of_range_is_refused_with_its_row():
    given = pl.DataFrame({"user": ["a", "b"], "item": "x", "term": "price", "sentiment": [1, 5]})
    with pytest.raises(whyrec.InputError, match="row 2"):
        whyrec.extract(REVIEWS, mentions=given)

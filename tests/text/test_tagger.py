import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import whyrec
from whyrec.text import spans, tagger
from whyrec.text.sentences import strip_markup


def verdicts(text):
    mentions = whyrec.extract_text(text).drop_nulls("term")
    return dict(mentions.select(pl.col("term").str.to_lowercase(), "sentiment").iter_rows())


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("The sound is lovely but the strap is flimsy.", {"sound": 1, "strap": -1}),
        ("The screen is not bright enough.", {"screen": -1}),
        ("The coffee wasn’t bad at all.", {"coffee": 1}),
        ("I have had no trouble with the zipper.", {"zipper": 1}),
        ("THE BATTERY LIFE IS AWFUL!!!", {"battery life": -1}),
        ("Keyboard 👍👍\nSpeakers 👎", {"keyboard": 1, "speakers": -1}),
        ("The [b]soundtrack[/b] is <i>wonderful</i>.", {"soundtrack": 1}),
        ("We ordered the soup and sat at the bar.", {"soup": 0, "bar": 0}),
    ],
)
def test_terms_and_their_polarity(text, expected):
    assert verdicts(text) == expected


def test_a_sentence_longer_than_the_window_is_read_to_its_end():
    filler = "and then we went on for a while " * 40
    found = verdicts(
        f"the screen is gorgeous {filler}the service was rude {filler}and the keyboard is terrible"
    )
    assert (found["screen"], found["service"], found["keyboard"]) == (1, -1, -1)


@pytest.mark.parametrize(
    "text",
    [
        "La batería es muy mala y el precio es alto. No lo recomiendo.",
        "Die Qualität ist super, aber der Preis ist zu hoch.",
        "Le service est excellent mais la qualité est horrible.",
        "Отличная игра, графика супер!",
        "音质很好，价格便宜。",
    ],
)
def test_other_languages_give_no_mentions(text):
    assert whyrec.extract_text(text).is_empty()


def test_foreign_dishes_do_not_hide_an_english_sentence():
    assert 1 in verdicts("The crème brûlée was delicious.").values()


def test_output_does_not_depend_on_the_batch_or_the_order(shop):
    texts = shop[0]["text"].drop_nulls().to_list()[:150]
    together, backwards = tagger.tag(texts), tagger.tag(texts[::-1])[::-1]
    for text, one, other in zip(texts, together, backwards, strict=True):
        assert np.array_equal(one, other)
        assert np.array_equal(one, tagger.tag([text])[0])


def test_output_does_not_depend_on_workers_or_chunks(shop, monkeypatch):
    reviews = whyrec.read_corpus(shop[0].head(200)).reviews
    usual = spans.tag_reviews(reviews, cached=False)
    monkeypatch.setattr(spans, "core_count", lambda: 5)
    monkeypatch.setattr(spans, "CHUNK_CHARACTERS", 900)
    assert spans.tag_reviews(reviews, cached=False).equals(usual)


def test_only_new_reviews_are_read_again(monkeypatch, tmp_path):
    monkeypatch.setenv("WHYREC_CACHE", str(tmp_path))
    old, new = "The lid is excellent.", "The handle is awful."
    whyrec.extract_text([old])
    read, real = [], tagger.tag
    monkeypatch.setattr(tagger, "tag", lambda texts: read.extend(texts) or real(texts))
    assert whyrec.extract_text([old, new])["term"].to_list() == ["lid", "handle"]
    assert read == [new]
    monkeypatch.setattr(tagger, "version", lambda: "another")
    whyrec.extract_text([old])
    assert read == [new, old]


PIECES = [
    "The sound is great",
    "awful screen",
    "too expensive",
    ". ",
    "\n",
    "<br>",
    "[b]",
    "&amp;",
    "👍",
    "é",
    "İ",
    " ",
    "\x00",
    "字",
]


@given(st.lists(st.sampled_from(PIECES), min_size=1, max_size=12).map("".join))
def test_quotes_and_terms_are_exact_slices(text):
    for row in whyrec.extract_text(text).iter_rows(named=True):
        assert row["quote"] in strip_markup(text)
        assert row["term"] is None or row["term"] == row["quote"][row["start"] : row["end"]]

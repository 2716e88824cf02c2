import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import whyrec
from whyrec.text import spans, streaming, tagger
from whyrec.text.sentences import strip_markup


def verdicts(text):
    mentions = whyrec.extract_text(text).drop_nulls("term")
    return dict(mentions.select(pl.col("term").str.to_lowercase(), "sentiment").iter_rows())


def opinions(text):
    """Each verdict's term, the opinion's own words, and its side."""
    return [
        (row["term"], row["quote"][row["opinion_start"] : row["opinion_end"]], row["sentiment"])
        for row in whyrec.extract_text(text).drop_nulls("opinion_start").iter_rows(named=True)
    ]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("The sound is lovely but the strap is flimsy.", {"sound": 1, "strap": -1}),
        ("The screen is not bright enough.", {"screen": -1}),
        ("The coffee wasn’t bad at all.", {"coffee": 1}),
        ("I have had no trouble with the zipper.", {"zipper": 1}),
        ("The padding is far from generous.", {"padding": -1}),
        ("I wish it came with a longer cord.", {"cord": -1}),
        ("My last kettle had a far better lid.", {"lid": -1}),
        ("THE BATTERY LIFE IS AWFUL!!!", {"battery life": -1}),
        ("Keyboard 👍👍 speakers 👎", {"keyboard": 1, "speakers": -1}),
        ("Taste 9/10, packaging 1/10", {"taste": 1, "packaging": -1}),
        ("★★★★★ ⭐⭐ 🎉🎉🎉 the hinge is terrible", {"hinge": -1}),
        ("The [b]soundtrack[/b] is <i>wonderful</i>.", {"soundtrack": 1}),
        ("We sat at the bar and asked for the menu.", {"bar": 0, "menu": 0}),
    ],
)
def test_terms_and_their_polarity(text, expected):
    assert verdicts(text) == expected


def test_terse_opposites_are_told_apart_in_either_order():
    complaints = {"Dismal webcam": "webcam", "Rough lining": "lining", "Poor grip": "grip"}
    praise = {"Superb speakers": "speakers", "Lovely colour": "colour"}
    for complaint, faulted in complaints.items():
        for compliment, praised in praise.items():
            for first, second in ((complaint, compliment), (compliment, complaint)):
                assert verdicts(f"{first}, {second.lower()}.") == {faulted: -1, praised: 1}


def test_each_term_is_given_its_own_opinion():
    found = opinions("The screen is gorgeous, the keyboard is awful and the speakers are great.")
    assert [row for row in found if row[0]] == [
        ("screen", "gorgeous", 1),
        ("keyboard", "awful", -1),
        ("speakers", "great", 1),
    ]


@pytest.mark.parametrize(
    ("text", "side"),
    [("It quit on the second day.", -1), ("Total junk.", -1), ("Absolutely love it!", 1)],
)
def test_a_verdict_needs_no_term_and_no_listed_cue(text, side):
    assert [(term, found) for term, _, found in opinions(text)] == [(None, side)]


def test_a_plain_statement_is_no_verdict():
    assert whyrec.extract_text("I ordered it on Tuesday for my brother.").is_empty()


@pytest.mark.parametrize("text", ["★★★★★", "...", "12345"])
def test_a_review_with_no_words_gives_nothing(text):
    assert whyrec.extract_text(text).is_empty()


def test_a_verdict_on_another_product_is_not_this_ones():
    mentions = whyrec.extract_text("The handle on my old pan was awful, but this one is great.")
    assert mentions.filter(pl.col("sentiment") != 0)["sentiment"].to_list() == [1]
    assert mentions.filter(term="handle")["relevance"].item() < tagger.LEAST_RELEVANCE


def test_a_sentence_longer_than_the_window_is_read_to_its_end():
    filler = "and then we went on for a while " * 120
    found = verdicts(
        f"the screen is gorgeous {filler}the service was rude {filler}and the keyboard is terrible"
    )
    assert (found["screen"], found["service"], found["keyboard"]) == (1, -1, -1)


@pytest.mark.parametrize(
    ("language", "text"),
    [
        ("de", "Die Qualität ist super, aber der Preis ist viel zu hoch."),
        ("es", "La calidad es excelente, pero el precio es demasiado alto."),
        ("fr", "La qualité est excellente mais le prix est trop élevé."),
        ("nl", "De kwaliteit is uitstekend, maar de prijs is veel te hoog."),
        ("pt", "A qualidade é excelente, mas o preço é alto demais."),
    ],
)
def test_five_more_languages_are_read(language, text):
    found = whyrec.extract_text(text).drop_nulls("term")["aspect", "sentiment", "language"].rows()
    assert found == [("quality", 1, language), ("price", -1, language)]


def test_any_other_language_gives_no_verdict_and_is_counted():
    texts = [
        "Il servizio è terribile e il prezzo è alto.",
        "Dålig service och hemsk design.",
        "Отличная игра, графика супер!",
        "音质很好，价格便宜。",
        "The lid is excellent.",
    ]
    for _ in range(2):  # the second reading comes from the cache
        with pytest.warns(whyrec.WhyrecWarning, match="4 reviews gave no verdicts"):
            assert whyrec.extract_text(texts)["review"].to_list() == [4]


def test_each_sentence_of_a_review_has_its_own_language():
    text = "Der Bildschirm ist wirklich hervorragend. The keyboard is a real disappointment."
    found = whyrec.extract_text(text).drop_nulls("term")
    assert found["language", "sentiment"].rows() == [("de", 1), ("en", -1)]


def test_foreign_dishes_do_not_hide_an_english_sentence():
    assert 1 in verdicts("The crème brûlée was delicious.").values()


def test_mentions_made_through_files_are_those_made_in_memory(shop, monkeypatch, tmp_path):
    corpus = whyrec.read_corpus(shop[0].head(150))
    monkeypatch.setattr("whyrec.text.discovery.SAMPLE_SPANS", 200)
    monkeypatch.setattr(spans, "CHUNK_CHARACTERS", 3000)
    monkeypatch.setattr(streaming, "SPANS_A_PART", 170)
    streamed = streaming.scan_mentions(corpus.reviews, None, tmp_path).collect()
    assert len(list(tmp_path.iterdir())) > 3
    assert streamed.equals(whyrec.extract(corpus))


def test_output_does_not_depend_on_the_batch_or_the_order(shop):
    texts = shop[0]["text"].drop_nulls().to_list()[:100]
    texts += ["Der Akku ist schwach.", "Sehr schöner Stoff, gerne wieder.", "Le prix est élevé."]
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
    "der Preis ist schlecht",
    "ﬁ",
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


@pytest.mark.filterwarnings("ignore::whyrec.WhyrecWarning")
@given(st.lists(st.sampled_from(PIECES), min_size=1, max_size=12).map("".join))
def test_quotes_and_terms_are_exact_slices(text):
    for row in whyrec.extract_text(text).iter_rows(named=True):
        assert row["quote"] in strip_markup(text)
        assert row["term"] is None or row["term"] == row["quote"][row["start"] : row["end"]]
        if row["opinion_start"] is not None:
            assert 0 <= row["opinion_start"] < row["opinion_end"] <= len(row["quote"])

import polars as pl

from whyrec.explain.results import Tally
from whyrec.explain.sentences import topic_quotes

MENTIONS = {"row": int, "item": str, "term": str, "quote": str, "sentiment": int}


def quotes_of(texts, topics, mentions=()):
    reviews = pl.DataFrame({"text": texts}).with_row_index("review")
    reviews = reviews.with_columns(
        user=pl.format("user{}", "review"), item=pl.lit("x"), rating=None, title=pl.lit(None, str)
    )
    mentions = pl.DataFrame(list(mentions), MENTIONS, orient="row")
    return topic_quotes(topics, reviews, mentions, None).get("x")


def test_the_label_comes_before_similar_words_and_a_part_of_a_word_is_no_match():
    texts = [
        "The cord is long enough to reach across a stage.",
        "A cable.",
        "On record.",
        "Cables!",
    ]
    _, quotes = quotes_of(texts, {"cable": ["cable", "cables", "cord"]})
    assert [quote.review for quote in quotes] == [1, 3, 0]


def test_a_sentence_on_two_topics_is_shown_once():
    texts = ["The tone and the price are both good.", "The price is low."]
    _, quotes = quotes_of(texts, {"tone": ["tone"], "price": ["price"]})
    assert [(quote.aspect, quote.review) for quote in quotes] == [("tone", 0), ("price", 1)]


def test_a_verdict_on_something_else_in_the_sentence_is_not_borrowed():
    texts = ["The tone is great.", "For the tone, a bad knob."]
    mentions = [(0, "x", "tone", texts[0], 1), (1, "x", "knob", texts[1], -1)]
    tallies, quotes = quotes_of(texts, {"tone": ["tone"]}, mentions)
    assert {quote.review: quote.sentiment for quote in quotes} == {0: 1, 1: 0}
    assert tallies == [Tally("tone", 1, 0)]


def test_an_item_with_nothing_on_the_topics_is_left_to_the_usual_quotes():
    assert quotes_of(["The strap is wide.", None], {"tone": ["tone"]}) is None

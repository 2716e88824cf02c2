import polars as pl
import pytest

import whyrec
from whyrec.search.phrases import language_of


@pytest.mark.parametrize(
    ("question", "item", "words"),
    [
        ("How long does the battery last?", "anvil", "6 hours"),
        ("¿Cuánto dura la batería?", "anvil", "6 hours"),
        ("Ist der Motor laut?", "roar", "motor is horribly noisy"),
        ("Is the battery good?", "laterne", "Der Akku"),
    ],
)
def test_the_answering_sentence_comes_first_in_any_language(camping, question, item, words):
    answer = camping.ask(question, item=item)
    assert answer.answered
    assert words in answer.quotes[0].text


def test_reviewers_are_counted_by_their_leaning(camping):
    leaky, sound = (camping.ask("does it leak?", item=item) for item in ("sieve", "fortress"))
    assert (leaky.reviews, leaky.praise, leaky.complaints) == (4, 0, 4)
    assert (sound.reviews, sound.praise, sound.complaints) == (3, 3, 0)


@pytest.mark.parametrize("question", ["does it leak?", "does it have bluetooth?", "is it?"])
def test_a_question_that_the_reviews_pass_over_is_not_answered(camping, question):
    answer = camping.ask(question, item="playhouse")
    assert (answer.answered, answer.reviews) == (False, 0)


def test_a_quote_is_a_sentence_of_the_review_that_it_names(camping, camping_reviews):
    quotes = camping.ask("does it leak?", item="sieve", k=3).quotes
    assert len(quotes) == 3
    assert all(quote.text == camping_reviews["text"][quote.review] for quote in quotes)


def test_without_an_item_the_products_of_which_it_is_said_are_listed(camping):
    [leaky] = camping.ask("which tents leak?").products
    assert (leaky.item, leaky.reviews, leaky.contrary, leaky.total) == ("sieve", 4, 0, 4)
    assert [p.item for p in camping.ask("which ones don't leak?").products] == ["fortress"]
    assert camping.ask("which pumps leak?").products == []
    assert not camping.ask("which ones play music?").answered


def test_a_fault_is_still_a_fault_where_some_of_its_sentences_pass_for_praise():
    texts = ["The waterproof lining leaks."] * 2 + ["The seams leak."] * 3
    reviews = pl.DataFrame({"user": list("abcde"), "item": list("xxyyy"), "text": texts})
    mentions = reviews.select("user", "item", quote="text", term=pl.lit("it")).with_columns(
        sentiment=pl.Series([1, 1, -1, -1, -1])
    )
    model = whyrec.fit(reviews, mentions=mentions, model="popular")
    assert [product.item for product in model.ask("which ones leak?").products] == ["y"]


def test_each_clause_of_a_sentence_has_its_own_verdict():
    text = "The battery is awful, but the screen is great."
    reviews = pl.DataFrame({"user": ["a"], "item": ["phone"], "text": [text]})
    said = [("battery", -1), ("screen", 1)]
    mentions = pl.DataFrame(
        [("a", "phone", term, sign, text, text.index(term)) for term, sign in said],
        ["user", "item", "term", "sentiment", "quote", "start"],
        orient="row",
    )
    model = whyrec.fit(reviews, mentions=mentions, model="popular")
    for term, sign in said:
        assert model.ask(f"how is the {term}?", item="phone").quotes[0].sentiment == sign


def test_bad_arguments_are_refused(camping):
    with pytest.raises(whyrec.UnknownItemError):
        camping.ask("does it leak?", item="nothing")
    with pytest.raises(whyrec.InputError, match="limit is 300"):
        camping.ask("why? " * 100)
    with pytest.raises(whyrec.InputError, match="k must"):
        camping.ask("does it leak?", k=0)


def test_a_shop_with_no_reviews_answers_nothing_and_finds_by_title():
    orders = pl.DataFrame({"user": ["a", "b"], "item": ["mug", "hat"]})
    titles = pl.DataFrame({"item": ["mug", "hat"], "title": ["Enamel mug", "Woollen hat"]})
    model = whyrec.fit(interactions=orders, items=titles, model="popular")
    assert not model.ask("does it chip?", item="mug").answered
    assert not model.ask("which mugs chip?").answered
    assert model.trends("2026-01-01").to_dict()["changes"] == []
    assert [card.item for card in model.recommend(need="enamel")] == ["mug"]


def test_the_answer_is_told_from_sentences_that_share_more_of_the_questions_words():
    texts = [
        "I can see why it is so popular.",
        "You can see it on the box.",
        "The display stays readable even in direct sun.",
    ]
    reviews = pl.DataFrame({"user": list("abc"), "item": ["tuner"] * 3, "text": texts})
    answer = whyrec.fit(reviews, model="popular").ask("can I see the screen in sunlight?", "tuner")
    assert answer.quotes[0].text == texts[2]


@pytest.mark.parametrize(
    ("question", "language"),
    [("é fácil de limpar?", "pt"), ("¿la altura es ajustable?", "es"), ("no zombies", "en")],
)
def test_a_querys_language_is_told(camping, question, language):
    assert language_of(question, camping._asking.reviews) == language

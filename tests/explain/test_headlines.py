import json
from datetime import datetime, timedelta
from string import Formatter

import polars as pl
import pytest

import whyrec
from whyrec.explain.languages import messages
from whyrec.query.mailing import quotes_as_json
from whyrec.text.language import LANGUAGES


def test_headlines_differ_and_credit_only_what_was_liked(fitted):
    credited = 0
    for user in fitted.users[:40]:
        cards = fitted.recommend(user)
        ratings = {each.item: each.rating for each in fitted.history(user)}
        assert len({card.headline for card in cards}) == len(cards)
        for card in cards:
            assert card.item not in card.headline
            if card.headline_item is not None:
                credited += 1
                assert (ratings.get(card.headline_item) or 5) >= 3.5
    assert credited > 100


def test_the_score_falls_without_the_item_that_a_headline_credits(fitted):
    falls = []
    for user in fitted.users[:30]:
        liked = [each.item for each in fitted.history(user)]
        for card in fitted.recommend(liked=liked, k=5) if len(liked) > 1 else ():
            if card.headline_item is not None:
                rest = [item for item in liked if item != card.headline_item]
                falls.append(fitted.explain(None, card.item, liked=rest).score < card.score)
    assert len(falls) > 30
    assert sum(falls) >= 0.95 * len(falls)


@pytest.fixture(scope="module")
def grocer():
    start = datetime(2024, 1, 1)
    rows = [("pat", "sku-1", start + timedelta(days)) for days in (0, 20, 42, 63)]
    rows += [("pat", "sku-2", start + timedelta(days)) for days in (0, 3, 60)]
    rows += [(f"u{n}", f"sku-{(n + step) % 14}", start) for n in range(28) for step in range(3)]
    orders = pl.DataFrame(rows, ["user", "item", "time"], orient="row")
    titles = [None, "Oat milk", "Tea", *[None] * 11]
    items = pl.DataFrame({"item": [f"sku-{n}" for n in range(14)], "title": titles})
    return whyrec.fit(interactions=orders, items=items, model="ease")


def test_a_rhythm_is_claimed_only_for_regular_orders(grocer):
    assert {card.headline for card in grocer.recommend("pat", repeats="only")} == {
        "You buy Oat milk about every three weeks.",
        "You have bought Tea 3 times.",
    }
    [card] = grocer.recommend("pat", repeats="only", only=["sku-1"], language="de")
    assert card.headline == "Sie kaufen Oat milk etwa alle drei Wochen."


@pytest.mark.parametrize("user", [None, "u3"])
def test_with_no_reviews_or_titles_they_name_neither_and_still_differ(grocer, user):
    headlines = [card.headline for card in grocer.recommend(user)]
    assert len(set(headlines)) == 10
    assert not any("review" in text or "sku" in text for text in headlines)


@pytest.mark.parametrize("language", LANGUAGES[1:])
def test_each_language_has_its_own_words_with_the_same_fields(language):
    def fields(entry):
        text = entry if isinstance(entry, str) else entry[0]
        return {name for _, name, *_ in Formatter().parse(text) if name}

    for name, table in messages("en").items():
        for key, english in table.items():
            assert messages(language)[name][key] != english, key
            assert fields(messages(language)[name][key]) == fields(english), key


def test_bulk_lists_explain_posted_customers_and_items_outside_the_shortlist(shop):
    model = whyrec.fit(shop[0], items=shop[1], settings={"shortlist": 10})
    model.add_reviews({"user": "newcomer", "item": "tent-1", "rating": 5})
    model.add_reviews({"user": model.users[1], "item": "tent-2", "rating": 1})
    lists = model.recommend_all(15, users=["newcomer", *model.users[:6]], explain=True)
    cards = [
        c for user in lists["user"].unique(maintain_order=True) for c in model.recommend(user, 15)
    ]
    assert lists["headline"].to_list() == [card.headline for card in cards]


def test_bulk_lists_carry_what_the_cards_show(fitted):
    users = fitted.users[:8]
    lists = fitted.recommend_all(3, users=users, explain=True, language="fr")
    cards = [card for user in users for card in fitted.recommend(user, 3, language="fr")]
    assert lists["headline"].to_list() == [card.headline for card in cards]
    texts = [
        [quote["text"] for quote in json.loads(row)] for row in quotes_as_json(lists)["quotes"]
    ]
    assert texts == [[quote.text for quote in card.quotes] for card in cards]

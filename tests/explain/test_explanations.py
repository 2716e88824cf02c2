from itertools import combinations

import polars as pl
import pytest

import whyrec


@pytest.fixture(scope="module")
def lists(fitted):
    return {user: fitted.recommend(user, k=5) for user in fitted.users[:40]}


def test_quotes_are_exact_and_by_other_people(lists, shop):
    quoted = 0
    for user, result in lists.items():
        for found in result:
            for quote in found.quotes:
                review = shop[0].row(quote.review, named=True)
                assert review["item"] == found.item
                assert review["user"] != user
                assert quote.text in f"{review.get('title')}\n{review['text']}"
                quoted += 1
            assert all(one.text != other.text for one, other in combinations(found.quotes, 2))
    assert quoted > 400


def test_more_than_a_few_complaints_are_quoted(lists):
    """Two or three may all be too doubtful to quote."""
    cases = [
        (found, tally)
        for result in lists.values()
        for found in result
        for tally in found.aspects
        if tally.complaints > 3
    ]
    assert cases
    for found, tally in cases:
        assert any((q.aspect, q.sentiment) == (tally.aspect, -1) for q in found.quotes)


def test_no_reason_says_that_a_user_liked_what_they_rated_low(fitted, shop):
    low = shop[0].filter(pl.col("rating") <= 3)
    pairs = set(low["user", "item"].iter_rows())
    texts = [
        reason.text
        for user in low["user"].unique(maintain_order=True)[:80]
        for found in fitted.recommend(user)
        for reason in found.reasons
        if (user, reason.item) in pairs
    ]
    assert texts
    assert not any("liked" in text for text in texts)


def fit_on(*reviews):
    rows = [*reviews, ("reader", "other", "The battery is excellent."), ("someone", "other", None)]
    return whyrec.fit(pl.DataFrame(rows, ["user", "item", "text"], orient="row"), model="popular")


def test_the_readers_own_aspect_comes_first_with_its_counts():
    model = fit_on(
        *[
            (f"u{n}", "x", f"The sound is {word}.")
            for n, word in enumerate(["great", "superb", "lovely", "rich"])
        ],
        ("v1", "x", "The battery is terrible. The battery is really useless."),
        ("v2", "x", "Sadly the battery life is very poor."),
        ("v3", "x", "I am delighted with the battery."),
    )
    tallies = model.explain("reader", "x").aspects
    assert [(t.aspect, t.praise, t.complaints) for t in tallies] == [
        ("battery", 1, 2),
        ("sound", 4, 0),
    ]


def test_near_copies_are_quoted_once():
    model = fit_on(
        ("u1", "x", "The sound and the price are both really excellent."),
        ("u2", "x", "The sound and the price are both truly excellent!"),
    )
    assert len(model.explain("reader", "x").quotes) == 1


def test_a_sentence_that_identifies_its_author_is_not_quoted():
    model = fit_on(
        ("marigold88", "x", "The sound is superb, says Marigold88."),
        ("u2", "x", "The sound is great, write to me at u2@example.com for more."),
        ("u3", "x", "My name is Pat and the sound is great."),
        ("u4", "x", "great sound"),
    )
    assert [quote.text for quote in model.explain("reader", "x").quotes] == ["great sound"]


def complaints_in(*reviews):
    """Those quoted, where every one of these sentences was tagged as a complaint of the price."""
    table = pl.DataFrame(reviews, ["rating", "text"], orient="row").with_row_index("user")
    table = table.with_columns(item=pl.lit("x"))
    mentions = table.select("user", "item", aspect=pl.lit("price"), sentiment=-1, quote="text")
    profile = whyrec.fit(table, mentions=mentions, model="popular").item("x", sentences=0)
    return profile.aspects[0].complaints, [quote.text for quote in profile.cons]


def test_a_contented_reviewers_word_on_dearer_rivals_is_no_complaint():
    rival = "It is as good as the more expensive ones that I have tried."
    assert complaints_in((4, rival), (5, rival), (4, "A bit pricey.")) == (1, ["A bit pricey."])


def test_a_complaint_that_plainly_finds_fault_is_quoted_first():
    plain = "The price is too steep for what comes in the little box."
    vague = "The price is printed on the side of the little box."
    assert complaints_in((2, vague), (2, plain)) == (2, [plain])


def test_an_item_of_the_history_is_not_said_to_be_unrelated_to_it(fitted):
    user = fitted.users[0]
    kinds = {reason.kind for reason in fitted.explain(user, fitted.history(user)[0].item).reasons}
    assert kinds & {"seen", "long_shot"} == {"seen"}


def test_an_aspects_term_steers_as_the_aspect_does(fitted):
    by_term, by_name = (fitted.recommend(cares_about=[name]) for name in ("heft", "Weight"))
    assert by_term == by_name != fitted.recommend()


def test_only_items_that_many_chose_are_called_popular(fitted, shop):
    counts = dict(shop[0]["item"].value_counts().iter_rows())
    called = {"popular": set(), "niche": set()}
    for user in fitted.users[:15]:
        for item in counts:
            for reason in fitted.explain(user, item).reasons:
                called.get(reason.kind, set()).add(counts[item])
    assert min(called["popular"]) > max(called["niche"])


def test_a_dislike_is_named_even_beside_a_short_history(shop):
    model = whyrec.fit(shop[0], model="ease")
    neighbour = model.similar("tent-1", k=1)[0].item
    reasons = model.explain(None, neighbour, liked=["stove-2"], disliked=["tent-1"]).reasons
    assert ("disliked_item", "tent-1") in [(r.kind, r.item) for r in reasons if r.contribution < 0]


def test_a_blocked_word_is_no_topic_of_hrs():
    reviews = [("ann", "torch", "The battery, the battery and the price. A battery at a price.")]
    reviews += [(user, "lamp", "It takes two batteries. The price is fair.") for user in "bcd"]
    reviews += [(user, "scarf", "The wool and the fabric are soft.") for user in "bcd"]
    settings = {"penalty": 4, "confidence": 16, "dimensions": 2, "threshold": 0.9}
    table = pl.DataFrame(reviews, ["user", "item", "text"], orient="row")
    model = whyrec.fit(table, model="hrs", settings=settings)
    assert "battery" in [tally.aspect for tally in model.explain("ann", "lamp").aspects]
    model.block_words("battery")
    assert "battery" not in repr(model.explain("ann", "lamp"))

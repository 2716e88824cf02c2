import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import whyrec


def items(listed):
    return [card.item for card in listed]


@pytest.mark.parametrize("need", ["doesn't leak", "never leaks", "no leaking", "without leaks"])
def test_a_denied_fault_finds_the_product_that_lacks_it(camping, need):
    assert items(camping.recommend(need=need)) == ["fortress"]


@pytest.mark.parametrize(
    ("need", "item"),
    [
        ("stays dry in a storm", "fortress"),
        ("good for kids", "playhouse"),
        ("para niños", "playhouse"),
        ("gut für Kinder", "playhouse"),
        ("not loud", "whisper"),
    ],
)
def test_other_words_and_languages_find_the_same_product(camping, need, item):
    assert camping.recommend(need=need)[0].item == item


def test_several_wishes_are_weighed_together_and_quoted_for_and_against(camping):
    listed = camping.recommend(need="I want something light, and not noisy")
    cards = {card.item: card for card in listed}
    assert listed[0].item == "whisper"
    assert "anvil" not in cards
    light, quiet = cards["roar"].aspects[:2]
    assert (light.aspect, light.praise, light.complaints) == ("light", 2, 0)
    assert (quiet.aspect, quiet.praise, quiet.complaints) == ("not noisy", 0, 2)
    [against] = [quote for quote in cards["roar"].quotes if quote.aspect == "not noisy"]
    assert against.sentiment == -1
    assert "noisy" in against.text


def test_each_wish_is_a_reason_and_the_reasons_sum_to_the_score(camping):
    card = camping.recommend(need="light, not noisy")[0]
    assert {r.aspect for r in card.reasons if r.kind == "need"} == {"light", "not noisy"}
    assert sum(reason.contribution for reason in card.reasons) == pytest.approx(card.score, 1e-4)


@pytest.mark.parametrize("need", ["titanium", "dishwasher safe", "folding", "purple"])
def test_titles_descriptions_and_public_attributes_are_searched(camping, need):
    assert camping.recommend(need=need)[0].item == "kettle"


@pytest.mark.parametrize("need", ["walrus", "zxqv qwrtp", "gluten free dog food", "the", "?!"])
def test_a_need_that_nothing_public_matches_says_so(camping, need):
    listed = camping.recommend(need=need)
    assert (items(listed), listed.to_dict()["unmatched"]) == ([], [need])


def test_an_unmatched_wish_is_named_and_the_others_still_count(camping):
    listed = camping.recommend(need="good for kids and bluetooth")
    assert (items(listed), listed.unmatched) == (["playhouse"], ["bluetooth"])


def test_filters_and_the_customers_own_products_apply(camping):
    assert camping.recommend(need="light", where={"color": "green"})[0].item == "roar"
    assert "whisper" not in items(camping.recommend("camper-whisper-0", need="light"))
    [own] = camping.recommend("camper-whisper-0", need="light", repeats="only")
    assert "This pump is wonderfully light." not in [quote.text for quote in own.quotes]


def test_preferences_take_free_text_and_remove_nothing(camping):
    caring = camping.recommend(cares_about=["good for kids"])
    assert (caring[0].item, len(caring)) == ("playhouse", len(camping.recommend()))
    avoiding = items(camping.recommend(avoids=["leaking at night"]))
    assert avoiding.index("sieve") > items(camping.recommend()).index("sieve")
    with pytest.raises(whyrec.InputError, match="no review or description speaks"):
        camping.recommend(cares_about=["zxqv"])


def test_customers_with_one_need_get_their_own_lists(fitted):
    lists = [fitted.recommend(user, need="good quality") for user in fitted.users[:5]]
    assert len({tuple(items(listed)) for listed in lists}) > 1
    assert all(card.aspects[0].aspect == "good quality" for listed in lists for card in listed)


@pytest.mark.parametrize("need", ["x" * 301, " \n", 7, ", ".join(f"a{n}" for n in range(21))])
def test_a_bad_need_is_refused(camping, need):
    with pytest.raises(whyrec.InputError):
        camping.recommend(need=need)


@given(
    st.lists(
        st.sampled_from(["light", "not", "which", "and", '"', "*", "(", "\\", ",", "\ud800", "{0}"])
        | st.text(max_size=4),
        min_size=1,
        max_size=8,
    ).map(lambda parts: " ".join([*parts, "x"]))
)
def test_any_text_is_only_text(camping, text):
    assert set(items(camping.recommend(need=text))) <= set(camping.catalogue.ids)
    assert camping.ask(text, item="roar").item == "roar"
    assert camping.ask(text).item is None


@pytest.fixture(scope="module")
def outfitter():
    """The tent's reviews are the most eager about leaks, so only its kind keeps it off a list."""
    said = {
        "tent": [
            "It never leaks, which is great.",
            "Superb, it does not leak.",
            "Wonderfully light.",
        ],
        "dry": ["The waterproofing is excellent."] * 6 + ["It is far too heavy."],
        "wet": ["The seams leak badly.", "Awful, it leaks.", "This jacket is wonderfully light."],
        "pack": ["The zipper is awful.", "The zipper is terrible.", "The straps are great."],
        "stove": ["The knob broke, which is awful.", "It boils water fast."],
    }
    rows = [(f"{item}{n}", item, text) for item in said for n, text in enumerate(said[item])]
    items = {
        "item": [*said],
        "title": ["Moor Tent", "Tempest Hardshell", "Shower Jacket", "Ridge 30", "Thimble"],
        "category": ["Tents", "Jackets", "Jackets", "Backpacks", "Stoves"],
    }
    reviews = pl.DataFrame(rows, ["user", "item", "text"], orient="row")
    aspects = ["waterproofing", "weight"]
    return whyrec.fit(reviews, items=pl.DataFrame(items), aspects=aspects, model="popular")


@pytest.mark.parametrize(
    ("need", "expected"),
    [
        ("a jacket that never leaks", ["dry"]),
        ("a light jacket", ["wet"]),
        ("eine leichte Jacke", ["wet"]),
        ("a light tent", ["tent"]),
    ],
)
def test_a_need_that_names_a_kind_lists_only_that_kind(outfitter, need, expected):
    assert items(outfitter.recommend(need=need)) == expected


def test_a_wish_hears_the_aspect_that_it_implies(outfitter):
    cards = {card.item: card for card in outfitter.recommend(need="never leaks")}
    assert set(cards) == {"tent", "dry"}
    assert cards["dry"].aspects[0].aspect == "waterproofing"


@pytest.mark.parametrize(
    ("question", "expected"),
    [
        ("do any jackets leak?", ["wet"]),
        ("which ones have a bad zipper?", ["pack"]),
        ("which zippers break?", ["pack"]),
        ("which ones have bad straps?", []),
    ],
)
def test_a_question_tells_a_kind_from_a_part(outfitter, question, expected):
    assert [product.item for product in outfitter.ask(question).products] == expected

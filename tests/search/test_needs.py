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

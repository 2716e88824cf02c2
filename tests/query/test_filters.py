import polars as pl
import pytest

import whyrec

ITEMS = {
    "item": ["a", "b", "c", "d"],
    "title": ["Red fuzz", "Blue delay", "Green tuner", "Plain strap"],
    "brand": ["Boss", "Joyo", "Snark", None],
    "price": [5.0, 20.0, 30.0, None],
    "wireless": ["yes", "no", "no", None],
}


@pytest.fixture(scope="module")
def pedals():
    reviews = pl.DataFrame({"user": list("wxyz"), "item": ITEMS["item"]})
    return whyrec.fit(reviews, items=pl.DataFrame(ITEMS), model="popular")


@pytest.mark.parametrize(
    ("where", "expected"),
    [
        ("brand=boss", "a"),
        ("brand == Boss", "a"),
        (["Brand=Boss", "brand=Joyo"], "ab"),
        ("brand!=Snark", "abd"),
        (["brand!=Snark", "brand!=Boss"], "bd"),
        ({"brand": {"not": ["Snark", "Boss"]}}, "bd"),
        ({"brand": []}, ""),
        ("price<20", "a"),
        ("price<=20", "ab"),
        (["price>5", "price<=30", "price<=20"], "b"),
        ({"price": {"min": 20, "max": None}}, "bc"),
        ({"price": [5, 30]}, "ac"),
        ({"wireless": True}, "a"),
        (["wireless=false", "brand=Joyo"], "b"),
    ],
)
def test_a_filter_keeps_the_items_that_it_names(pedals, where, expected):
    assert sorted(found.item for found in pedals.recommend(where=where)) == list(expected)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"where": "Boss"}, "looks like"),
        ({"where": "brnd=Boss"}, "They have: brand"),
        ({"where": "brand<3"}, "no range"),
        ({"where": "price<=19,99"}, "such as 19.99"),
        ({"where": {"price": (5, 20)}}, "a range or two values"),
        ({"where": {"price": {"under": 20}}}, "'under'"),
        ({"where": {"brand": None}}, "no value"),
        ({"exclude": "a,b"}, "several ids"),
        ({"liked": "a, b"}, "several ids"),
        ({"liked": "blue delay"}, "Did you mean 'b'"),
    ],
)
def test_a_slip_is_named(pedals, arguments, message):
    with pytest.raises(whyrec.WhyrecError, match=message):
        pedals.recommend(**arguments)

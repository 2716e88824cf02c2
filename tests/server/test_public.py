"""What a shopper's browser gets, and what it can write."""

import json

import polars as pl
import pytest

import whyrec
from tests.server.keys import KEY, browser, public_site
from whyrec.demo import SAMPLE_USER

REQUESTS = [
    ("list", {"k": 50}),
    ("list", {"need": "light"}),
    ("list", {"slot": "again"}),
    ("list", {"slot": "similar", "item": "tent-1", "k": 50}),
    ("list", {"slot": "cart", "item": ["tent-1", "tent-2", "nothing"], "k": 50}),
    ("item", {"item": "tent-1"}),
    ("quotes", {"item": "tent-1", "sentiment": 1}),
    ("ask", {"item": "tent-1", "question": "is it light?"}),
]


def names_in(document):
    if isinstance(document, dict):
        return {*document, *names_in(list(document.values()))}
    return set().union(*map(names_in, document)) if isinstance(document, list) else set()


def test_a_customer_gets_the_librarys_lists_and_a_visitor_the_popular_one(site, folder):
    model = whyrec.load(folder)
    for customer, query, expected in [
        (SAMPLE_USER, {"where": "price<=90"}, model.recommend(SAMPLE_USER, where="price<=90")),
        (SAMPLE_USER, {"offset": 3}, model.recommend(SAMPLE_USER, offset=3)),
        (SAMPLE_USER, {"slot": "again"}, model.recommend(SAMPLE_USER, repeats="only")),
        (None, {}, model.recommend()),
        (None, {"slot": "similar", "item": "pad-1"}, model.similar("pad-1")),
        (None, {"slot": "cart", "item": "pad-1"}, model.together(["pad-1"], 10)),
    ]:
        cards = site.list(customer, **query)["recommendations"]
        assert cards
        assert [(card["item"], card["headline"], card["price"]) for card in cards] == [
            (each.item, each.headline, each.price) for each in expected
        ]
    assert site.items(slot="again") == []
    assert site.get("list", user=SAMPLE_USER).status_code == 422


def test_nothing_private_or_unsellable_is_in_any_answer(quick_fit, shop, original, tmp_path):
    supplier = pl.when(pl.col("item") == "tent-1").then(pl.lit("Backroom Works"))
    items = shop[1].with_columns(supplier=supplier, cost_price=pl.lit(1234.5))
    model = quick_fit(items=items, out=tmp_path / "shop")
    model.update_items({"item": "tent-2", "title": "Unreleased prototype", "available": False})
    with public_site(tmp_path / "shop") as site:
        answers = [
            site.get(path, customer, **query).raise_for_status().json()
            for path, query in REQUESTS
            for customer in (None, SAMPLE_USER)
        ]
        assert {"quotes", "text", "points"} <= names_in(answers)
        assert not names_in(answers) & {"score", "reasons", "review", "review_id", "user", "arm"}

        for where in (
            "supplier=Backroom Works",
            "Cost Price>1",
            "cost_price>1",
            "guess=1",
            "price=x",
        ):
            answer = site.get("list", where=where)
            assert answer.status_code == 422
            answers.append(answer.json())
        # A model that never had the column finds the same, so a need cannot search it.
        unaware = whyrec.load(original).recommend(need="Backroom Works", exclude="tent-2")
        assert site.items(need="Backroom Works") == [each.item for each in unaware]
        assert site.owner("GET", "recommendations?where=cost_price>1").is_success

        for path, query in REQUESTS:
            if query.get("item") == "tent-1":
                withdrawn, unknown = (
                    site.get(path, **query | {"item": item}) for item in ("tent-2", "nothing")
                )
                assert (withdrawn.status_code, withdrawn.json()) == (404, unknown.json())

    text = json.dumps(answers)
    for secret in ("Backroom", "supplier", "cost_price", "1234.5", '"tent-2"', "Unreleased"):
        assert secret not in text
    assert not any(user in text for user in model.users)


def test_a_shopper_can_write_only_their_own_views(site, folder):
    view = {"event": "view", "item": "tent-1"}
    for refused in (view | {"user": SAMPLE_USER}, view | {"event": "purchase"}):
        assert site.send("newcomer", refused).status_code == 422
    for customer in ("newcomer", "newcomer", None):
        assert site.send(customer, view, view | {"item": "made up"}).status_code == 202
    site.report()
    model = whyrec.load(folder)
    events = model.live.customer("newcomer").events
    assert events.select("item", "event").rows() == [("tent-1", "view")]
    assert model.unknown_items(["made up"]) == ["made up"]
    assert site.list("newcomer")["personalised"]


@pytest.mark.parametrize(("content", "status"), [(b" " * 40_000, 413), (iter([b"[]"]), 411)])
def test_a_shoppers_body_is_small(site, content, status):
    answer = site.client.post(f"/v1/public/events?key={KEY}", content=content, headers=browser())
    assert answer.status_code == status

"""Buying again, completing a cart, reranking, paging and variants, on a synthetic shop."""

import polars as pl
import pytest

import whyrec

pytestmark = pytest.mark.filterwarnings("error::whyrec.WhyrecWarning")

CATALOGUE = pl.DataFrame(
    [
        ("tee", None, None, "Tee", None, None, None, None, 4.0),
        ("tee-1", "tee", "T-S-RED", None, "S", "red", 10.0, 3, None),
        ("tee-2", "tee", "T-L-BLUE", None, "L", "blue", 30.0, 3, None),
        ("tee-3", "tee", "T-S-BLUE", None, "S", "blue", 8.0, 0, None),
        *(
            (name, None, None, name.title(), None, None, 5.0, 9, 2.0)
            for name in ("tea", "pot", "gum")
        ),
    ],
    ["item", "parent", "sku", "title", "size", "colour", "price", "stock", "cost"],
    orient="row",
)


def orders():
    rows = [("weekly", "gum", f"w{n}", f"2024-01-{n:02}") for n in range(1, 29, 7)]
    rows += [(None, item, f"g{n}", "2024-01-10") for n in range(9) for item in ("tea", "pot")]
    for n in range(12):
        items = ("tea", "pot") if n % 2 else ("T-S-RED", "gum")
        rows += [(f"u{n}", item, f"o{n}", "2024-01-15") for item in items]
    return pl.DataFrame(rows, ["user", "item", "order", "time"], orient="row")


@pytest.fixture(scope="module", params=["blend", "ease"])
def saved(request, tmp_path_factory):
    out = tmp_path_factory.mktemp("slots")
    return whyrec.fit(interactions=orders(), items=CATALOGUE, model=request.param, out=out)


@pytest.fixture
def model(saved):
    """Its changes stay in memory."""
    return whyrec.Recommender(saved.snapshot)


def ids(cards):
    for card in cards:
        assert sum(r.contribution for r in card.reasons) == pytest.approx(card.score, abs=1e-3)
    return [card.item for card in cards]


def test_repeats_are_left_out_let_in_or_alone(model):
    assert "gum" not in ids(model.recommend("weekly"))
    assert ids(model.recommend("weekly", repeats="include"))[0] == "gum"
    assert ids(model.recommend("weekly", repeats="only")) == ["gum"]
    assert ids(model.recommend("nobody", repeats="only")) == []
    with pytest.raises(whyrec.InputError, match="repeats"):
        model.recommend("weekly", repeats="yes")


@pytest.mark.parametrize("repeats", ["exclude", "include", "only"])
def test_bulk_lists_are_the_single_lists(model, repeats):
    model.add_events([{"user": user, "item": "tea"} for user in ("u0", "late")])
    model.add_events([{"user": "browser", "item": "pot", "event": "view"}])
    model.delete_user("u2")
    lists = model.recommend_all(3, repeats=repeats)
    assert lists["user"].is_sorted()
    for user in ("weekly", "u0", "late", "browser"):
        single = model.recommend(user, 3, repeats=repeats)
        assert lists.filter(user=user)["item"].to_list() == ids(single)
    assert "u2" not in lists["user"]


def test_a_view_informs_a_list_and_hides_nothing(model):
    model.add_events([{"user": "browser", "item": "tea", "event": "view"}])
    cards = model.recommend("browser")
    assert cards.personalised
    assert "tea" in ids(cards)
    assert ids(cards).index("pot") < ids(cards).index("gum")
    assert not any("tried" in reason.text for card in cards for reason in card.reasons)
    assert model.history("browser") == []


@pytest.mark.parametrize("user", [None, "u1"])
def test_a_cart_is_completed(model, user):
    cards = model.together(["tea", "no such thing"], user=user)
    assert ids(cards)[0] == "pot"
    assert "tea" not in ids(cards)
    assert "pot" not in ids(model.together("tea", user=user, exclude="pot"))
    assert ids(model.together(["no such thing"]))


def test_a_reranked_list_loses_only_what_cannot_be_sold(model):
    given = ["mystery", "tea", "gum", "T-S-RED", "tee-2"]
    cards = model.rerank("weekly", given)
    assert ids(cards)[0] == "gum"
    assert sorted(ids(cards)[:3]) == ["gum", "tea", "tee"]
    assert [(card.item, card.rank) for card in cards][3:] == [("mystery", 4)]
    model.update_items({"item": "gum", "available": False})
    assert sorted(ids(model.rerank("weekly", given, exclude="tea"))) == ["mystery", "tee"]
    assert ids(model.rerank(None, given, where="size=L")) == ["tee"]


def test_pages_join_into_the_whole_list(model):
    for ask in (
        lambda **page: model.recommend("weekly", **page, diversity=0.5),
        lambda **page: model.together("gum", **page),
        lambda **page: model.similar("tea", **page),
    ):
        pages = [card for offset in range(0, 8, 2) for card in ask(k=2, offset=offset)]
        assert [(c.item, c.rank) for c in pages] == [(c.item, c.rank) for c in ask(k=8)]


@pytest.mark.parametrize(
    ("where", "passes"),
    [
        (["size=S", "colour=red"], True),
        (["size=L", "colour=red"], False),
        (["size=S", "colour=blue"], False),
        (["size=L", "price<=20"], False),
        (["size=L", "size=S", "colour!=red"], True),
        (["size=L", "cost>3"], True),
    ],
)
def test_one_variant_on_sale_must_pass_the_whole_filter(model, where, passes):
    assert ids(model.recommend(where=where)) == ["tee"] * passes


def test_a_product_is_on_sale_while_any_variant_is(model):
    assert model.item("T-L-BLUE").price == 10
    model.update_items({"item": "T-S-RED", "available": False})
    assert (model.on_sale("tee-1"), model.item("tee").price) == ("tee", 30)
    model.update_items({"item": "tee-2", "available": False})
    assert "tee" not in ids(model.recommend()) + model.recommend_all()["item"].to_list()
    model.update_items({"item": "tee", "available": True})
    assert "tee" in ids(model.recommend())


def test_stock_does_not_publish_a_draft(model):
    model.update_items({"item": "gum", "published": False})
    model.update_items({"item": "gum", "available": True})
    assert model.on_sale("gum") is None


def test_variants_are_pooled_in_posts_and_requests(model):
    model.add_reviews([{"user": "new", "item": "T-S-RED", "rating": 2}])
    model.add_reviews([{"user": "new", "item": "tee-2", "rating": 4}])
    assert [(owned.item, owned.rating) for owned in model.history("new")] == [("tee", 4)]
    assert "tee" not in ids(model.recommend(exclude="T-L-BLUE"))
    assert model.delete_review("new", "T-L-BLUE") == 1


def test_a_hidden_attribute_filters_and_is_never_shown(model):
    model.update_items({"item": "tea", "attributes": {"supplier": "Darkleaf", "material": "leaf"}})
    assert ids(model.recommend(where="supplier=Darkleaf")) == ["tea"]
    assert model.item("tea").attributes.keys() == {"price", "material"}
    assert not {"cost", "supplier"} & {facet.attribute for facet in model.overview().facets}
    with pytest.raises(whyrec.InputError) as refusal:
        model.recommend(where="sise=L")
    assert "supplier" not in str(refusal.value)

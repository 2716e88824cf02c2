import polars as pl
import pytest

from whyrec.data import attribute_edges, column_name, read_corpus
from whyrec.errors import InputError, WhyrecWarning

REVIEWS = [{"user": "ann", "item": "0"}]
ITEM = {
    "ID": "0",
    "Name": "Salt &amp; pepper",
    "Brand": "Acme",
    "categories": [["Home", "Kitchen"], ["Home", "Gifts"]],
    "Age Rating": "PG",
    "release_date": "Jan 4, 2018",
    "price": "$1,299.00",
    "average_rating": 4.5,
    "reviewCount": 12,
    "salesRank": {"Home": 3},
    "also_bought": ["1"],
    "Cost per item": 3,
    "margin": 0.4,
    "Supplier Name": "Secret Ltd",
    "imUrl": "https://example.com/a.png",
    "details": {"Best Sellers Rank": 5},
}


def attribute(name, cells):
    items = pl.DataFrame({"item": range(len(cells)), name: cells})
    return read_corpus(REVIEWS, items=items).items[name].to_list()


def test_only_descriptive_columns_are_used():
    corpus = read_corpus(REVIEWS, items=[ITEM])
    assert corpus.items.to_dicts() == [
        {
            "item": "0",
            "title": "Salt & pepper",
            "description": None,
            "url": None,
            "image": "https://example.com/a.png",
            "published": None,
            "available": None,
            "brand": "Acme",
            "categories": ["Home", "Kitchen", "Gifts"],
            "age_rating": "PG",
            "release_date": 2018,
            "price": 1299,
            "cost_per_item": 3,
            "margin": 0.4,
            "supplier_name": "Secret Ltd",
        }
    ]
    assert corpus.report["attributes_left_out"] == {
        **dict.fromkeys(
            ["average_rating", "reviewcount", "salesrank", "also_bought"], "records an outcome"
        ),
        "details": "holds nested records",
    }
    assert corpus.report["hidden_attributes"] == ["cost_per_item", "margin", "supplier_name"]
    assert set(corpus.graph["relation"]) == set(corpus.report["attributes"])


def test_named_attributes_are_the_only_ones():
    corpus = read_corpus(REVIEWS, items=[ITEM], attributes=["supplier name", "brand"])
    assert corpus.graph.rows() == [("0", "brand", "Acme"), ("0", "supplier_name", "Secret Ltd")]
    assert corpus.public_attributes == ("brand", "supplier_name")
    with pytest.raises(InputError, match="no 'colour' column"):
        read_corpus(REVIEWS, items=[ITEM], attributes=["colour"])


@pytest.mark.parametrize(
    "cells",
    [
        ["1234.5", "12", "—"],
        ["$1,234.50", "$12", "n/a"],
        ["1.234,50 €", "12,00 €", ""],
        ["1\u00a0234,5", "12", None],
        ["USD 1234.50", "$12.00 - $15.00", "NaN"],
        [1234.5, 12.0, float("nan")],
    ],
)
def test_spellings_of_prices(cells):
    corpus = read_corpus(REVIEWS, items=pl.DataFrame({"item": range(3), "price": cells}))
    assert corpus.items["price"].to_list() == [1234.5, 12, None]
    assert corpus.report["missing"] == {"items.price": 1}


def test_scraps_of_a_page_are_not_prices():
    with pytest.warns(WhyrecWarning, match="row 2, column 'price'.*not a number"):
        assert attribute("price", ["$3", ".box{background-color:#fff;margin:0}"]) == [3, None]


@pytest.mark.parametrize("cell", ["a, b", "a|b", "a; b", '["a", "b"]', "['a', 'b']", ["a", "b"]])
def test_spellings_of_lists(cell):
    assert attribute("tags", [cell]) == [["a", "b"]]


def test_what_only_looks_like_a_list_or_a_number_stays_as_written():
    assert attribute("brand", ["Smith, Jones & Co", "[redacted]"]) == [
        "Smith, Jones & Co",
        "[redacted]",
    ]
    assert attribute("shade", ["007", "7"]) == ["007", "7"]
    assert attribute("weight", ["5 kg", "500 g"]) == ["5 kg", "500 g"]
    assert attribute("weight", ["5 kg", "0.5kg"]) == [5, 0.5]


@pytest.mark.parametrize(
    ("numbers", "labels"),
    [
        (range(26), ["under 5", "5 to 10", "10 to 15", "15 to 20", "20 or more"]),
        (
            range(2000, 2011),
            ["before 2002", "2002 to 2003", "2004 to 2005", "2006 to 2007", "2008 or later"],
        ),
        ([2, 2, 4.5], ["2", "4.5"]),
        ([None], []),
    ],
)
def test_numbers_get_readable_ranges(numbers, labels):
    size = pl.Series(list(numbers), dtype=pl.Float64)
    edges = attribute_edges(pl.DataFrame({"item": list(map(str, range(len(size)))), "size": size}))
    assert edges["tail"].unique(maintain_order=True).to_list() == labels
    assert edges.height == size.count()


def test_ids_that_match_nothing_get_an_example_of_each():
    with pytest.warns(WhyrecWarning, match="1 of the 1 item ids.*'0'.*match no id.*'SKU-0'"):
        corpus = read_corpus(REVIEWS, items=[{"item": "SKU-0"}])
    assert corpus.report["items_not_in_items_file"] == 1


def test_a_graph_is_used_whole(saved):
    graph = saved("Head,Relation,Tail\n0,also_bought,007\nm.1,cost,NA\n0,by,\n", "graph.csv")
    with pytest.warns(WhyrecWarning, match="row 4, column 'Tail'"):
        corpus = read_corpus(REVIEWS, graph=graph, entity_names=[{"entity": "m.1", "name": "Ann"}])
    assert corpus.graph.rows() == [("0", "also_bought", "007"), ("m.1", "cost", "NA")]
    assert corpus.entity_names.rows() == [("m.1", "Ann")]
    assert corpus.report["skipped"] == {"graph row with no tail": 1}


def test_only_known_or_named_attributes_are_public():
    public = ["Marke", "Couleur", "Talla", "Materiaal", "Categoria", "Product Type", "Weight (kg)"]
    others = ["costprice", "FOB price", "Factory", "Lieferant", "Price 2", "vendor", "Brand margin"]
    items = [{"item": "0", "Preis": "9,50"} | dict.fromkeys([*public, *others], "7")]
    corpus = read_corpus(REVIEWS, items=items)
    assert corpus.report["hidden_attributes"] == list(map(column_name, others))
    assert corpus.items["price"].to_list() == [9.5]
    assert "factory" in read_corpus(REVIEWS, items=items, show=["Factory"]).public_attributes


def on_sale(**columns):
    items = pl.DataFrame(columns).with_row_index("item")
    table = read_corpus(REVIEWS, items=items).items
    return (table["published"].fill_null(True) & table["available"].fill_null(True)).to_list()


@pytest.mark.parametrize(
    ("column", "cells"),
    [
        ("status", ["Active", "archived"]),
        ("available", [True, False]),
        ("Availability", ["in stock", "out_of_stock"]),
        ("Stock", [None, 0]),
        ("Bestand", ["1.200", "-2"]),
        ("Visibility", ["Catalog, Search", "Not Visible Individually"]),
        ("discontinued", ["no", "yes"]),
        ("published_at", ["2020-01-01", "2999-01-01"]),
        ("Published", ["1999", "-1"]),
    ],
)
def test_status_and_stock_columns(column, cells):
    assert on_sale(**{column: cells}) == [True, False]


def test_backorders_keep_an_item_on_sale():
    assert on_sale(stock=[0, 0], backorders=["notify", "no"]) == [True, False]


def test_an_unknown_status_is_not_trusted():
    with pytest.warns(WhyrecWarning, match="row 2, column 'status': 'embargo'.*off sale"):
        assert on_sale(status=["active", "embargo"]) == [True, False]
    with pytest.raises(InputError, match="--column available="):
        on_sale(status=["A", "E"])
    assert on_sale(state=["OK", "NO", "Texas"]) == [True] * 3


@pytest.mark.parametrize(
    ("link", "kept"),
    [
        ("https://example.com/a b.jpg, https://example.com/c.jpg", "https://example.com/a%20b.jpg"),
        ('/p/1?x="y"', "/p/1?x=%22y%22"),
        ("javascript:alert(1)", None),
        ("//example.com/a", None),
        ("/\\example.com", None),
        ("/\t/example.com", None),
        ("https://name:secret@example.com/", None),
    ],
)
def test_only_safe_links_are_kept(link, kept):
    items = read_corpus(REVIEWS, items=[{"item": "0", "url": link, "image": link}]).items
    assert items["url", "image"].row(0) == (kept, kept)

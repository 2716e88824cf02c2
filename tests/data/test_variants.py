import pytest

from whyrec.data import read_corpus

FORMS = {
    "parent": "id,parent_id,title,size,price,stock\nboot,,Boot,,,0\n"
    "b8,boot,Boot 8,8,50,0\nb9,boot,Boot 9,9,60,4\ncap,0,Cap,,5,1\n",
    "parent with no row": "sku,parent_sku,title,size,price,stock\n"
    "b8,boot,Boot 8,8,50,0\nb9,boot,Boot 9,9,60,4\ncap,cap,Cap,,5,1\n",
    "parent's parent": "id,parent,title,size,price,stock\nboot,,Boot,,,\n"
    "b8,boot,,8,50,0\nb9,b8,,9,60,4\ncap,,Cap,,5,1\n",
    "repeated id": "product_id,sku,title,size,price,stock\n"
    "boot,b8,Boot,8,50,0\nboot,b9,Boot,9,60,4\ncap,c1,Cap,,5,1\n",
    "nested": '[{"id": "boot", "title": "Boot", "variants": [{"id": "b8", "size": 8, "price": 50, '
    '"stock": 0}, {"id": "b9", "size": 9, "price": 60, "stock": 4}]}, '
    '{"id": "cap", "title": "Cap", "variants": [{"id": "c1", "price": 5}]}]',
}


@pytest.mark.parametrize("form", FORMS)
def test_variants_pool_under_their_product(form, saved):
    reviews = [{"user": "a", "item": item, "rating": 4} for item in ("b8", "b9", "cap")]
    corpus = read_corpus(reviews, items=saved(FORMS[form], "items.txt"))
    assert corpus.reviews["item"].to_list() == ["boot", "cap"]
    assert corpus.items["item", "title", "size", "price"].rows() == [
        ("boot", "Boot", ["8", "9"], 60),
        ("cap", "Cap", None, 5),
    ]
    assert corpus.items["available"][0] is None
    assert corpus.variants["variant", "item", "available", "size", "price"].rows() == [
        ("b8", "boot", False, "8", 50),
        ("b9", "boot", True, "9", 60),
    ]
    assert {("b8", "boot", "b8"), ("boot", "boot", None)} <= set(corpus.aliases.rows())


def test_a_number_finds_its_own_kind_of_id(saved):
    items = saved("product_id,sku\n1,2\n2,1\n", "items.csv")
    reviews = [{"user": "a", "product_id": 1, "rating": 4}]
    corpus = read_corpus(reviews, interactions=[{"user": "a", "sku": 1}], items=items)
    assert (corpus.reviews["item"][0], corpus.events["item"][0]) == ("1", "2")


def test_a_stock_file_joins_the_catalogue_by_sku(saved):
    products = saved("product_id,sku,title\n1,a,Pen\n2,b,Ink\n", "products.csv")
    stock = saved("sku,stock\na,3\nb,0\n", "stock.csv")
    items = read_corpus([{"user": "u", "item": 1}], items=[products, stock]).items
    assert items["title", "available"].rows() == [("Pen", True), ("Ink", False)]


def test_what_several_products_merely_share_does_not_pool_them(saved):
    items = saved("item,asin,product,parent,barcode\n1,X,Pen,N/A,0\n2,X,Pen,-,0\n", "items.csv")
    assert read_corpus([{"user": "u", "item": 1}], items=items).item_ids.to_list() == ["1", "2"]

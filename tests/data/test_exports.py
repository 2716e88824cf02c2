"""Synthetic rows under each export's real column names."""

import json
from datetime import datetime

import polars as pl
import pytest

from whyrec.data import read_corpus

DAY = datetime(2024, 1, 8)
EXPORTS = {
    "Amazon 2014 or 2018": '{"reviewerID": "U", "asin": "I", "reviewerName": "Secret", "helpful": '
    '[0, 0], "reviewText": "Body", "overall": 4.0, "summary": "Head", "unixReviewTime": 1704672000,'
    ' "reviewTime": "01 8, 2024"}',
    "Amazon 2023": '{"rating": 4.0, "title": "Head", "text": "Body", "asin": "variant", '
    '"parent_asin": "I", "user_id": "U", "timestamp": 1704672000000}',
    "Amazon customer reviews": "marketplace\tcustomer_id\treview_id\tproduct_id\tproduct_parent\t"
    "product_title\tstar_rating\treview_headline\treview_body\treview_date\n"
    "US\tU\tR1\tI\t99\tKettle\t4\tHead\tBody\t2024-01-08\n",
    "Yelp": '{"review_id": "R", "user_id": "U", "business_id": "I", "stars": 4.0, "useful": 1, '
    '"text": "Body", "date": "2024-01-08 00:00:00"}',
    "Goodreads": '{"user_id": "U", "book_id": "I", "rating": 4, "review_text": "Body", '
    '"date_added": "Sun Jan 07 16:00:00 -0800 2024"}',
    "Judge.me": "title,body,rating,review_date,curated,reviewer_name,reviewer_email,product_id,"
    "product_handle,ip_address\nHead,Body,4,2024-01-08 00:00:00 UTC,ok,Secret,U,I,kettle,Secret\n"
    "Buy,Pills,5,2024-01-08 00:00:00 UTC,spam,Secret,S,I,kettle,Secret\n",
    "Shopify": "product_handle,state,rating,title,author,email,body,created_at\n"
    "I,published,4,Head,Secret,U,Body,2024-01-07 19:00:00 -0500\n"
    "I,unpublished,1,No,Secret,S,No,2024-01-07 19:00:00 -0500\n",
    "Yotpo": "Review ID,Review Creation Date,Review Status,Review Score,Review Title,"
    "Review Content,Reviewer Email,Product ID\n1,2024-01-08T00:00:00.000Z,Published,4,Head,Body,U,I"
    "\n2,2024-01-08T00:00:00.000Z,Rejected,1,No,No,S,I\n",
    "WooCommerce": "comment_post_ID,comment_author,comment_author_email,comment_date,"
    "comment_content,comment_approved,user_id,rating\nI,Secret,U,2024-01-08 00:00:00,Body,1,0,4\n"
    "I,Secret,S,2024-01-08 00:00:00,No,0,0,1\n",
    "WooCommerce API": '[{"product_id": "I", "status": "approved", "reviewer": "Secret", '
    '"rating": 4, "reviewer_email": "U", "review": "Body", "date_created": "2024-01-08T02:00:00", '
    '"date_created_gmt": "2024-01-08T00:00:00"}]',
    "Okendo": "name,body,handle,productId,rating,dateCreated,email,title,isApproved\n"
    "Secret,Body,I,,4,2024-01-08T00:00:00.000Z,U,Head,true\nSecret,No,I,9,1,,S,No,false\n",
    "Magento": "entity_pk_value,customer_id,nickname,title,detail,status_id,rating,created_at\n"
    "I,U,Secret,Head,Body,1,4,2024-01-08\nI,S,Secret,No,No,2,1,2024-01-08\n",
    "Trustpilot": "Review Id,Review Created (UTC),Review User Id,Review Username,Review Stars,"
    "Review Title,Review Content,Product SKU\n1,2024-01-08 00:00:00,U,Secret,4,Head,Body,I\n",
    "Bazaarvoice": '{"Errors": [], "Results": [{"ProductId": "I", "AuthorId": "U", "Rating": 8, '
    '"RatingRange": 10, "UserNickname": "Secret", "Title": "Head", "ReviewText": "Body", '
    '"SubmissionTime": "2024-01-08T00:00:00.000+00:00", "ModerationStatus": "APPROVED"}]}',
}
MODERATED = ("Judge.me", "Shopify", "Yotpo", "WooCommerce", "Okendo", "Magento")


@pytest.mark.parametrize("name", EXPORTS)
def test_each_export_needs_no_flags(name, saved):
    corpus = read_corpus(saved(EXPORTS[name]))
    title = "Head" if "Head" in EXPORTS[name] else None
    assert corpus.reviews.row(0)[:7] == (0, "U", "I", 4, DAY, title, "Body")
    assert (corpus.report["layout"], corpus.report["reviews"]) == (name, 1)
    held = {"marked as spam or unpublished": 1} if name in MODERATED else {}
    assert corpus.report["skipped"] == held
    assert "Secret" not in json.dumps(corpus.report)


def test_titles_come_from_the_reviews_where_only_they_have_them(saved):
    corpus = read_corpus(saved(EXPORTS["Amazon customer reviews"]))
    assert corpus.items["item", "title"].rows() == [("I", "Kettle")]


def test_a_goodreads_zero_is_no_rating():
    corpus = read_corpus(
        pl.DataFrame({"user_id": ["a", "b"], "book_id": [1, 1], "rating": [0, 4], "text": "Ok"})
    )
    assert corpus.reviews["rating"].to_list() == [None, 4]
    assert corpus.report["missing"] == {"rating": 1}


def test_the_item_column_is_the_one_that_the_catalogue_uses(saved):
    products = saved(
        "Handle,Title,Body (HTML),Vendor,Tags,Variant SKU,Variant Price,Cost per item\n"
        'kettle,Kettle,<p>Boils &amp; pours</p>,Acme,"steel, kitchen",K-1,20.00,7\n'
        "kettle,,,,,K-2,25.00,8\n",
        "products.csv",
    )
    corpus = read_corpus(saved(EXPORTS["Judge.me"]), items=products)
    assert corpus.report["columns"]["item"] == "product_handle"
    assert corpus.items["item", "title", "description", "vendor", "tags", "price"].rows() == [
        ("kettle", "Kettle", "Boils & pours", "Acme", ["steel", "kitchen"], 20)
    ]


@pytest.mark.parametrize("source", ["films", "films/films.inter"])
def test_recbole_files_are_found_and_linked(source, saved, tmp_path):
    saved("user_id:token\titem_id:token\trating:float\n1\t10\t4\n", "films/films.inter")
    saved(
        "item_id:token\tmovie_title:token_seq\tclass:token_seq\n10\tUp Hill\tWar Comedy\n",
        "films/films.item",
    )
    saved(
        "head_id:token\trelation_id:token\ttail_id:token\nm.1\tby\tm.2\nm.2\tmade\tm.1\n",
        "films/films.kg",
    )
    saved("item_id:token\tentity_id:token\n10\tm.1\n", "films/films.link")
    corpus = read_corpus(tmp_path / source)
    assert corpus.items["item", "title", "class"].rows() == [("10", "Up Hill", ["War", "Comedy"])]
    assert corpus.graph.rows() == [
        ("10", "class", "War"),
        ("10", "class", "Comedy"),
        ("10", "by", "m.2"),
        ("m.2", "made", "10"),
    ]


SHOPIFY_PRODUCTS = """\
URL handle,Title,Vendor,Status,Option1 name,Option1 value,SKU,Price,Inventory tracker,\
Inventory quantity,Continue selling when out of stock,Product image URL,Cost per item
sock,Sock,Acme,active,Size,38,S-38,9,shopify,0,deny,https://example.com/1.jpg,2
sock,,,,,40,,11,shopify,0,continue,,2
sock,,,,,,,,,,,https://example.com/2.jpg,
pan,Pan,Acme,active,Title,Default Title,P-1,30,,0,deny,,9
wok,Wok,Acme,draft,Style,Flat,W-1,40,shopify,5,deny,,9
wok,,,,,Round,W-2,40,shopify,5,deny,,9
"""
SHOPIFY_ORDERS = """\
Name,Email,Financial Status,Created at,Lineitem quantity,Lineitem name,Lineitem sku,Id
#1,Eve@example.com,partially_refunded,2024-01-08 09:00:00 +0100,1,Sock - 40,,51
#1,Eve@example.com,,2024-01-08 09:00:00 +0100,2,Pan,P-1,
#2,flo@example.com,refunded,2024-01-09 09:00:00 +0100,1,Pan,P-1,52
#2,flo@example.com,,2024-01-09 09:00:00 +0100,1,Sock - 38,S-38,
"""
APP_REVIEWS = """\
name,body,handle,productId,sku,rating,dateCreated,email
Eve,Warm.,sock,801,,5,2024-02-01,eve@example.com
Gus,Thin.,,801,,2,2024-02-01,gus@example.com
Gus,Heavy.,,,P-1,3,2024-02-01,gus@example.com
"""


def test_shopifys_files_join_in_one_folder_whatever_their_names(saved, tmp_path):
    for number, content in enumerate([SHOPIFY_ORDERS, SHOPIFY_PRODUCTS, APP_REVIEWS]):
        saved(content, f"shop/export_{number}.csv")
    corpus = read_corpus(tmp_path / "shop")
    assert corpus.reviews["item"].to_list() == ["sock", "sock", "pan"]
    assert corpus.events["user", "item", "order", "id"].rows() == [
        ("eve@example.com", "sock", "#1", None),
        ("eve@example.com", "pan", "#1", None),
    ]
    assert corpus.items["item", "published", "available", "price", "size", "url"].rows() == [
        ("sock", True, None, 11, ["38", "40"], "/products/sock"),
        ("pan", True, True, 30, None, "/products/pan"),
        ("wok", False, None, 40, None, "/products/wok"),
    ]
    socks = corpus.variants.filter(item="sock")["variant", "available", "size"]
    assert socks.rows() == [("S-38", False, "38"), ("sock:40", True, "40")]
    assert corpus.aliases.filter(alias="801")["item"].to_list() == ["sock"]
    assert corpus.report["hidden_attributes"] == ["cost_per_item"]


def test_woocommerces_files_join(saved):
    products = saved(
        "ID,Type,SKU,Name,Published,Visibility in catalog,In stock?,Regular price,Sale price,"
        "Date sale price starts,Parent,Attribute 1 name,Attribute 1 value(s),Attribute 1 visible\n"
        '10,variable,12,Scarf,1,visible,1,,,,,Weave,"Fine, Thick",1\n'
        "11,variation,,Scarf - Fine,1,visible,0,15,,,12,Weave,Fine,\n"
        "12,variation,,Scarf - Thick,1,visible,1,18,5,2999-01-01,id:10,Weave,Thick,\n"
        "13,simple,hat,Hat,1,hidden,1,9,7,,,Brand,Unlabelled,0\n",
        "products.csv",
    )
    orders = [
        {
            "id": number,
            "order_key": "k",
            "status": status,
            "customer_id": 0,
            "billing": {"email": email},
            "line_items": [{"id": number, "product_id": 10, "variation_id": 12, "quantity": 1}],
        }
        for number, status, email in [(1, "completed", "x@a.org"), (2, "failed", "y@a.org")]
    ]
    corpus = read_corpus(interactions=saved(json.dumps(orders), "o.json"), items=products)
    assert corpus.events["user", "item", "order"].rows() == [("x@a.org", "10", "1")]
    assert corpus.items["item", "published", "price", "weave"].rows() == [
        ("10", True, 18, ["Fine", "Thick"]),
        ("13", False, 7, None),
    ]
    assert corpus.variants["variant", "available"].rows() == [("11", False), ("12", True)]
    assert corpus.public_attributes == ("weave", "price")


def test_magentos_configurable_products(saved):
    products = saved(
        "sku,store_view_code,product_type,categories,name,product_online,visibility,price,qty,"
        "additional_attributes,configurable_variations,meta_title\n"
        "J-S,,simple,,Jacket-S,1,Not Visible Individually,50,3,,,\n"
        "J-L,,simple,,Jacket-L,1,Not Visible Individually,55,0,,,\n"
        'J,,configurable,Default Category/Men/Coats,Jacket,1,"Catalog, Search",50,0,'
        '"material=Wool,mill=North","sku=J-S,size=S|sku=J-L,size=L",Buy\n'
        "J,de,configurable,,Jacke,,,,,,,\n"
        'B,,simple,,Bag,2,"Catalog, Search",20,9,,,\n',
        "products.csv",
    )
    corpus = read_corpus([{"user": "a", "sku": "J-L", "rating": 4}], items=products)
    assert corpus.reviews["item"].to_list() == ["J"]
    assert corpus.items["title", "published", "available", "categories", "size"].rows() == [
        ("Jacket", True, None, ["Men", "Coats"], ["S", "L"]),
        ("Bag", False, True, None, None),
    ]
    assert corpus.variants["published", "available"].rows() == [(True, True), (True, False)]
    assert corpus.report["hidden_attributes"] == ["mill"]


def test_a_merchant_feed_groups_its_items(saved):
    feed = saved(
        "id\ttitle\tlink\tavailability\tprice\titem_group_id\tcustom_label_0\n"
        "1\tCup - Red\t/cup\tout_of_stock\t4.00 EUR\t2\tslow\n"
        "2\tCup - Blue\t/cup\tin_stock\t5.00 EUR\t2\tslow\n"
        "3\tJug\t/jug\tin_stock\t9.00 EUR\t\tfast\n",
        "feed.tsv",
    )
    corpus = read_corpus([{"user": "a", "item": "1"}], items=feed)
    assert corpus.items["item", "title", "price"].rows() == [("2", "Cup", 5), ("3", "Jug", 9)]
    assert corpus.public_attributes == ("price",)

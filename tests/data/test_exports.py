"""Synthetic rows under each export's real column names."""

import json
from datetime import datetime

import polars as pl
import pytest

from whyrec.data import read_corpus
from whyrec.data.shops.layouts import LAYOUTS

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
}
MODERATED = ("Judge.me", "Shopify", "Yotpo", "WooCommerce")


@pytest.mark.parametrize("layout", LAYOUTS, ids=lambda layout: layout.name)
def test_each_export_needs_no_flags(layout, saved):
    corpus = read_corpus(saved(EXPORTS[layout.name]))
    assert corpus.reviews.rows() == [
        (0, "U", "I", 4, DAY, "Head" if layout.title else None, "Body")
    ]
    assert corpus.report["layout"] == layout.name
    held = {"marked as spam or unpublished": 1} if layout.name in MODERATED else {}
    assert corpus.report["skipped"] == held
    assert "Secret" not in json.dumps(corpus.report)


def test_titles_come_from_the_reviews_where_only_they_have_them(saved):
    corpus = read_corpus(saved(EXPORTS["Amazon customer reviews"]))
    assert corpus.items.rows() == [("I", "Kettle", None)]


def test_a_goodreads_zero_is_no_rating():
    corpus = read_corpus(pl.DataFrame({"user_id": ["a", "b"], "book_id": [1, 1], "rating": [0, 4]}))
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
    assert corpus.items.rows() == [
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
    assert corpus.items.rows() == [("10", "Up Hill", None, ["War", "Comedy"])]
    assert corpus.graph.rows() == [
        ("10", "class", "War"),
        ("10", "class", "Comedy"),
        ("10", "by", "m.2"),
        ("m.2", "made", "10"),
    ]

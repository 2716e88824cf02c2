import gzip
import subprocess
import sys

import polars as pl
import pytest

from whyrec.data import latest_wins, read_corpus
from whyrec.data.values.names import name_words
from whyrec.errors import InputError, WhyrecWarning


def test_rows_without_text_are_kept_and_counted(saved):
    lines = [', "text": "Fine"', "", ', "text": null', ', "text": " "']
    corpus = read_corpus(
        saved("\n".join(f'{{"user": {n}, "item": 1, "rating": 4{x}}}' for n, x in enumerate(lines)))
    )
    assert corpus.reviews["text"].to_list() == ["Fine", None, None, None]
    assert (corpus.report["reviews"], corpus.report["missing"]) == (4, {"text": 3})


def test_the_later_review_wins_and_counts_once(saved):
    corpus = read_corpus(saved("user,item,rating,time\na,i,1,2024-05-01\na,i,5,2024-01-01\n"))
    assert corpus.reviews["review", "rating"].rows() == [(0, 1)]
    assert corpus.report["reviews"] == 1
    assert corpus.report["skipped"] == {"replaced by a later review of the same item": 1}


@pytest.mark.parametrize(
    ("times", "winner"),
    [
        ([1, 1], 1),
        ([None, None], 1),
        ([5, None], 1),
        ([None, 5], 1),
        ([5, 9, 7], 1),
        ([9, None, 7], 1),
    ],
)
def test_ties_and_undated_rows_go_by_order(times, winner):
    time = pl.Series(times, dtype=pl.Int64).cast(pl.Datetime("us"))
    reviews = pl.DataFrame({"user": "a", "item": "i", "time": time}).with_row_index()
    assert latest_wins(reviews)["index"].to_list() == [winner]


def test_anonymous_reviews_are_kept_apart(saved):
    corpus = read_corpus(saved("user,item,text\n,i,A\n,i,B\nAnonymous,i,C\nguest,i,D\nann,i,E\n"))
    assert corpus.reviews["user"].to_list() == [None, None, None, None, "ann"]
    assert (corpus.report["users"], corpus.report["anonymous"]) == (1, 4)


def test_columns_can_be_named_and_kept(saved):
    path = saved("Who,user,What,Fold,ip,Stars\nann,x,i,test,secret,4\n")
    corpus = read_corpus(path, columns={"user": "who", "item": "What"}, keep=["fold"])
    assert corpus.reviews["user", "item", "fold"].rows() == [("ann", "i", "test")]
    assert corpus.reviews.columns[-1] == "fold"
    assert corpus.report["columns"] == {"user": "Who", "item": "What", "rating": "Stars"}


@pytest.mark.parametrize("header", ["Customer No", "customer_nr", "Customer #", "Client Number"])
def test_a_customers_number_outranks_their_name(header, saved):
    corpus = read_corpus(saved(f"Customer name,{header},Article No\nAnn Lee,1,i\nAnn Lee,2,i\n"))
    assert corpus.events["user"].to_list() == ["1", "2"]


def test_an_unused_column_that_may_be_the_text_is_pointed_out(saved):
    path = saved("user,item,Review ID,Buyer's opinion\na,1,7,Fine\n")
    with pytest.warns(WhyrecWarning, match="no text column.*Buyer's opinion.*--column text="):
        read_corpus(path)
    assert read_corpus(path, columns={"text": ""}).report["with_text"] == 0


def test_orders_under_other_ids_get_a_warning():
    with pytest.warns(WhyrecWarning, match="No item id.*'SKU-1'.*'1'"):
        read_corpus([{"user": "a", "item": 1}], interactions=[{"user": "a", "sku": "SKU-1"}])


def test_a_row_without_an_item_is_placed_and_counted(saved):
    path = saved("Title\n\nuser,Product ID,rating\na,1,4\n\nb,,4\nc,3,4\n")
    with pytest.warns(WhyrecWarning, match=r"reviews\.csv, row 6, column 'Product ID': no item id"):
        corpus = read_corpus(path)
    assert corpus.reviews["review"].to_list() == [0, 2]
    assert corpus.report["skipped"] == {"no item id": 1}


def test_a_short_row_is_kept_and_placed(saved):
    with pytest.warns(WhyrecWarning, match="row 3, column 'rating': the row ends early"):
        assert read_corpus(saved("user,item,rating\na,1,5\nb,2\n")).report["users"] == 2


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "is empty"),
        ("\ufeff \n", "is empty"),
        ("user,item\n", "has no rows"),
        ("[]", "has no rows"),
        ("who,item\na,1\n", "no user column.*'who', 'item'.*--column user=NAME"),
        ("user,item,item\na,1,2\n", "two columns named 'item'"),
        ("user,item,text,state\na,1,Buy,spam\n", "no usable rows.*spam"),
        ("user,item,text\na,1,ok\nb,2,so, so\n", "row 3: there are more cells.*'text'"),
        ('user,item,text\na,1,"open\nb,2,ok\n', "row 2: a quoted cell does not end"),
        ('{"user": 1, "item": 1}\n\n{"user": 2, "it', "row 3, character 13: not valid JSON"),
        ('{"user": 1, "item": 1}\n[2, 3]\n', "row 2: expected a record"),
        ("user,item\na,é\n".encode() + b"b,\xe9\n", "row 3: this is not utf-8"),
        ("<?xml version='1.0'?>\n<feed></feed>", "is XML"),
        (gzip.compress(b"user,item\n" + b"a,1\n" * 999)[:-12], "truncated or damaged gzip"),
        (b"PAR1 and no more", "truncated or damaged Parquet"),
        (b"PK\x03\x04 and no more", "damaged workbook"),
        (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR" + bytes(range(256)) * 9, "is binary"),
        (bytes(5000), "is binary"),
        ("// nothing yet\n", "is empty"),
    ],
    ids=lambda value: repr(value)[:30],
)
def test_an_unusable_file_gets_one_line_that_names_it(content, message, saved):
    with pytest.raises(InputError, match=message) as error:
        read_corpus(saved(content))
    assert "reviews.csv" in str(error.value)
    assert str(error.value).isprintable()


def test_sources_that_are_not_there(tmp_path):
    for source, message in [
        (tmp_path / "gone.csv", "Cannot read .*gone.csv: No such file"),
        (tmp_path / "*.csv", "No file matches"),
        (tmp_path, "holds no data files"),
        ("~old copy.csv", "No such file"),
        (7, "Expected a path or a data frame"),
    ]:
        with pytest.raises(InputError, match=message):
            read_corpus(source)


def test_messages_spell_out_terminal_escapes(saved):
    with pytest.raises(InputError, match=r"\\x1b\[31mwho"):
        read_corpus(saved("\x1b[31mwho,item\na,1\n"))


def test_importing_the_package_loads_no_reader_library():
    heavy = {"thrift", "fastexcel", "chardet", "dateutil", "psycopg", "pandas", "pyarrow"}
    code = f"import sys, whyrec.data; print(sorted({heavy} & set(sys.modules)))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "[]"


def reviews_with(column, cells, **options):
    frame = pl.DataFrame({"user": range(len(cells)), "item": "i", "text": "Fine", column: cells})
    return read_corpus(frame, **options)


@pytest.mark.parametrize(
    ("column", "shown", "held"),
    [
        ("Status", "Approved", "Awaiting moderation"),
        ("moderation_state", "live", "not_approved"),
        ("state", "published", "blocked"),
        ("visibility", "public", "private"),
        ("isApproved", "TRUE", "FALSE"),
        ("Freigegeben", "ja", "nein"),
        ("status", None, "spam"),
        ("deleted_at", None, "2024-01-31"),
        ("type", "review", "merchant reply"),
        ("comment_parent", "0", "17"),
    ],
)
def test_only_published_reviews_are_read(column, shown, held):
    corpus = reviews_with(column, [shown, held])
    assert corpus.reviews["user"].to_list() == ["0"]
    assert corpus.withheld["user", "item"].rows() == [("1", "i")]


@pytest.mark.parametrize("odd", ["quarantine", "7", None])
def test_an_unknown_status_is_held_back_aloud(odd):
    with pytest.warns(WhyrecWarning, match="row 2, column 'status'.*Held back 1"):
        assert reviews_with("status", ["approved", odd]).report["reviews"] == 1


def test_a_column_of_unknown_statuses_is_refused_with_the_way_out():
    with pytest.raises(InputError, match=r"'A'.*--column status="):
        reviews_with("status", ["A", "B"])
    assert reviews_with("status", ["A", "B"], columns={"status": ""}).report["reviews"] == 2
    assert reviews_with("Site", ["yes", "no"], columns={"status": "site"}).report["reviews"] == 1


def test_a_state_of_the_union_is_no_status():
    assert reviews_with("state", ["OK", "TX", "New York"]).report["reviews"] == 3


def test_a_rejected_edit_does_not_withhold_the_published_review(saved):
    corpus = read_corpus(saved("user,item,text,status\na,1,Good,ok\na,1,Bad,spam\n"))
    assert (corpus.reviews["text"].to_list(), corpus.withheld.height) == (["Good"], 0)


def test_an_address_is_one_customer_in_any_case(saved):
    corpus = read_corpus(saved("email,item,rating\nPat@Example.com,1,2\npat@example.com,1,5\n"))
    assert corpus.reviews["user", "rating"].rows() == [("pat@example.com", 5)]
    assert corpus.spellings.rows() == [("pat@example.com", "Pat@Example.com")]


def test_a_name_is_found_in_its_review_and_not_stored():
    rows = [
        {"user": 1, "item": 1, "Reviewer name": "Zoë Will", "text": "I will keep it. Love, zoe"},
        {"user": 2, "item": 1, "Reviewer name": "Ann Other", "text": "Planned and bought."},
        {"user": 3, "item": 1, "Reviewer name": "The Customer", "text": "The customer is right."},
    ]
    reviews = read_corpus(rows).reviews
    assert name_words(reviews).to_list() == [["zoe"], [], []]
    assert "Other" not in reviews.write_json()


def test_a_products_name_is_not_taken_for_a_reviewers():
    frame = pl.DataFrame({"user": [1, 2], "item": 1, "name": "Moor Tent", "text": "A good tent"})
    assert read_corpus(frame).reviews["name_offsets"].null_count() == 2


@pytest.mark.parametrize(
    ("column", "cells"),
    [
        ("type", ["Sticky note", "Pen"]),
        ("published", ["2024-01-31", "31/01/2024"]),
        ("status", ["Verified buyer", "unverified"]),
        ("note", ["Call back", None]),
        ("data", ['{"a": 1}', "{}"]),
    ],
)
def test_a_header_that_means_something_else_here_changes_nothing(column, cells):
    assert reviews_with(column, cells).reviews["rating", "time"].rows() == [(None, None)] * 2

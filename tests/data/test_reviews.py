import gzip
import subprocess
import sys

import polars as pl
import pytest

from whyrec.data import latest_wins, read_corpus
from whyrec.errors import InputError, WhyrecWarning


def test_rows_without_text_are_kept_and_counted(saved):
    lines = [', "text": "Fine"', "", ', "text": null', ', "text": " "']
    corpus = read_corpus(
        saved("\n".join(f'{{"user": {n}, "item": 1{x}}}' for n, x in enumerate(lines)))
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
    path = saved("Who,user,What,Fold,ip\nann,x,i,test,secret\n")
    corpus = read_corpus(path, columns={"user": "who", "item": "What"}, keep=["fold"])
    assert corpus.reviews.rows() == [(0, "ann", "i", None, None, None, None, "test")]
    assert corpus.reviews.columns[-1] == "fold"
    assert corpus.report["columns"] == {"user": "Who", "item": "What"}


@pytest.mark.parametrize("header", ["Customer No", "customer_nr", "Customer #", "Client Number"])
def test_a_customers_number_outranks_their_name(header, saved):
    corpus = read_corpus(saved(f"Customer name,{header},Article No\nAnn Lee,1,i\nAnn Lee,2,i\n"))
    assert corpus.reviews["user"].to_list() == ["1", "2"]


def test_an_unused_column_that_may_be_the_text_is_pointed_out(saved):
    path = saved("user,item,Review ID,Buyer's opinion\na,1,7,Fine\n")
    with pytest.warns(WhyrecWarning, match="no text column.*Buyer's opinion.*--column text="):
        read_corpus(path)
    assert read_corpus(path, columns={"text": ""}).report["with_text"] == 0


def test_orders_add_pairs_and_never_replace_a_review(saved):
    reviews = saved("email,product_id,rating,date\na@x,1,2,2024-01-01\n")
    orders = saved(
        "customer_id,email,product_id,order_date,status\n7,a@x,1,2024-06-01,paid\n"
        "7,a@x,2,2024-06-01,paid\n7,a@x,2,2024-07-01,paid\n8,b@x,3,2024-06-01,cancelled\n",
        "orders.csv",
    )
    corpus = read_corpus(reviews, interactions=orders)
    assert corpus.reviews["review", "user", "item", "rating"].rows() == [
        (0, "a@x", "1", 2),
        (None, "a@x", "2", None),
    ]
    assert (corpus.report["reviews"], corpus.report["orders"]) == (1, 1)
    assert sum(corpus.report["skipped"].values()) == 3


def test_orders_under_other_ids_get_a_warning():
    with pytest.warns(WhyrecWarning, match="No item id.*'SKU-1'.*'1'"):
        read_corpus([{"user": "a", "item": 1}], interactions=[{"user": "a", "sku": "SKU-1"}])


def test_a_row_without_an_item_is_placed_and_counted(saved):
    path = saved("Title\n\nuser,Product ID\na,1\n\nb,\nc,3\n")
    with pytest.warns(WhyrecWarning, match=r"reviews\.csv, row 6, column 'Product ID': no item id"):
        corpus = read_corpus(path)
    assert corpus.reviews["review"].to_list() == [0, 2]
    assert corpus.report["skipped"] == {"no item id": 1}


def test_a_short_row_is_kept_and_placed(saved):
    with pytest.warns(WhyrecWarning, match="row 3, column 'rating': the row ends early"):
        assert read_corpus(saved("user,item,rating\na,1,5\nb,2\n")).report["reviews"] == 2


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "is empty"),
        ("\ufeff \n", "is empty"),
        ("user,item\n", "has no rows"),
        ("[]", "has no rows"),
        ("who,item\na,1\n", "no user column.*'who', 'item'.*--column user=NAME"),
        ("user,item,item\na,1,2\n", "two columns named 'item'"),
        ("user,item,state\na,1,spam\n", "no usable rows.*spam"),
        ("user,item,text\na,1,ok\nb,2,so, so\n", "row 3: there are more cells.*'text'"),
        ('user,item,text\na,1,"open\nb,2,ok\n', "row 2: a quoted cell does not end"),
        ('{"user": 1, "item": 1}\n\n{"user": 2, "it', "row 3, character 13: not valid JSON"),
        ('{"user": 1, "item": 1}\n[2, 3]\n', "row 2: expected a record"),
        ("user,item\na,é\n".encode() + b"b,\xe9\n", "row 3: this is not UTF-8"),
        (gzip.compress(b"user,item\n" + b"a,1\n" * 999)[:-12], "truncated or damaged gzip"),
        (b"PAR1 and no more", "truncated or damaged Parquet"),
        (b"PK\x03\x04 and no more", "damaged workbook"),
        (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR" + bytes(range(256)) * 9, "is binary"),
        (bytes(5000), "is binary"),
        (("user,item,text\n" + "a,1,Отличная лёгкая палатка\n" * 3).encode("cp1251"), "encoding"),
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
    heavy = {"duckdb", "fastexcel", "charset_normalizer", "psycopg", "pandas", "pyarrow"}
    code = f"import sys, whyrec.data; print(sorted({heavy} & set(sys.modules)))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "[]"

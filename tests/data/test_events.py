import polars as pl
import pytest

from whyrec.data import read_corpus
from whyrec.errors import InputError, WhyrecWarning


@pytest.fixture
def read(saved):
    """Read files of events, given as text."""

    def read_files(*contents, **options):
        paths = [saved(content, f"part{n}.csv") for n, content in enumerate(contents)]
        return read_corpus(interactions=paths, **options)

    return read_files


def test_orders_stand_apart_from_reviews(saved):
    reviews = saved("email,product_id,rating,date\na@x.org,1,2,2024-01-01\nb@x.org,1,,2024-01-01\n")
    orders = saved(
        "customer_id,email,product_id,order_date,comment\n7,A@x.org,1,2024-06-01,Ring twice\n"
        "7,a@x.org,2,2024-06-01,\n7,a@x.org,2,2024-07-01,\n",
        "orders.csv",
    )
    views = saved("customer_id,product_id\n7,2\n", "page_views.csv")
    corpus = read_corpus(reviews, interactions=[views, orders])
    assert corpus.reviews["user", "item", "rating"].rows() == [("a@x.org", "1", 2)]
    assert corpus.report["events"] == {"purchase": 4, "view": 1}
    assert corpus.user_ids.to_list() == ["a@x.org", "b@x.org"]
    assert corpus.pairs.height == 3


def test_a_folders_files_are_told_by_their_columns(saved, tmp_path):
    saved("user,item,text\na,1,Good\n", "shop/a.csv")
    saved("user,item,order_id,quantity,comment\na,1,9,1,Leave at 5 High St\n", "shop/b.csv")
    saved("id,name,author,rating\n1,Emma,Austen,4.1\n", "shop/c.csv")
    saved("customer_id,city\na,Leeds\n", "shop/d.csv")
    with pytest.warns(WhyrecWarning) as caught:
        corpus = read_corpus(tmp_path / "shop")
    assert any("d.csv holds no reviews" in str(each.message) for each in caught)
    assert corpus.reviews["text"].to_list() == ["Good"]
    assert (corpus.events.height, corpus.items["title"].to_list()) == (1, ["Emma"])


def test_kinds_of_event(read):
    names = ["Product Viewed", "addToCart", "select_item", "transaction", "remove_from_cart", "zap"]
    with pytest.warns(WhyrecWarning, match="row 7, column 'action': 'zap'.*Left out 1 such row"):
        corpus = read("user,item,action\n" + "".join(f"a,1,{name}\n" for name in names))
    assert corpus.events["event"].to_list() == ["view", "cart", "click", "purchase"]
    with pytest.raises(InputError, match=r"'3' is not understood.*--column event="):
        read("user,item,event\na,1,3\n")


@pytest.mark.parametrize(
    ("column", "stands", "undone"),
    [
        ("status", "wc-completed", "wc-refunded"),
        ("Order Status", "Partially refunded", "Cancelled by buyer"),
        ("Bestellstatus", "Versendet", "Storniert"),
        ("fulfillment_status", "anything", "returned"),
        ("cancelled_at", "", "2024-01-02"),
        ("returned", "no", "yes"),
        ("qty", "1", "0"),
    ],
)
def test_what_fell_through_is_no_purchase(column, stands, undone, read):
    corpus = read(f"user,item,order,{column}\na,1,o1,{stands}\na,1,o2,{undone}\n")
    assert (corpus.events["order"].to_list(), corpus.cancelled["order"].to_list()) == (
        ["o1"],
        ["o2"],
    )


def test_an_orders_first_line_speaks_for_the_rest(read):
    corpus = read("order,user,status,item\n1,a,paid,x\n1,,,y\n,,,z\n2,b,void,x\n2,,,y\n3,,paid,x\n")
    assert corpus.events["user", "item"].rows() == [("a", "x"), ("a", "y"), ("a", "z"), (None, "x")]


def test_a_later_line_with_a_negative_quantity_takes_back_what_was_last_bought(read):
    corpus = read(
        "invoice,user,item,quantity,time\nC0,a,x,-1,2023-12-01\n1,a,x,2,2024-01-01\n"
        "2,a,x,3,2024-02-01\nC3,a,x,(4),2024-03-01\n4,a,x,5,2024-04-01\n5,b,x,1,2024-01-01\n"
    )
    assert corpus.events["order", "quantity"].rows() == [("1", 1), ("4", 5), ("5", 1)]
    assert corpus.cancelled["order"].to_list() == ["C0", "2"]


def test_a_refund_in_another_file_undoes_its_own_order(read):
    orders = "user,item,order\na,x,1\na,x,2\na,y,3\na,z,3\n"
    corpus = read(orders, "user,item,order,event\na,x,1,refund\na,,3,refund\n")
    assert corpus.events["order"].to_list() == ["2"]


def test_an_event_in_two_files_counts_once(read):
    retried = "a,y,view,2024-01-02,e2\n" * 2
    corpus = read(
        "user,item,order,time\na,x,1,2024-01-01\na,x,1,2024-01-01\na,y,2,2024-01-02\n",
        "user,item,order,time\na,x,1,2024-01-03\na,y,3,2024-01-02\n",
        "user,item,event,time,event_id\na,y,purchase,2024-01-02,e1\n" + retried,
    )
    assert corpus.events["order"].to_list() == ["1", "1", "2", "3", None]


def test_order_lines_give_titles_and_prices_and_charges_are_no_products(read):
    corpus = read(
        "InvoiceNo,StockCode,Description,Quantity,UnitPrice,CustomerID\n"
        "1,A,BABY CARRIAGE,1,90,17.0\n1,P,Next Day Carriage,1,8,17.0\n1,Q,WEB POSTAGE,1,3,17.0\n"
        "2,a,BABY CARRIAGE,1,90,\n2,B,OWNERS MANUAL,1,4,\n3,A,damaged,-5,0,\n4,C,found,9,0,\n"
    )
    assert corpus.events["user", "item", "order"].rows() == [
        ("17", "A", "1"),
        (None, "A", "2"),
        (None, "B", "2"),
    ]
    assert sorted(corpus.items["item", "title", "price"].rows()) == [
        ("A", "BABY CARRIAGE", 90),
        ("B", "OWNERS MANUAL", 4),
    ]


def test_notes_on_orders_are_not_titles(read):
    corpus = read("user,item,description\na,x,For Ann\nb,x,Call first\nc,x,Gate code 12\n")
    assert corpus.items.is_empty()


def test_guests_with_the_id_zero_are_told_apart_by_address(read):
    corpus = read("customer_id,email,item\n0,x@a.org,1\n0,y@a.org,1\n7,z@a.org,1\n,z@a.org,2\n")
    assert corpus.events["user"].to_list() == ["x@a.org", "y@a.org", "7", "7"]


def test_kept_columns_ride_on_events():
    frame = pl.DataFrame({"user": "a", "item": [1, 2], "split": ["train", "test"]})
    assert read_corpus(frame, keep=["split"]).pairs["split"].to_list() == ["train", "test"]


def test_a_few_new_rows_may_all_be_refunds():
    rows = [{"user": "a", "item": "x", "order": "1", "event": "refund"}]
    assert read_corpus(interactions=rows, partial=True).cancelled["order"].to_list() == ["1"]
    with pytest.raises(InputError, match="no usable rows"):
        read_corpus(interactions=rows)


@pytest.mark.parametrize("nobody", ["0", "NULL", "\\N", "nan"])
def test_guests_are_not_one_busy_customer(nobody, read):
    corpus = read("order,customer_id,item\n1,7,a\n" + "".join(f"{n},{nobody},a\n" for n in "234"))
    assert corpus.events["user"].to_list() == ["7", None, None, None]


def test_a_row_of_no_kind_in_a_log_is_no_purchase(read):
    with pytest.warns(WhyrecWarning, match="row 3.*event of no kind"):
        assert read("user,item,event\na,1,view\na,2,\n").report["events"] == {"view": 1}


def test_orders_as_a_german_spreadsheet_saves_them(read):
    corpus = read(
        "Bestellnummer;Kundennummer;Artikelnummer;Menge;Preis;Datum\n"
        "1;7;A;1.200;9,50 €;31.01.2024\n"
    )
    assert (corpus.events["quantity"][0], corpus.items["price"][0]) == (1200, 9.5)

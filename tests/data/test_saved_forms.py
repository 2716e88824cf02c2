"""One small table, saved in every way that people and programs save it, reads the same."""

import csv
import gzip
import io
import json
import uuid
from datetime import datetime

import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import xlsxwriter

from whyrec.data import read_corpus
from whyrec.data.corpus import REVIEW_SCHEMA
from whyrec.errors import InputError, WhyrecWarning

HEADER = ["user", "item", "rating", "time", "title", "text"]
ROWS = [
    ("ann", "007", 4.5, datetime(2024, 1, 15, 10), "Café ready", 'Good, "sturdy"; it’s €5'),
    ("bo", "7", 3.0, datetime(2024, 2, 3, 11, 30), None, "Two\nlines"),
    ("7", "NA", 1.0, datetime(2024, 3, 21, 9, 5, 10), "Naïve", None),
    ("ann", "1e5", None, None, "Fine", 'A 5" blade'),
    ("NA", "a/b", 5.0, datetime(2023, 12, 1), "-", "Ok"),
]
RECORDS = [dict(zip(HEADER, row, strict=True)) for row in ROWS]
FRAME = pl.DataFrame(RECORDS)


def as_csv(header=HEADER, rows=ROWS, **dialect):
    text = io.StringIO()
    csv.writer(text, **{"lineterminator": "\n", **dialect}).writerows([header, *rows])
    return text.getvalue()


def as_xlsx():
    content = io.BytesIO()
    with xlsxwriter.Workbook(content, {"default_date_format": "dd/mm/yyyy"}) as book:
        book.add_worksheet("Notes").write(0, 0, "Exported on Monday")
        sheet = book.add_worksheet("Reviews")
        sheet.write(0, 0, "All reviews")
        for number, row in enumerate([HEADER, *ROWS], 2):
            sheet.write_row(number, 0, [7 if cell == "7" else cell for cell in row])
    return content.getvalue()


def as_parquet():
    FRAME.write_parquet(content := io.BytesIO())
    return content.getvalue()


CSV = as_csv()
JSONL = "".join(json.dumps(record, default=str) + "\n" for record in RECORDS)
FORMS = {
    "clean": CSV,
    "gzip": gzip.compress(CSV.encode()),
    "bom": CSV.encode("utf-8-sig"),
    "utf-16": CSV.encode("utf-16"),
    "utf-16 without a mark": CSV.encode("utf-16-le"),
    "utf-16 big-endian": ("\ufeff" + CSV).encode("utf-16-be"),
    "excel unicode text": as_csv(delimiter="\t", lineterminator="\r\n").encode("utf-16"),
    "crlf": CSV.replace("\n", "\r\n"),
    "cr": CSV.replace("\n", "\r"),
    "tabs": as_csv(delimiter="\t"),
    "pipes": as_csv(delimiter="|"),
    "decimal commas": as_csv(delimiter=";").replace("4.5", "4,5").replace("3.0", "3,0"),
    "all quoted": as_csv(quoting=csv.QUOTE_ALL),
    "title": "Reviews of our product, by date\n\n" + CSV,
    "preamble": "Date,2024-04-01\nProduct,All\n\n" + CSV,
    "group names": "Customer,Product,,,,\n" + CSV,
    "separator line": "sep=;\n" + as_csv(delimiter=";"),
    "blank rows": "\n" + CSV.replace("\nbo,", "\n\n  \n,,,,,\nbo,") + "\n\n",
    "repeated header": CSV.replace("\nbo,", f"\n{','.join(HEADER)}\nbo,"),
    "header case": as_csv([" USER", "Item ", "Rating", "TIME", "Title", "Text"]),
    "other names": as_csv(["Customer ID", "productId", "Stars", "Date", "Headline", "Review"]),
    "padded": CSV.replace("bo,7,", "bo , 7 ,").replace(',"Good', ', "Good'),
    "typed inch mark": CSV.replace('"A 5"" blade"', 'A 5" blade'),
    "trailing separator": as_csv([*HEADER, ""], [(*row, "") for row in ROWS]),
    "reversed": as_csv(HEADER[::-1], [row[::-1] for row in ROWS]),
    "code fence": f"```csv\n{CSV}```\n",
    "json lines": JSONL,
    "json lines utf-16": JSONL.encode("utf-16"),
    "json lines gzip": gzip.compress(JSONL.encode()),
    "json array": json.dumps(RECORDS, default=str),
    "json indented": json.dumps(RECORDS, default=str, indent=2),
    "json envelope": json.dumps({"page": 1, "reviews": RECORDS}, default=str, indent=1),
    "python literals": "\n".join(repr(json.loads(line)) for line in JSONL.splitlines()),
    "parquet": as_parquet(),
    "parquet gzip": gzip.compress(as_parquet()),
    "xlsx": as_xlsx(),
}


def assert_is_the_table(source):
    reviews = read_corpus(source).reviews
    assert reviews.schema == REVIEW_SCHEMA
    assert reviews["review", *HEADER].rows() == [(number, *row) for number, row in enumerate(ROWS)]


@pytest.mark.parametrize("form", FORMS)
def test_each_form_reads_the_same_whatever_the_extension(form, saved):
    assert_is_the_table(saved(FORMS[form], "export [1].txt"))


def test_windows_1252_needs_no_flag(saved):
    assert_is_the_table(saved(CSV.encode("cp1252")))


@pytest.mark.parametrize("text", ["It’s good", "Good value at £5", "Très bon, pour 5 €"])
def test_a_lone_western_accent_needs_no_flag(text, saved):
    path = saved(f'user,item,text\na,1,"{text}"\n'.encode("cp1252"))
    assert read_corpus(path).reviews["text"][0] == text


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("A fine テント", "shift_jis"),
        ("Отличная палатка", "cp1251"),
        ("Świetny namiot, łatwy", "cp1250"),
        ("很好的帐篷", "gbk"),
        ("Très bon, livré à temps", "mac_roman"),
    ],
)
def test_another_encoding_is_read_rightly_or_refused(text, encoding, saved):
    plain = "".join(f"u{n},1,Good enough\n" for n in range(50))
    path = saved(f'user,item,text\n{plain}a,1,"{text}"\n'.encode(encoding))
    try:
        outcome = read_corpus(path).reviews["text"][-1]
    except InputError as error:
        outcome = str(error)
    assert outcome == text or "--encoding" in outcome
    items = saved("item,title\n1,Crème\n", "items.csv")
    corpus = read_corpus(path, items=items, encoding=encoding)
    assert (corpus.reviews["text"][-1], corpus.items["title"][0]) == (text, "Crème")


def test_a_wrong_encoding_is_refused(saved):
    path = saved("user,item,text\na,1,Café\n".encode("cp1252"))
    with pytest.raises(InputError, match="row 2: this is not ascii"):
        read_corpus(path, encoding="ascii")
    with pytest.raises(InputError, match="such as cp1252, not 'klingon'"):
        read_corpus(path, encoding="klingon")


@pytest.mark.parametrize("form", ["clean", "all quoted", "blank rows", "typed inch mark"])
def test_a_file_reads_the_same_in_batches(form, saved, monkeypatch):
    monkeypatch.setattr("whyrec.data.formats.delimited._BATCH_BYTES", 1)
    assert_is_the_table(saved(FORMS[form]))


@pytest.mark.parametrize(
    "frame",
    [
        FRAME,
        FRAME.lazy(),
        FRAME.with_columns(pl.col("user", "item").cast(pl.Categorical)),
        pa.Table.from_pylist(RECORDS),
        pd.DataFrame(RECORDS),
        pd.DataFrame(RECORDS).set_index("user"),
        pd.DataFrame(RECORDS).assign(user=["ann", "bo", 7, "ann", "NA"]),
        RECORDS,
    ],
)
def test_frames_read_the_same(frame):
    assert_is_the_table(frame)


def test_folders_globs_and_lists_join_files_of_different_formats(saved, tmp_path):
    first = saved(as_csv(rows=ROWS[:2]), "shop/part-1.csv")
    FRAME[2:].rename({"user": "Customer"}).write_parquet(second := tmp_path / "shop/part-2.pq")
    saved("Not data", "shop/README.txt")
    saved(b"\0\0\0\1", "shop/.DS_Store")
    for source in (tmp_path / "shop", str(tmp_path / "shop/part-*"), [first, second]):
        assert_is_the_table(source)


@pytest.mark.parametrize(
    "texts",
    [
        ['"Great" tent', 'a 5" peg', "plain"],
        ['"Opens and never closes', "plain", "plain"],
        ['"Opens here', "plain", 'and closes here"'],
        ['"Wow"', "plain", "plain"],
    ],
)
def test_quote_marks_in_a_tsv_are_the_reviewers_own(texts, saved):
    rows = "".join(f"u{n}\ti\t{text}\n" for n, text in enumerate(texts))
    assert read_corpus(saved("user\titem\ttext\n" + rows)).reviews["text"].to_list() == texts


def test_a_row_of_totals_is_left_out_aloud(saved):
    with pytest.warns(WhyrecWarning, match="row 7: left out this row of totals"):
        assert_is_the_table(saved(CSV + "Total,14,13.5,,,\n"))


def test_a_data_row_is_not_taken_for_the_header(saved):
    reviews = read_corpus(saved("user,item,x,y\nann,a,b,c\nbuyer,book,review,date\n")).pairs
    assert reviews["user"].to_list() == ["ann", "buyer"]


def test_long_numeric_ids_keep_every_digit(saved, tmp_path):
    path = saved('{"user": 76561198000000001234567, "item": 8.0}\n{"user": "007", "item": 9}')
    assert read_corpus(path).pairs["user", "item"].rows() == [
        ("76561198000000001234567", "8"),
        ("007", "9"),
    ]
    pl.DataFrame({"user": [7], "item": [9780141036144]}).write_excel(book := tmp_path / "r.xlsx")
    assert read_corpus(book).pairs["user", "item"].rows() == [("7", "9780141036144")]


def test_uuids_in_parquet_are_spelt_as_uuids(tmp_path):
    users = [uuid.UUID(int=1), uuid.UUID(int=2**128 - 1)]
    table = pa.table({"user": pa.array([user.bytes for user in users], pa.uuid()), "item": [1, 1]})
    pq.write_table(table, path := tmp_path / "reviews.parquet")
    assert read_corpus(path).pairs["user"].to_list() == list(map(str, users))


def test_ids_that_pandas_made_floats():
    frame = pd.DataFrame({"user": [7, None], "item": [1, 2]})
    assert read_corpus(frame).events["user", "item"].rows() == [("7", "1"), (None, "2")]
    with pytest.raises(InputError, match=r"row 1, column 'user'.*lost its last digits"):
        read_corpus(pd.DataFrame({"user": [76561198000000001, None], "item": [1, 2]}))


def test_ids_that_a_spreadsheet_rounded_get_a_warning(saved):
    with pytest.warns(WhyrecWarning, match="spreadsheet rounded"):
        read_corpus(saved("user,item\nann,9.78014E+12\n"))


def test_half_an_emoji_does_not_stop_the_file(saved):
    path = saved('{"user": "a", "item": "b", "text": "cut \\ud83d"}')
    assert read_corpus(path).reviews["text"][0] == "cut \ufffd"

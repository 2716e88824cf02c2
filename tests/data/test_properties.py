"""Seeded properties of the reader, and fuzzing of the parts that parse."""

import csv
import io
import json
import warnings
from contextlib import suppress
from datetime import datetime

import polars as pl
import pytest
from hypothesis import HealthCheck, assume, given, settings
from hypothesis import strategies as st

from whyrec.data import attribute_edges, latest_wins, read_corpus, read_table, write_table
from whyrec.data.corpus import REVIEW_SCHEMA
from whyrec.errors import InputError, WhyrecWarning

seeded = settings(suppress_health_check=list(HealthCheck))
AWKWARD = "ab07 ,;|\t\n\"'\\=+-@(é€"
texts = st.text(AWKWARD, min_size=1, max_size=8).filter(str.strip)


def scraps(*pieces):
    return st.lists(st.sampled_from(pieces), max_size=9).map("".join)


@pytest.mark.parametrize("suffix", [".csv", ".jsonl", ".parquet"])
@seeded
@given(
    st.lists(
        st.tuples(texts, texts, texts, st.integers(-(2**62), 2**62), st.floats(-1e9, 1e9)),
        min_size=1,
        max_size=5,
    )
)
def test_a_written_table_reads_back_exactly(suffix, tmp_path, rows):
    frame = pl.DataFrame(rows, schema=["user", "item", "quote", "rank", "score"], orient="row")
    write_table(frame, path := tmp_path / f"table{suffix}")
    assert read_table(path, required=["user", "item"]).rows() == rows


@seeded
@given(
    st.lists(texts.map(lambda text: f"x{text}x"), min_size=1, max_size=5),
    st.sampled_from(",;\t|"),
    st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252"]),
    st.sampled_from(["\n", "\r\n"]),
)
def test_any_dialect_and_encoding_keeps_the_text(saved, cells, separator, quoting, encoding, end):
    # A cell with both can look exactly like two rows of a TSV with literal quotes.
    assume(separator != "\t" or not any("\t" in cell and "\n" in cell for cell in cells))
    rows = [("user", "text", "item"), *((str(n), cell, "i") for n, cell in enumerate(cells))]
    text = io.StringIO()
    csv.writer(text, delimiter=separator, quoting=quoting, lineterminator=end).writerows(rows)
    corpus = read_corpus(saved(text.getvalue().encode(encoding)), encoding=encoding)
    assert corpus.reviews["user", "text", "item"].rows() == rows[1:]


@seeded
@given(
    st.lists(st.tuples(st.sampled_from(["a", "b", None]), st.sampled_from("ij"), st.integers(0, 3)))
)
def test_latest_wins_agrees_with_a_plain_loop(rows):
    best = {}
    for number, (user, item, time) in enumerate(rows):
        key = (user, item) if user else number
        best[key] = max(best.get(key, (time, number)), (time, number))
    schema = {"user": pl.String, "item": pl.String, "time": pl.Int64}
    frame = pl.DataFrame(rows, schema=schema, orient="row").with_row_index()
    assert latest_wins(frame)["index"].to_list() == sorted(number for _, number in best.values())


@seeded
@given(
    st.datetimes(datetime(1999, 1, 1), datetime(2025, 1, 1)).map(
        lambda t: t.replace(microsecond=0)
    ),
    st.sampled_from(["%d/%m/%y %H:%M:%S", "%b %d, %Y %I:%M:%S %p", "%A %d %B %Y, %H:%M:%S +0000"]),
)
def test_a_printed_time_reads_back(time, spelling):
    rows = [{"user": "a", "item": "i", "time": time.strftime(spelling)}]
    assert read_corpus(rows, date_order="day-first").events["time"][0] == time


@seeded
@given(
    st.lists(st.floats(-1e12, 1e12).map(lambda number: round(number, 4)), min_size=6, max_size=30)
)
def test_each_number_lies_in_the_range_that_names_it(numbers):
    items = pl.DataFrame({"item": list(map(str, range(len(numbers)))), "size": numbers})
    for number, label in zip(numbers, attribute_edges(items)["tail"], strict=True):
        match label.split():
            case ["under", high]:
                assert number < float(high)
            case [low, "or", "more"]:
                assert number >= float(low)
            case [low, "to", high]:
                assert float(low) <= number < float(high)
            case [exact]:
                assert number == pytest.approx(float(exact))


def assert_sound_or_refused(reviews, **options):
    with warnings.catch_warnings(action="ignore", category=WhyrecWarning), suppress(InputError):
        corpus = read_corpus(reviews, **options)
        assert corpus.reviews.schema == REVIEW_SCHEMA
        assert corpus.reviews["item"].null_count() == 0
        assert corpus.reviews["rating"].is_between(1, 5).all()
        json.dumps(corpus.report, allow_nan=False)


SAMPLES = [
    b'Title\nuser,item,rating,time,text\na,1,4/5,31/01/2024 10:00,"x, ""y"""\nb,2,3,2024-02-01,z\n',
    b'user\titem\ttext\na\t1\t"x\nb\t2\ty"\n',
    b'{"user": "a", "item": 1, "rating": 4.5, "tags": ["x", {"y": 1}]}\n{"user": 2, "item": 2}\n',
    b"{'user': 'a', 'asin': '1', 'price': 3.5, 'categories': [['x', 'y']]}\n",
]
insertions = st.binary(max_size=3) | st.sampled_from([c.encode() for c in AWKWARD + "{}[]:"])


@settings(seeded, max_examples=50)
@given(
    st.sampled_from(SAMPLES),
    st.lists(st.tuples(st.integers(0, 90), st.integers(0, 6), insertions), max_size=4),
)
def test_fuzzed_files(saved, content, edits):
    for start, length, insertion in edits:
        content = content[:start] + insertion + content[start + length :]
    assert_sound_or_refused(path := saved(content))
    assert_sound_or_refused([{"user": "a", "item": "1"}], items=path)


@settings(seeded, max_examples=50)
@given(
    st.sampled_from(["rating", "time", "price", "tags", "release_date", "size"]),
    st.lists(
        scraps(
            *"0125٣²/-.,:%e []{}'★$\0", "13", "2024", "9" * 20, "jan", "pm", "10:30", "stars", "inf"
        ),
        min_size=1,
        max_size=7,
    )
    | st.lists(st.floats(), min_size=1, max_size=7),
)
def test_fuzzed_cells(column, cells):
    frame = pl.DataFrame({"user": "a", "item": range(len(cells)), column: cells})
    assert_sound_or_refused(frame, items=frame)

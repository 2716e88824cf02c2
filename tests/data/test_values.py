from datetime import UTC, date, datetime, timedelta, timezone

import polars as pl
import pytest

from whyrec.data import read_corpus, to_five_stars
from whyrec.errors import InputError, WhyrecWarning


def read(role, cells, **options):
    frame = pl.DataFrame({"user": range(len(cells)), "item": "i", role: cells})
    return read_corpus(frame, **options).pairs[role].to_list()


@pytest.mark.parametrize(
    "cells",
    [
        ["1", "4", "5"],
        ["1/5", "4 / 5", "5"],
        ["1 star", "4 Stars", "5 stars"],
        ["1.0 out of 5 stars", "4,0 of 5", "Rated 5 out of 5"],
        ["One star", "four stars", "five"],
        ["★☆☆☆☆", "★★★★", "⭐️⭐️⭐️⭐️⭐️"],
        ["2/10", "8/10", "5/5"],
        ["20%", "80%", "100 %"],
        [2, 8, 10],
        [20, 80, 100],
        [0.5, 4, 5],
    ],
)
def test_spellings_of_ratings(cells):
    assert read("rating", pl.Series(cells, strict=False)) == [1, 4, 5]


@pytest.mark.parametrize(
    "cells",
    [[True, False], [1, 0], [1, -1], ["👍", "👎🏽"], ["Thumbs Up", "down"], ["Yes", "NO"]],
)
def test_thumbs(cells):
    assert read("rating", cells) == [5, 1]


def test_a_column_of_ones_marks_purchases():
    assert read("rating", [1] * 20) == [5] * 20
    assert read("rating", [1] * 20, rating_scale=(1, 5)) == [1] * 20


def test_the_scale_is_reported_and_converts_later_ratings():
    frame = pl.DataFrame({"user": ["a", "b"], "item": "i", "rating": [9, 6]})
    scale = read_corpus(frame).report["rating_scale"]
    assert scale == [1, 10]
    assert to_five_stars(pl.Series([9, 6, 1, 11]), scale).to_list() == [4.5, 3, 1, None]


def test_a_slip_does_not_rescale_the_file():
    with pytest.warns(WhyrecWarning, match="row 10, column 'rating': '9' is not a rating"):
        assert read("rating", [4] * 9 + [9]) == [4] * 9 + [None]


def test_an_odd_scale_is_asked_about():
    with pytest.raises(InputError, match=r"from 1 to 7.*--rating-scale"):
        read("rating", [1, 6, 7])
    assert read("rating", [1, 7], rating_scale=(1, 7)) == [1, 5]
    assert read("rating", [-2, 0, 2], rating_scale=(-2, 2)) == [1, 3, 5]
    with pytest.raises(InputError, match="lowest rating and then"):
        read("rating", [1], rating_scale=(5, 1))


@pytest.mark.parametrize("cells", [["NaN", "—", "", "4"], [float("nan"), None, None, 4.0]])
def test_absent_ratings_are_missing_and_counted(cells):
    corpus = read_corpus(
        pl.DataFrame({"user": range(4), "item": "i", "rating": cells, "text": "Ok"})
    )
    assert corpus.reviews["rating"].to_list() == [None, None, None, 4]
    assert corpus.report["missing"] == {"rating": 3}


@pytest.mark.parametrize(
    "cell",
    [
        "2024-01-31 15:04:05",
        "2024-01-31T15:04:05.000Z",
        "2024-01-31T20:34:05+05:30",
        "2024-01-31 15:04:05 UTC",
        "2024-01-31 10:04:05 EST",
        "2024/01/31 15:04:05",
        "31/01/2024 15:04:05",
        "31.01.24, 15:04:05",
        "1/31/2024 3:04:05 PM",
        "January 31st, 2024 at 3:04:05 p.m.",
        "Wed, 31 Jan 2024 15:04:05 GMT",
        "Wed Jan 31 07:04:05 -0800 2024",
        "Wed Jan 31 2024 16:04:05 GMT+0100 (Central European Standard Time)",
        "1706713445",
        1706713445,
        1706713445000,
        1706713445000000,
        45322.62783564815,
        datetime(2024, 1, 31, 15, 4, 5, tzinfo=UTC).astimezone(timezone(timedelta(hours=2))),
    ],
)
def test_spellings_of_a_time(cell):
    assert read("time", [cell]) == [datetime(2024, 1, 31, 15, 4, 5)]


@pytest.mark.parametrize(
    "cell",
    [
        "2024-01-31",
        20240131,
        "31-Jan-24",
        "01 31, 2024",
        "1/31/24 12:00 AM",
        date(2024, 1, 31),
        "31. Januar 2024",
        "31 de enero de 2024",
        "31 janv. 2024",
    ],
)
def test_spellings_of_a_day(cell):
    assert read("time", [cell]) == [datetime(2024, 1, 31)]


def test_one_date_settles_the_order_of_all():
    assert read("time", ["01/02/2024", "13/02/2024"])[0] == datetime(2024, 2, 1)
    assert read("time", ["01/02/2024", "02/13/2024"])[0] == datetime(2024, 1, 2)


@pytest.mark.parametrize("cells", [["01/02/2024", "03/04/2024"], ["01/13/2024", "13/01/2024"]])
def test_an_unsettled_order_names_the_flag(cells):
    with pytest.raises(InputError, match=f"row 1, column 'time': '{cells[0]}'.*--date-order"):
        read("time", cells)


def test_the_flag_settles_the_order():
    assert read("time", ["01/02/2024"], date_order="day-first") == [datetime(2024, 2, 1)]
    assert read("time", ["01/02/2024"], date_order="month-first") == [datetime(2024, 1, 2)]


@pytest.mark.parametrize("bad", ["2024-02-30", "last week", "March 2024", "2024-01-31 10:00 XYZ"])
def test_a_bad_date_is_missing_and_placed(bad):
    with pytest.warns(WhyrecWarning, match=f"row 2, column 'time': '{bad}' is not a date"):
        assert read("time", ["2024-01-31", bad]) == [datetime(2024, 1, 31), None]


@pytest.mark.parametrize("role", ["rating", "time"])
def test_a_column_of_something_else_is_refused_and_can_be_left_out(role):
    with pytest.raises(InputError, match=f"--column {role}="):
        read(role, ["lovely", "awful"])
    assert read(role, ["lovely", "awful"], columns={role: ""}) == [None, None]


def test_each_file_has_its_own_scale_and_date_order(saved):
    five = saved("user,item,rating,time\na,1,5,13/02/2024\na,2,4,01/02/2024\n", "five.csv")
    ten = saved("user,item,rating,time\nb,1,10,02/13/2024\nb,2,4,01/02/2024\n", "ten.csv")
    reviews = read_corpus([five, ten]).reviews
    assert reviews["rating"].to_list() == [5, 4, 5, 2]
    assert reviews["time"].dt.month().to_list() == [2, 2, 2, 1]


@pytest.mark.parametrize(
    ("cells", "cause"),
    [
        ([1, 2, 3, 3] * 5, "from 1 to 3"),
        ([1] * 30 + [2] * 8 + [3, 7, 20], "counts of purchases"),
        ([1] * 99 + [2], "counts of purchases"),
        ([0] * 9 + [8, 10], "worst rating, or no rating"),
    ],
)
def test_ratings_that_could_be_misread_are_asked_about(cells, cause):
    with pytest.raises(InputError, match=f"{cause}.*--rating-scale"):
        read("rating", cells)


def test_zero_is_the_worst_mark_out_of_ten():
    assert read("rating", [0, 6, 8, 9, 10]) == [1, 3, 4, 4.5, 5]


def test_written_reviews_of_one_star_stay_so():
    frame = pl.DataFrame({"user": range(20), "item": "i", "rating": 1, "text": "Broke"})
    assert set(read_corpus(frame).reviews["rating"]) == {1}


@pytest.mark.parametrize("bad", ["2204-06-01", "0001-01-01T00:00:00Z", "1970-01-01 01:00:00", "0"])
def test_an_impossible_time_is_missing(bad):
    with pytest.warns(WhyrecWarning, match="row 3.*future, or stands for no date"):
        assert read("time", ["2024-01-31", "2024-02-01", bad])[2] is None

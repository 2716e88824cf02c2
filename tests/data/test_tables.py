import csv

import polars as pl
import pytest

from whyrec.data import read_table, write_table
from whyrec.errors import InputError

FORMULAS = ["=1+1", "+cmd|' /C calc'!A0", "-2+3", "@SUM(A1)", " =1", "\t=1", "'=1"]


def test_headers_match_without_case_and_ids_stay_strings(saved):
    path = saved("User ID;ITEM;Rank;Score;Term\n007;1e5;1;-0,5;12\n7;NA;2;3;34\n")
    assert read_table(path, required=["user", "item", "rank"]).to_dicts() == [
        {"user": "007", "item": "1e5", "rank": 1, "score": -0.5, "term": "12"},
        {"user": "7", "item": "NA", "rank": 2, "score": 3.0, "term": "34"},
    ]
    with pytest.raises(InputError, match="no 'sentiment' column"):
        read_table(path, required=["sentiment"])


def test_no_csv_cell_can_run_as_a_formula(tmp_path):
    frame = pl.DataFrame({"item": FORMULAS, "quote": FORMULAS, "sentiment": -1})
    write_table(frame, path := tmp_path / "out.csv")
    with path.open(newline="") as file:
        rows = list(csv.reader(file))[1:]
    assert rows == [[f"'{text}", f"'{text}", "-1"] for text in FORMULAS]
    assert read_table(path, required=["item"]).rows() == frame.rows()


def test_other_programs_see_ordinary_ids_unchanged(tmp_path):
    write_table(pl.DataFrame({"user": ["-aB_3-x"], "rank": [1]}), path := tmp_path / "out.csv")
    assert path.read_text() == "user,rank\n-aB_3-x,1\n"


def test_a_failed_write_leaves_the_old_file_alone(saved, tmp_path):
    path = saved("old", "out.parquet")
    with pytest.raises(InputError, match="Cannot write"):
        write_table(pl.DataFrame({"x": pl.Series([object()], dtype=pl.Object)}), path)
    assert path.read_text() == "old"
    assert list(tmp_path.iterdir()) == [path]


def test_an_unknown_extension_is_refused(tmp_path):
    with pytest.raises(InputError, match="must end in"):
        write_table(pl.DataFrame({"x": [1]}), tmp_path / "out.txt")

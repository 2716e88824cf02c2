import gzip
import subprocess
import sys

import polars as pl
import pytest
import xlsxwriter

from whyrec import demo
from whyrec.data import limits, read_corpus
from whyrec.data.roles import ReadOptions
from whyrec.errors import InputError

# The cap is set once the libraries are loaded, since their thread stacks count towards it.
UNDER_A_CAP = """
import resource, sys
import fastexcel, polars
from whyrec.data import read_corpus
from whyrec.errors import InputError

read_corpus([{"user": 1, "item": 1}])
in_use = int(open("/proc/self/statm").read().split()[5]) * resource.getpagesize()
resource.setrlimit(resource.RLIMIT_DATA, (in_use + 300 * 2**20,) * 2)
for path in sys.argv[1:]:
    try:
        read_corpus(path)
    except InputError as error:
        print(error)
"""


@pytest.mark.skipif(sys.platform != "linux", reason="caps memory as Linux counts it")
def test_gigabytes_are_refused_within_a_small_memory_cap(saved, tmp_path):
    bomb = saved(gzip.compress(b"user,item\n" * 2**20) * 400, "bomb.csv.gz")
    endless, huge = saved("user,item\n", "endless.csv"), saved("user,item\n", "huge.csv")
    for path, size in [(endless, 2**31), (huge, limits.TEXT_FILE_BYTES + 1)]:
        with path.open("r+b") as file:
            file.truncate(size)
    with xlsxwriter.Workbook(corner := tmp_path / "corner.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write_row(0, 0, ["user", "item"])
        sheet.write("XFD1048576", "stray")

    command = [sys.executable, "-c", UNDER_A_CAP, bomb, endless, huge, corner]
    messages = subprocess.check_output(command, text=True).splitlines()
    expected = ["200 times its size", "row 2: the line is longer", "16 GiB", "column XFD"]
    for message, part in zip(messages, expected, strict=True):
        assert part in message


def test_parquet_that_unpacks_past_the_limit_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "SMALL_FILE_BYTES", 0)
    long_texts = [f"{number} {'x' * 50_000}" for number in range(100)]
    tables = {
        "pages [1].parquet": pl.DataFrame({"user": range(100), "item": 1, "text": long_texts}),
        "rows.parquet": pl.select(user=pl.repeat("a", 1_000_000), item=pl.lit("b")),
    }
    for name, table in tables.items():
        table.write_parquet(tmp_path / name, statistics=False, row_group_size=len(table))
        with pytest.raises(InputError, match="200 times its size"):
            read_corpus(tmp_path / name)
    demo.shop()[0].write_parquet(tmp_path / "reviews.parquet")
    assert read_corpus(tmp_path / "reviews.parquet").report["users"] == 300


def test_a_review_may_reach_the_limit_and_no_more(saved):
    text = "é" * limits.REVIEW_CHARACTERS
    assert read_corpus(saved(f"user,item,text\na,1,{text}\n")).reviews["text"][0] == text
    with pytest.raises(InputError, match="row 2, column 'text': longer than the limit of 200,000"):
        read_corpus(saved(f"user,item,text\na,1,{text}!\n"))


def test_nesting_may_reach_the_limit_and_no_more(saved):
    def nested(depth):
        return saved(f'{{"user": 1, "item": 1, "x": {"[" * (depth - 1)}{"]" * (depth - 1)}}}')

    assert read_corpus(nested(limits.NESTING)).report["orders"] == 1
    for depth in (limits.NESTING + 1, 1_000_000):
        with pytest.raises(InputError, match=r"row 1: .*limit of 32 levels"):
            read_corpus(nested(depth))


def test_too_many_columns(saved):
    with pytest.raises(InputError, match="10,000 columns"):
        read_corpus(saved("user,item" + ",x" * 2 * limits.COLUMNS + "\n"))


def test_a_small_file_cannot_make_a_huge_table(saved):
    with pytest.raises(InputError, match="more than 99% of them empty"):
        read_corpus(saved("user,item" + ",x" * 5_000 + "\n" * 100_000))
    with pytest.raises(InputError, match="more than 99% of them empty"):
        read_corpus([{"user": 1, "item": 1}], items=[{"item": n, n: 1} for n in range(5_000)])


def test_a_json_array_on_one_line_is_not_a_long_line(saved):
    record = '{"user": null, "item": 1, "text": "%s"}' % ("x" * 100_000)
    assert read_corpus(saved(f"[{','.join([record] * 200)}]")).report["reviews"] == 200


def test_a_cluster_refuses_the_same_parquet(tmp_path, monkeypatch):
    pytest.importorskip("distributed")
    from whyrec.cluster.partitions import _count_rows

    monkeypatch.setattr(limits, "SMALL_FILE_BYTES", 0)
    table = pl.DataFrame(
        {"user": range(100), "item": 1, "text": [f"{n}{'x' * 50_000}" for n in range(100)]}
    )
    table.write_parquet(path := tmp_path / "reviews.parquet", statistics=False)
    with pytest.raises(InputError, match="200 times its size"):
        _count_rows(None, path, ReadOptions())

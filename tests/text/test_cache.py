import os
import sqlite3
import subprocess
import sys
import time
from contextlib import closing, suppress

import polars as pl
import pytest

import whyrec
from whyrec.text import tagger


@pytest.fixture
def reviews(shop, tmp_path, monkeypatch):
    monkeypatch.setenv("WHYREC_CACHE", str(tmp_path / "cache"))
    copies = [shop[0].with_columns(pl.col("user", "text") + f" {n}") for n in range(3)]
    pl.concat(copies).write_parquet(tmp_path / "reviews.parquet")
    return tmp_path / "reviews.parquet"


def start_extract(reviews, out):
    command = [sys.executable, "-m", "whyrec", "extract", reviews, "--out", reviews.with_name(out)]
    return subprocess.Popen(
        command, stderr=subprocess.DEVNULL, env=os.environ | {"POLARS_MAX_THREADS": "1"}
    )


def cached_count(reviews):
    path = reviews.with_name("cache") / "reviews.sqlite"
    with (
        suppress(sqlite3.Error),
        closing(sqlite3.connect(f"file:{path}?mode=ro", uri=True)) as database,
    ):
        return database.execute("SELECT count(*) FROM results").fetchone()[0]
    return 0


def test_a_killed_extract_writes_nothing_and_resumes(reviews, monkeypatch):
    child = start_extract(reviews, "mentions.parquet")
    while not (kept := cached_count(reviews)) and child.poll() is None:
        time.sleep(0.01)
    child.kill()
    child.wait()
    assert not reviews.with_name("mentions.parquet").exists()

    read, real = [], tagger.tag
    monkeypatch.setattr(tagger, "tag", lambda texts: read.extend(texts) or real(texts))
    whyrec.extract(reviews)
    assert 0 < len(set(read)) <= cached_count(reviews) - kept < cached_count(reviews)


def test_two_runs_share_a_cache(reviews, shop):
    shop[0].write_parquet(reviews)
    children = [start_extract(reviews, name) for name in ("a.parquet", "b.parquet")]
    assert [child.wait() for child in children] == [0, 0]
    one, other = (pl.read_parquet(reviews.with_name(name)) for name in ("a.parquet", "b.parquet"))
    assert len(one) > 5000
    assert one.equals(other)


def test_a_damaged_cache_is_named(tmp_path, monkeypatch):
    monkeypatch.setenv("WHYREC_CACHE", str(tmp_path))
    (tmp_path / "reviews.sqlite").write_bytes(b"rubbish" * 1000)
    with pytest.raises(whyrec.StoreError, match="safe to delete"):
        whyrec.extract_text("The sound is great.")

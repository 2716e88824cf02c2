"""Crashes, full disks and damage."""

import json
import os
import signal
import sqlite3
import subprocess
import sys
from contextlib import closing
from itertools import count

import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import whyrec
from whyrec.store.changes import Change
from whyrec.store.folder import read_version, write_version
from whyrec.store.journal import Journal

posix_only = pytest.mark.skipif(os.name != "posix", reason="It needs POSIX signals and limits.")
REVIEWS = pl.DataFrame({"user": list("aabbc"), "item": list("xyyzx")})
QUICK = {"model": "popular", "settings": {"half_life_days": 0}}


@pytest.fixture
def folder(tmp_path):
    whyrec.fit(REVIEWS, out=tmp_path / "shop", **QUICK).add_reviews([{"user": "d", "item": "x"}])
    return tmp_path / "shop"


def python(script, *arguments):
    command = [sys.executable, "-c", script, *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True)


@posix_only
def test_a_kill_at_any_step_of_a_save_leaves_one_whole_version(tmp_path):
    script = """
import os, sys
from pathlib import Path
from whyrec.store.folder import write_version
steps, fsync = iter(range(int(sys.argv[2]))), os.fsync
os.fsync = lambda file: os.kill(os.getpid(), 9) if next(steps, None) is None else fsync(file)
write_version(Path(sys.argv[1]), [("a", b"new"), ("b", b"new")])
"""
    write_version(tmp_path, [("a", b"old"), ("b", b"old")])
    seen = []
    for step in count():
        done = python(script, tmp_path, step)
        seen.append(
            read_version(tmp_path, lambda _, files: {f.read_bytes() for f in files.values()})
        )
        if done.returncode != -signal.SIGKILL:
            break
    assert done.returncode == 0
    assert seen == [{b"old"}] * (len(seen) - 2) + [{b"new"}] * 2
    assert len(list((tmp_path / "versions").iterdir())) == 2


@posix_only
def test_a_full_disk_is_named_and_loses_nothing(folder):
    script = """
import resource, signal, sys, whyrec
model = whyrec.load(sys.argv[1])
signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
resource.setrlimit(resource.RLIMIT_FSIZE, (500, 500))
for write in model.refit, lambda: model.add_reviews([{"user": "e", "item": "x"}]):
    try:
        write()
    except whyrec.StoreError as error:
        print(error)
"""
    saving, posting = python(script, folder).stdout.splitlines()
    assert saving.startswith(f"Cannot save the model in {folder}")
    assert posting.startswith("Cannot use journal.sqlite")
    assert [path.name for path in (folder / "versions").iterdir()] == ["1"]
    assert whyrec.load(folder).users == whyrec.refit(folder).users == list("abcd")


def test_processes_that_write_at_once_lose_nothing(tmp_path):
    script = """
import sys
from pathlib import Path
from whyrec.store.changes import Change
from whyrec.store.journal import Journal
for item in range(25):
    Journal(Path(sys.argv[1])).record([Change("event", int(sys.argv[2]), str(item))])
"""
    writers = [subprocess.Popen([sys.executable, "-c", script, tmp_path, n]) for n in "1234"]
    reader, seen = Journal(tmp_path), []
    while any(writer.poll() is None for writer in writers):
        reader.scrub()
        seen += reader.since(seen[-1].stamp if seen else 0)
    seen += reader.since(seen[-1].stamp if seen else 0)
    assert [writer.returncode for writer in writers] == [0] * 4
    assert len({change[:3] for change in seen}) == len(seen) == 100


def test_a_clock_that_goes_back_hides_no_change(monkeypatch):
    journal = Journal()
    journal.record([Change("review", 1, "x")])
    [first] = journal.since(0, kinds := ["review", "deletion"])
    monkeypatch.setattr("time.time_ns", lambda: 0)
    journal.record([Change("deletion", 1, "x")])
    assert [change.kind for change in journal.since(first.stamp, kinds)] == ["deletion"]


@pytest.mark.parametrize("damage", ["truncate", "empty", "overwrite", "remove"])
def test_a_damaged_file_is_refused_by_name(folder, damage):
    version = folder / "versions" / "1"
    files = [*version.glob("*.parquet"), *version.glob("m*"), folder / "whyrec.json"]
    for path in files + [folder / "journal.sqlite"] * (damage != "remove"):
        for log in folder.glob("journal.sqlite-*"):
            Journal(folder).scrub()
            log.unlink(missing_ok=True)
        whole = path.read_bytes()
        if damage == "remove":
            path.unlink()
        else:
            kept = {
                "truncate": whole[: len(whole) // 2],
                "empty": b"",
                "overwrite": b"?" + whole[1:],
            }
            path.write_bytes(kept[damage])
        with pytest.raises(whyrec.StoreError, match=path.name):
            whyrec.load(folder)
        path.write_bytes(whole)


def test_a_damaged_model_can_be_fitted_over_and_keeps_its_posts(folder):
    (folder / "whyrec.json").write_text("{")
    assert whyrec.fit(REVIEWS, out=folder, **QUICK).users == list("abcd")


def test_a_newer_format_is_neither_read_nor_written_over(folder):
    with closing(sqlite3.connect(folder / "journal.sqlite")) as database:
        database.execute("PRAGMA user_version = 3")
    with pytest.raises(whyrec.StoreError, match="newer whyrec"):
        whyrec.load(folder)
    (folder / "whyrec.json").write_text('{"format": 3}')
    for use in (whyrec.load, whyrec.refit, whyrec.fit(REVIEWS, **QUICK).save):
        with pytest.raises(whyrec.StoreError, match="format 3"):
            use(folder)


@posix_only
def test_nothing_outside_the_folder_is_read(folder):
    outside = (folder / "journal.sqlite").rename(folder.with_name("outside"))
    (folder / "journal.sqlite").symlink_to(outside)
    with pytest.raises(whyrec.StoreError, match="leads outside"):
        whyrec.load(folder)
    (folder / "journal.sqlite").unlink()
    pointer = json.loads((folder / "whyrec.json").read_text())
    pointer["crc32"]["../../../outside"] = 0
    (folder / "whyrec.json").write_text(json.dumps(pointer))
    with pytest.raises(whyrec.StoreError, match="leads outside"):
        whyrec.load(folder)


@pytest.mark.parametrize("target", ["notes.txt", "."])
def test_what_is_not_a_model_is_left_alone(tmp_path, target):
    (tmp_path / "notes.txt").write_text("mine")
    for use in (whyrec.fit(REVIEWS, **QUICK).save, whyrec.refit, whyrec.load):
        with pytest.raises(whyrec.StoreError, match="not a whyrec model"):
            use(tmp_path / target)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]


# The brackets keep an id from being spaces, an e-mail address, or a guest's such as "NULL".
IDS = st.text(min_size=1, max_size=4).map("<{}>".format)


@settings(max_examples=15)
@given(st.lists(st.tuples(IDS, IDS), min_size=1, max_size=8), IDS, IDS)
def test_any_ids_survive_saving_and_posting(tmp_path_factory, pairs, user, item):
    model = whyrec.fit(pl.DataFrame(pairs, ["user", "item"], orient="row"), **QUICK)
    model.add_reviews([{"user": user, "item": item}])
    model.save(folder := tmp_path_factory.mktemp("ids") / "a ?#%20ü")
    loaded = whyrec.load(folder)
    assert {(u, r.item) for u in loaded.users for r in loaded.history(u)} == {*pairs, (user, item)}
    assert loaded.recommend_all().equals(model.recommend_all())

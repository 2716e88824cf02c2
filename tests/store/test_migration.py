"""A format-1 shop that was in use opens whole. `make_format_1_shop.py` says what it holds."""

import json
import os
import shutil
import signal
import subprocess
import sys
from itertools import count
from pathlib import Path

import pytest

import whyrec
from tests.recommender.small_shop import purchases, ratings
from tests.store.make_format_1_shop import ITEMS, ORDERS, REVIEWS

ARCHIVE = Path(__file__).with_name("format-1-shop.zip")
posix_only = pytest.mark.skipif(os.name != "posix", reason="It needs POSIX signals and modes.")


@pytest.fixture
def old(tmp_path):
    shutil.unpack_archive(ARCHIVE, tmp_path)
    return tmp_path


def format_of(folder):
    return json.loads((folder / "whyrec.json").read_text())["format"]


def assert_whole(model):
    assert ratings(model) == {
        ("ann", "mug"): 4,
        ("ann", "cap"): 1,
        ("bob", "cap"): 4,
        ("early", "tee"): 5,
        ("pat@example.com", "mug"): 4,
        ("pat@example.com", "cap"): 4,
    }
    assert purchases(model) == {("bob", "mug"): 1, ("cy", "mug"): 1, ("cy", "cap"): 1}
    tee = model.item("tee")
    assert (tee.reviews, [q.text for q in tee.pros + tee.cons]) == (2, ["The quality is superb."])
    assert model.history("LATE@example.com")[0].item == "tee"
    assert model.item("mug").attributes == {"brand": "Oak", "price": 7}
    assert (model.item("cap").available, model.item("new").title) == (False, "New")
    assert [card.item for card in model.recommend("Pat@Example.com", only="tee")] == ["tee"]
    shown = json.dumps([model.recommend("cy").to_dict(), model.item("mug").to_dict()])
    assert "Darkmill" not in shown
    assert "555-0132" not in shown


@pytest.mark.parametrize("name", ["blend", "mf"])
def test_it_opens_whole_and_stays_so(old, name):
    assert_whole(whyrec.load(old / name))
    assert format_of(old / name) == 2
    assert_whole(whyrec.load(old / name))
    assert_whole(whyrec.refit(old / name))


def test_its_journal_holds_against_the_next_export(old):
    export = {"items": ITEMS, "interactions": ORDERS, "aspects": "quality,price"}
    assert_whole(whyrec.fit(REVIEWS, **export, model="ease", out=old / "mf"))
    assert_whole(whyrec.rollback(old / "mf"))


@posix_only
def test_a_kill_at_any_step_loses_nothing(old):
    """Each run dies at a later sync to disk or write to the journal."""
    script = """
import os, sys
from whyrec.recommender.fitting import load
from whyrec.store import journal_upgrade
steps = iter(range(int(sys.argv[2])))
def mortal(work):
    return lambda *given: os.kill(os.getpid(), 9) if next(steps, None) is None else work(*given)
os.fsync, journal_upgrade.put = mortal(os.fsync), mortal(journal_upgrade.put)
load(sys.argv[1])
"""
    formats = []
    for step in count(5, 9):
        folder = shutil.copytree(old / "mf", old / str(step))
        done = subprocess.run([sys.executable, "-c", script, folder, str(step)])
        formats.append(format_of(folder))
        assert_whole(whyrec.load(folder))
        if done.returncode != -signal.SIGKILL:
            break
    assert (done.returncode, formats[:2], formats[-1]) == (0, [1, 1], 2)


@posix_only
def test_a_read_only_folder_is_converted_in_memory_and_still_followed(old, monkeypatch):
    folder, access = old / "mf", os.access
    before = {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}
    with monkeypatch.context() as patch:
        # Modes do not stop root, who runs the tests in a container.
        patch.setattr(os, "access", lambda path, mode: mode != os.W_OK and access(path, mode))
        reader = whyrec.load(folder)
        assert_whole(reader)
        assert before == {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}
        script = "import sys, whyrec; m = whyrec.load(sys.argv[1]); m.delete_user('ann'); "
        script += "m.update_items({'item': 'mug', 'available': False})"
        subprocess.run([sys.executable, "-c", script, folder], check=True)
        assert (reader.history("ann"), reader.on_sale("mug")) == ([], None)

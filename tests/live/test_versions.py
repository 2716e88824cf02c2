"""What refits, fits and saves keep, and what they erase."""

import json
import subprocess
import sys

import polars as pl
import pytest

import whyrec
from whyrec.demo import SAMPLE_USER
from whyrec.folders import cache_folder
from whyrec.store.checkpoints import FolderCheckpoints
from whyrec.text import tagger
from whyrec.text.cache import content_hash

LEAVER, EXPORTED = "leaver@example.com", "The weight is awful, says Quetzalcoatl."
POSTED = "The comfort is wonderful, says Xochiquetzal. " + "It goes on and on. " * 400
KEPT = {"user": "stayer", "item": "solo", "text": "The price is excellent for what you get."}


def everything_in(folder):
    """Every byte, with compressed tables spelt out."""
    files = [path for path in folder.rglob("*") if path.is_file()]
    tables = [pl.read_parquet(path).write_json() for path in files if path.suffix == ".parquet"]
    # Read by another process: closing a file here would drop this one's SQLite locks on it.
    script = "import sys; [sys.stdout.buffer.write(open(p, 'rb').read()) for p in sys.argv[1:]]"
    return (
        subprocess.check_output([sys.executable, "-c", script, *files]) + "".join(tables).encode()
    )


@pytest.fixture
def export(shop):
    row = pl.DataFrame({"user": [LEAVER], "item": "tent-1", "text": EXPORTED})
    return pl.concat([shop[0], row], how="diagonal_relaxed")


@pytest.mark.parametrize("how", ["refit", "fit the old export", "fit a new export", "save"])
def test_a_deleted_user_leaves_the_folder_and_the_cache(how, quick_fit, export, tmp_path):
    folder = tmp_path / "shop"
    unaware = quick_fit(export)
    unaware.save(folder)
    model = whyrec.load(folder)  # stays open, as a server's does
    model.add_reviews([{"user": LEAVER, "item": "pad-1", "text": POSTED}, KEPT])
    model.refit()
    model.add_reviews([{"user": LEAVER, "item": "pad-2", "text": POSTED}])
    FolderCheckpoints(folder, every_seconds=0).write("old", {"users": model.data.row_users})
    traces = [b"leaver@", b"Quetzalcoatl", b"Xochiquetzal"]
    assert all(trace in everything_in(folder) for trace in traces)
    assert content_hash(EXPORTED).encode() in everything_in(cache_folder())

    assert model.delete_user(LEAVER) == 3
    {
        "refit": model.refit,
        "fit the old export": lambda: quick_fit(export, out=folder),
        "fit a new export": lambda: quick_fit(out=folder),
        "save": lambda: unaware.save(folder),
    }[how]()
    left = everything_in(folder)
    assert [trace for trace in traces if trace in left] == []
    assert not (folder / "checkpoints").exists()
    cached = everything_in(cache_folder())
    assert not any(content_hash(text).encode() in cached for text in (EXPORTED, POSTED))
    assert whyrec.load(folder).item("solo").pros[0].text == KEPT["text"]


def test_a_refit_equals_a_fit_of_the_reviews_as_they_stand(model, quick_fit, shop):
    posted = {"user": "new", "item": "tent-1", "rating": 2, "text": "The weight is awful."}
    model.add_reviews([posted])
    model.delete_user(SAMPLE_USER)
    standing = [shop[0].filter(pl.col("user") != SAMPLE_USER), pl.DataFrame([posted])]
    expected, refitted = quick_fit(pl.concat(standing, how="diagonal_relaxed")), model.refit()
    assert refitted.snapshot.version == 2
    assert refitted.model.settings == model.model.settings
    assert refitted.recommend_all().equals(expected.recommend_all())
    assert refitted.overview().aspects == expected.overview().aspects


def test_a_posted_price_holds_until_the_items_file_changes_it(model, quick_fit, shop, folder):
    def price_after_fitting(items):
        return quick_fit(items=items, out=folder).item("tent-1").attributes["price"]

    dearer = shop[1].with_columns(price=999.0)
    model.update_items({"item": "tent-1", "title": "Renamed", "attributes": {"price": 1}})
    model.refit().update_items({"item": "tent-1", "attributes": {"price": 2}})
    assert price_after_fitting(shop[1]) == 2
    assert price_after_fitting(dearer) == 999
    assert whyrec.refit(folder).item("tent-1").attributes["price"] == 999
    whyrec.load(folder).update_items({"item": "tent-1", "attributes": {"price": 3}})
    assert price_after_fitting(dearer) == 3
    assert whyrec.load(folder).item("tent-1").title == "Renamed"


def test_a_refit_keeps_the_callers_own_mentions(quick_fit, shop, tmp_path, monkeypatch):
    pairs = shop[0].filter(item="tent-1").select("user", "item")
    mentions = pairs.with_columns(aspect=pl.lit("weight"), sentiment=-1)
    folder = tmp_path / "shop"
    model = quick_fit(mentions=mentions, aspects=None, out=folder)
    model.add_reviews([{"user": "new", "item": "tent-1", "text": "The weight is wonderful."}])
    model.delete_user(pairs["user"][0])
    monkeypatch.delattr(tagger, "tag")
    again = quick_fit(mentions=mentions, aspects=None, out=folder)
    for each in (model, again, model.refit(), model.refit()):
        [tally] = each.item("tent-1").aspects
        assert (tally.aspect, tally.praise, tally.complaints) == ("weight", 1, len(pairs) - 1)
        assert each.item("tent-2").aspects == []


def test_mentions_alone_make_reviews_of_bare_pairs(tmp_path):
    pairs = pl.DataFrame({"user": ["A@b.example", "c", "c"], "item": ["x", "x", "y"]})
    mentions = pairs.head(2).with_columns(aspect=pl.lit("price"), sentiment=-1)
    model = whyrec.fit(pairs, mentions=mentions, model="popular", out=tmp_path)
    assert model.item("x").aspects[0].complaints == 2
    model.delete_review("c", "x")
    model = whyrec.fit(pairs, mentions=mentions, model="popular", out=tmp_path)
    assert model.item("x").aspects[0].complaints == 1


def test_a_post_is_regrouped_under_the_next_models_aspects(model, quick_fit, folder):
    quick_fit(aspects=["sound", "price"], out=folder)
    model.add_reviews([{"user": "new", "item": "solo", "text": "The sound is wonderful."}])
    assert [tally.aspect for tally in whyrec.load(folder).item("solo").aspects] == ["sound"]


def test_changes_in_memory_are_saved_beside_those_of_the_folder(quick_fit, model, folder):
    fresh = quick_fit()
    fresh.add_reviews([{"user": "in memory", "item": "tent-1"}])
    model.add_reviews([{"user": "on disk", "item": "tent-1"}])
    fresh.add_reviews([{"user": "folded", "item": "tent-1"}])
    fresh.refit().save(folder)
    whyrec.load(folder).save(folder.with_name("copy"))
    for each in (folder, folder.with_name("copy")):
        assert {"in memory", "on disk", "folded"} <= set(whyrec.refit(each).users)


def test_a_review_posted_during_a_fit_is_kept_once(model, folder, monkeypatch):
    kind, fit = type(model.model), type(model.model).fit

    def fit_while_posting(*arguments):
        model.add_reviews([{"user": "meanwhile", "item": "tent-1", "rating": 4}])
        return fit(*arguments)

    before = model.item("tent-1").reviews
    with monkeypatch.context() as patch:
        patch.setattr(kind, "fit", fit_while_posting)
        assert model.refit().item("tent-1").reviews == before + 1
    assert whyrec.refit(folder).item("tent-1").reviews == before + 1


def test_commands_see_posts_without_heavy_imports(model, folder, run):
    model.add_reviews([{"user": "new", "item": "tent-1", "text": "The weight is wonderful."}])
    model.delete_user(SAMPLE_USER)
    done = run("recommend", folder, "--user", "new", "--json", env={"PYTHONPROFILEIMPORTTIME": "1"})
    assert json.loads(done.stdout) == model.recommend("new").to_dict()
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "polars" in imported
    assert not imported & {"onnxruntime", "sklearn", "fastapi", "torch"}
    assert "version 2" in run("refit", folder).stderr

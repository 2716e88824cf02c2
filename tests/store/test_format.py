"""Folders of format 1, one for each model, which every later version must open.

Running this file adds the models that the archive lacks.
"""

import json
import shutil
import tempfile
from pathlib import Path

import pytest

import whyrec
from whyrec.models import MODELS, model_class

ARCHIVE = Path(__file__).with_name("format-1.zip")
USERS = ["shopper-007", "posted", "nobody"]


def answers(folder):
    model = whyrec.load(folder)
    return {user: {f.item: f.score for f in model.recommend(user, k=100)} for user in USERS}


@pytest.fixture(scope="module")
def unpacked(tmp_path_factory):
    shutil.unpack_archive(ARCHIVE, folder := tmp_path_factory.mktemp("format-1"))
    return folder


@pytest.mark.parametrize("name", MODELS)
def test_it_opens_and_scores_as_it_did(unpacked, name):
    expected = json.loads((unpacked / f"{name}.json").read_text())
    for user, scores in answers(unpacked / name).items():
        assert scores == pytest.approx(expected[user], rel=1e-3, abs=1e-3)
    model = whyrec.load(unpacked / name)
    assert model.item("posted item").cons[0].text == "The weight is terrible."
    assert "deleted" not in model.users


def write(folder, name):
    import polars as pl

    from whyrec.demo import shop

    reviews, items = (
        table.filter(pl.col("item").str.contains("(tent|pad|bag)-[1-4]")) for table in shop()
    )
    reviews = reviews.filter(pl.col("user") < "shopper-020")
    small = {"epochs": 3, "patience": 0, "dimensions": 4}
    settings = {
        k: v for k, v in small.items() if k in model_class(name).settings_class.model_fields
    }
    reviews = reviews.with_columns(pl.col("user").replace(reviews["user"].max(), "deleted"))
    model = whyrec.fit(
        reviews, items=items, model=name, settings=settings, aspects="weight,comfort", out=folder
    )
    posted = {"user": "posted", "item": "posted item", "text": "The weight is terrible."}
    model.add_reviews([posted, {"user": "posted", "item": "tent-1", "rating": 5}])
    model.update_items({"item": "pad-2", "title": "Withdrawn", "available": False})
    model.delete_user("deleted")
    model.journal.scrub()
    folder.with_suffix(".json").write_text(json.dumps(answers(folder)))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        if ARCHIVE.exists():
            shutil.unpack_archive(ARCHIVE, scratch)
        for name in MODELS:
            if not Path(scratch, name).exists():
                write(Path(scratch, name), name)
        shutil.make_archive(ARCHIVE.with_suffix(""), "zip", scratch)

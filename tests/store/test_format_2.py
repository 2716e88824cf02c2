"""Folders of format 2, one for each model, which every later version must open whole."""

import json
import shutil
from pathlib import Path

import pytest

import whyrec
from tests.store.make_format_2 import scores
from whyrec.models import MODELS


@pytest.fixture(scope="module")
def unpacked(tmp_path_factory):
    folder = tmp_path_factory.mktemp("format-2")
    shutil.unpack_archive(Path(__file__).with_name("format-2.zip"), folder)
    return folder


@pytest.mark.parametrize("name", MODELS)
def test_it_opens_and_scores_as_it_did(unpacked, name):
    model = whyrec.load(unpacked / name)
    expected = json.loads((unpacked / f"{name}.json").read_text())
    for user, found in scores(model).items():
        assert found
        assert found == pytest.approx(expected[user], rel=1e-3, abs=1e-3)


def test_its_posts_deletions_and_moderation_hold(unpacked):
    model = whyrec.load(unpacked / "blend")
    assert {each.item for each in model.history("posted")} == {"p1", "p2"}
    assert "u11" not in model.users
    assert (model.item("p6").available, model.item("new").title) == (False, "New")
    assert model.ask("does the lid leak?", item="p1").quotes[0].text == "The lid leaks."
    assert model.ask("did the handle break?", item="p3").quotes[0].text == "The handle broke."
    assert "acme" not in str(model.ask("does it smell?", item="p1").quotes)
    assert model.quotes("p0", sentiment=1).withheld == 1

"""Folders of format 1, one for each model, which every later version must open.

They were written by commit 11828b2, on part of the synthetic shop.
"""

import json
import shutil
from pathlib import Path

import pytest

import whyrec
from whyrec.models import MODELS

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
        # `blend` is fitted again as it opens, so it keeps its items and not its scores.
        if name == "blend":
            assert scores.keys() == expected[user].keys()
        else:
            assert scores == pytest.approx(expected[user], rel=1e-3, abs=1e-3)
    model = whyrec.load(unpacked / name)
    assert model.item("posted item").cons[0].text == "The weight is terrible."
    assert "deleted" not in model.users

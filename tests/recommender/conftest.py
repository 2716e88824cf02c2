import shutil

import pytest

import whyrec

QUICK = {
    "model": "ease",
    "settings": {"penalty": 20},
    "aspects": ["weight", "comfort", "durability", "price"],
}


@pytest.fixture(scope="session")
def quick_fit(shop):
    """Fit a cheap model, on the synthetic shop unless other reviews are given."""

    def quick_fit(reviews=shop[0], **arguments):
        return whyrec.fit(reviews, **{"items": shop[1], **QUICK, **arguments})

    return quick_fit


@pytest.fixture(scope="session")
def original(quick_fit, tmp_path_factory):
    folder = tmp_path_factory.mktemp("original") / "shop"
    quick_fit(out=folder)
    return folder


@pytest.fixture
def folder(original, tmp_path):
    """A saved model that the test may change."""
    return shutil.copytree(original, tmp_path / "shop")


@pytest.fixture
def model(folder):
    return whyrec.load(folder)

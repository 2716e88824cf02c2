import os
import subprocess
import sys

import pytest
from hypothesis import settings

import whyrec
from whyrec import demo

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session", autouse=True)
def private_cache(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("WHYREC_CACHE", str(tmp_path_factory.mktemp("cache")))
        yield


@pytest.fixture(scope="session")
def shop():
    """The synthetic shop's reviews and items."""
    return demo.shop()


@pytest.fixture(scope="session")
def fitted(shop, private_cache):
    """The default model, fitted on the synthetic shop."""
    reviews, items = shop
    return whyrec.fit(reviews, items=items)


@pytest.fixture(scope="session")
def run():
    """Run the `whyrec` command in a process of its own."""

    def run(*arguments, succeeds=True, env=None):
        command = [sys.executable, "-m", "whyrec", *map(str, arguments)]
        done = subprocess.run(command, capture_output=True, text=True, env=os.environ | (env or {}))
        assert (done.returncode == 0) == succeeds, done.stderr
        return done

    return run

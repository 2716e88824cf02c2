"""One browser and one served folder for all of these tests.

They run in Chromium. `make firefox-check` runs them in Firefox.
"""

import os
import re
import shutil

import httpx
import pytest

import whyrec
from tests.server.browser import shop as extras
from tests.server.browser.origin import ShopPage, served

IS_FIREFOX = os.environ.get("WHYREC_BROWSER") == "firefox"
NAMES = (
    ["firefox-esr", "firefox"] if IS_FIREFOX else ["chromium", "chromium-browser", "google-chrome"]
)
PATIENCE_MS = 60_000


@pytest.fixture(scope="session")
def browser_path():
    path = next(filter(None, map(shutil.which, NAMES)), None)
    if path is None:
        stop = pytest.fail if os.environ.get("WHYREC_REQUIRE_BROWSER") == "1" else pytest.skip
        stop(f"These tests need {NAMES[0]} on PATH.")
    return path


# Playwright keeps an event loop running, which would break later tests that start their own.
@pytest.fixture(scope="module")
def browser(browser_path):
    from playwright.sync_api import expect, sync_playwright

    expect.set_options(timeout=PATIENCE_MS)
    with sync_playwright() as playwright:
        if IS_FIREFOX:
            browser = playwright.firefox.launch(channel="moz-firefox", executable_path=browser_path)
        else:
            browser = playwright.chromium.launch(executable_path=browser_path)
        yield browser
        browser.close()


@pytest.fixture(scope="session")
def served_folder(browser_path, original, tmp_path_factory):
    return shutil.copytree(original, tmp_path_factory.mktemp("browser") / "shop")


@pytest.fixture(scope="session")
def served_model(served_folder, shop):
    model = whyrec.load(served_folder)
    items = shop[1]["item"].to_list()
    faults = [
        {"user": f"late-{n}", "item": extras.FAULTY_ITEM, "rating": 1, "time": f"2025-07-{n:02}"}
        | {"text": f"The zipper is terrible and broke after {n + 1} days."}
        for n in range(1, 29)
    ]
    model.add_reviews(
        [
            {
                "user": extras.NEWCOMER,
                "item": extras.ODD_ITEM,
                "rating": 1,
                "text": extras.ODD_QUOTE,
            },
            *({"user": extras.REGULAR, "item": item, "rating": 4} for item in items[:55]),
            *faults,
        ]
    )
    model.update_items(
        [
            {"item": item, "url": f"/products/{item}", "image": f"/pictures/{item}.svg"}
            | {"attributes": {"tags": [f"{item} {n}" for n in range(5)]}}
            for item in items
        ]
    )
    model.update_items(
        [
            {"item": extras.ODD_ITEM, "title": extras.ODD_TITLE},
            *({"item": item, "title": extras.TWINS_TITLE} for item in extras.TWINS),
        ]
    )
    return model


@pytest.fixture(scope="session")
def site():
    with served(ShopPage) as site:
        yield site


@pytest.fixture(scope="session")
def owner(start, served_folder, served_model, site):
    """A client, with the token, of `whyrec serve` on the fitted folder."""
    access = [
        "--token",
        extras.TOKEN,
        "--public-key",
        extras.PUBLIC_KEY,
        "--allow-origin",
        site.url,
    ]
    measuring = ["--compare", "popular", "--rate-limit", 100_000]
    headers = {"Authorization": f"Bearer {extras.TOKEN}"}
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("WHYREC_SIGNING_SECRET", "a secret that only these tests know of")
        with (
            start("serve", served_folder, *access, *measuring) as server,
            httpx.Client(
                base_url=server.url, headers=headers, timeout=120, trust_env=False
            ) as client,
        ):
            patch.undo()
            yield client


@pytest.fixture(scope="session")
def demo(browser_path, start, until):
    """The addresses of the demo's page and of its storefront."""
    with start("demo", "--serve") as server:
        pattern = r"storefront.*?(http://127\.0\.0\.1:\d+)"
        yield server.url, until(lambda: re.search(pattern, server.log.read_text(), re.S))[1]


@pytest.fixture
def new_tab(browser):
    """A script error, a blocked resource, a dialog or a request to another host fails the test."""
    tabs, faults = [], []

    def note_request(request):
        if not request.url.startswith(("http://127.0.0.1:", "data:")):
            faults.append(request.url)

    def note_error(error):
        # Firefox reports a request to a server that is down as if it were a script's error.
        if "CORS request did not succeed" not in str(error):
            faults.append(error)

    def new_tab(base_url):
        tab = browser.new_page(base_url=str(base_url))
        tab.set_default_timeout(PATIENCE_MS)
        tab.on("pageerror", note_error)
        tab.on("dialog", lambda dialog: faults.append(dialog))
        tab.on(
            "console",
            lambda line: re.search("Security.Policy", line.text) and faults.append(line.text),
        )
        tab.on("request", note_request)
        tabs.append(tab)
        return tab

    yield new_tab
    for tab in tabs:
        tab.close()
    assert faults == []

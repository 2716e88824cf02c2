"""The page, in a real Chromium."""

import os
import re
import shutil

import pytest

import whyrec
from whyrec.demo import SAMPLE_USER

BROWSER = next(
    filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None
)
if os.environ.get("WHYREC_REQUIRE_BROWSER") != "1":
    pytest.importorskip("playwright", reason="The page's tests need Playwright.")
    if BROWSER is None:
        pytest.skip("The page's tests need Chromium on PATH.", allow_module_level=True)

from playwright.sync_api import expect, sync_playwright  # noqa: E402

TOKEN = "correct-horse"
ODD_ITEM, ODD_TITLE = "a/b?#&", "<img src=x onerror=alert(1)> " + "W" * 80
ODD_QUOTE = "I think 🙂🙂 the price is terrible and it was not worth it <script>alert(1)</script>."
expect.set_options(timeout=30_000)


@pytest.fixture(scope="module")
def browser():
    assert BROWSER, "WHYREC_REQUIRE_BROWSER is set, and there is no Chromium on PATH."
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=BROWSER)


@pytest.fixture(scope="module")
def model(original, tmp_path_factory):
    model = whyrec.load(shutil.copytree(original, tmp_path_factory.mktemp("page") / "shop"))
    model.add_reviews([{"user": "odd", "item": ODD_ITEM, "text": ODD_QUOTE}])
    model.update_items([{"item": ODD_ITEM, "title": ODD_TITLE}])
    return model


@pytest.fixture(scope="module")
def url(start, model):
    with start("serve", model.journal.folder, "--token", TOKEN) as server:
        yield server.url


@pytest.fixture
def locked_page(browser, url):
    """Fails the test on any script error, blocked resource, dialog or request to elsewhere."""
    page, faults = browser.new_page(base_url=url), []
    page.on("pageerror", faults.append)
    page.on("dialog", faults.append)
    page.on("console", lambda line: "Security Policy" in line.text and faults.append(line.text))
    page.route(
        lambda address: not address.startswith("http://127.0.0.1:"),
        lambda route: (faults.append(route.request.url), route.abort()),
    )
    yield page
    page.close()
    assert faults == []


@pytest.fixture
def page(locked_page):
    locked_page.add_init_script(f"sessionStorage.setItem('token', '{TOKEN}')")
    locked_page.goto("/")
    expect(locked_page.locator(".card")).to_have_count(10)
    return locked_page


def expect_list(page, result):
    expect(page.locator(".card h2")).to_have_text([found.title for found in result])


def test_the_token_is_asked_for(locked_page):
    locked_page.goto("/")
    for token, outcome in ("wrong", "not accepted"), (TOKEN, "Popular and well liked"):
        locked_page.get_by_label("Token").fill(token)
        locked_page.keyboard.press("Enter")
        expect(locked_page.get_by_text(outcome)).to_be_visible()


def test_the_list_follows_the_user_their_cares_and_the_filters(page, model):
    page.get_by_label("A customer’s id").fill(SAMPLE_USER)
    page.keyboard.press("Enter")
    expect_list(page, result := model.recommend(SAMPLE_USER))
    card = page.locator(".card").first
    expect(card.locator("q")).to_have_text([quote.text for quote in result[0].quotes])
    expect(card.locator(".reasons li")).to_contain_text([r.text for r in result[0].reasons])
    expect(card.locator(".bar")).to_have_count(len(result[0].aspects))
    page.get_by_role("button", name="Durability", exact=True).click()
    expect_list(page, model.recommend(SAMPLE_USER, cares_about="durability"))
    page.get_by_label("Category").select_option("Tents")
    expect_list(
        page, model.recommend(SAMPLE_USER, cares_about="durability", where={"category": "Tents"})
    )
    assert SAMPLE_USER not in page.url

    page.get_by_label("Price up to").fill("1")
    page.keyboard.press("Enter")
    page.get_by_role("button", name="Clear the filters").click()
    expect(page.locator(".card")).to_have_count(10)


def test_a_visitor_likes_and_dislikes_by_keyboard_alone(page, model):
    search = page.get_by_label("Search for an item")
    for _ in range(12):
        if not search.evaluate("box => box === document.activeElement"):
            page.keyboard.press("Tab")
    page.keyboard.type("zzz")
    page.keyboard.press("Enter")
    expect(page.get_by_text("No item matches.")).to_be_visible()
    page.keyboard.press("ControlOrMeta+a")
    page.keyboard.type("wisp")
    page.keyboard.press("Enter")
    expect_list(page, model.recommend(liked="tent-1"))
    page.keyboard.type("bastion")
    expect(page.locator(".matches li")).to_have_text([re.compile("Bastion")])
    for key in ("ArrowDown", "Tab", "Space", "Escape"):
        page.keyboard.press(key)
    expect_list(page, model.recommend(liked="tent-1", disliked="tent-2"))
    expect(search).to_be_focused()


def test_two_items_stand_side_by_side(page, model):
    for place in (0, 1):
        page.locator(".card").nth(place).get_by_role("button", name="Compare").click()
    page.get_by_role("link", name="Compare these").click()
    items = [model.item(found.item) for found in model.recommend(k=2)]
    expect(page.locator("thead h2")).to_have_text([item.title for item in items])
    tally = items[1].aspects[0]
    row = page.locator("tr", has=page.get_by_role("rowheader", name=tally.aspect)).last
    expect(row.locator("td").nth(1)).to_contain_text(f"{tally.praise} praise")


def test_the_catalogue_leads_to_an_items_page(page, model):
    page.get_by_role("link", name="Catalogue").click()
    best = model.overview().aspects[0].most_praised[0]
    page.locator(".aspect-detail a").first.click()
    expect(page.locator("h1")).to_have_text(best.title)
    expect(page.locator("h1")).to_be_focused()
    expect(page.locator(".aspect-row")).to_have_count(len(model.item(best.item).aspects))
    expect(page.locator(".reasons")).to_be_visible()


def test_review_text_stays_text_with_its_term_marked(page):
    page.get_by_role("link", name="Catalogue").click()
    page.get_by_label("Find an item").fill(ODD_ITEM)
    page.keyboard.press("Enter")
    expect(page.locator("h1")).to_have_text(ODD_TITLE)
    expect(page.locator(".quote q")).to_have_text([ODD_QUOTE])
    expect(page.locator("mark")).to_have_text(["price"])
    expect(page.locator("main img, main script")).to_have_count(0)


def test_no_view_is_wider_than_a_phone(page):
    page.set_viewport_size({"width": 340, "height": 700})
    for place in (0, 1):
        page.locator(".card .compared").nth(place).click()
    for view, landmark in [
        ("", ".card"),
        ("compare", ".comparison"),
        ("catalogue", ".chart"),
        ("item?id=a%2Fb%3F%23%26", ".quote"),
    ]:
        page.goto(f"/#/{view}")
        expect(page.locator(landmark).first).to_be_visible()
        assert page.evaluate("document.documentElement.scrollWidth") <= 340


def test_it_follows_the_system_theme_until_told_otherwise(page):
    body = page.locator("body")
    light = body.evaluate("body => getComputedStyle(body).backgroundColor")
    page.emulate_media(color_scheme="dark")
    expect(body).not_to_have_css("background-color", light)
    page.get_by_label("Switch between light and dark").click()
    page.reload()
    expect(body).to_have_css("background-color", light)


def test_waiting_and_failure_are_shown(page):
    held = []
    page.route("**/v1/recommendations", lambda route: held.append(route), times=1)
    with page.expect_request("**/v1/recommendations"):
        page.reload()
    expect(page.locator(".results .skeleton").first).to_be_visible()
    held[0].abort()
    expect(page.get_by_role("alert")).to_contain_text("cannot be reached")
    page.get_by_role("button", name="Try again").click()
    expect(page.locator(".card")).to_have_count(10)
    page.goto("/#/item?id=nothing")
    expect(page.get_by_role("alert")).to_contain_text("There is no item 'nothing'")


def test_the_docs_need_no_network(locked_page):
    locked_page.set_extra_http_headers({"Authorization": f"Bearer {TOKEN}"})
    locked_page.goto("/docs")
    expect(locked_page.locator(".opblock", has_text="/v1/reviews")).to_have_count(2)


def test_the_demo_opens_on_a_sample_shopper(locked_page, start):
    with start("demo", "--serve") as server:
        locked_page.goto(server.url)
        expect(locked_page.locator("h1")).to_have_text(f"Picked for {SAMPLE_USER}")
        expect(locked_page.get_by_text("Synthetic sample shop")).to_be_visible()

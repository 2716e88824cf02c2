"""The widgets, on a site of another origin, and in the demo's storefront."""

import gzip
import html
import json
from pathlib import Path

import httpx
import pytest
from playwright.sync_api import expect

import whyrec.server
from tests.server.browser import shop as extras
from tests.server.browser.shop import ODD_ITEM, PHONE, PUBLIC_KEY
from whyrec.demo import SAMPLE_USER

ALL_THREE = """
    <whyrec-list></whyrec-list>
    <whyrec-points item="tent-1"></whyrec-points>
    <whyrec-ask item="tent-1"></whyrec-ask>
"""


@pytest.fixture
def open_shop(new_tab, owner, site):
    """Open a page of the shop. `settings` are the script tag's `data-` attributes."""

    def open_shop(body, lang="en", prepare=lambda page: None, **settings):
        settings = {"key": PUBLIC_KEY} | settings
        attributes = " ".join(f'data-{name}="{value}"' for name, value in settings.items())
        source = owner.base_url.join("/widgets/whyrec.js")
        site.page = f"""<!doctype html><html lang="{lang}">
            <script type="module" src="{source}" {attributes}></script>
            <body style="font-family: monospace; color: rgb(40, 0, 80)">{body}"""
        page = new_tab(site.url)
        prepare(page)
        page.goto("/")
        return page

    return open_shop


@pytest.fixture
def token(owner):
    return owner.post("/v1/tokens", json={"user": SAMPLE_USER}).json()["token"]


def counted(client, slot, name):
    rows = client.get("/v1/report").json()["rows"]
    return sum(row[name] for row in rows if row["slot"] == slot)


def test_they_are_under_20_kb_gzipped():
    files = list(Path(whyrec.server.__file__).with_name("widgets").iterdir())
    assert 0 < sum(len(gzip.compress(file.read_bytes())) for file in files) < 20_000


def test_a_list_shows_the_catalogue_in_the_shops_own_style(open_shop, served_model):
    page = open_shop(ALL_THREE, currency="EUR", prepare=lambda page: page.set_viewport_size(PHONE))
    expected = served_model.recommend(k=4, language="en")
    expect(page.locator("h3")).to_have_text([found.title for found in expected])
    card, best = page.locator("whyrec-list li").first, expected[0]
    expect(card.locator(".headline")).to_have_text(best.headline)
    expect(card.locator("[part=price]")).to_have_text(f"€{best.price:,.2f}")
    assert card.locator("a").get_attribute("href").endswith(best.url)
    assert card.locator("img").get_attribute("src").endswith(best.image)
    quoted = card.locator("q").all_inner_texts()
    assert quoted
    assert set(quoted) <= {found.text for found in best.quotes}
    for part in card.locator("a"), page.get_by_label("Your question"):
        expect(part).to_have_css("font-family", "monospace")
        expect(part).to_have_css("color", "rgb(40, 0, 80)")
    assert page.evaluate("document.documentElement.scrollWidth") <= PHONE["width"]


def test_a_list_counts_once_it_is_seen_and_so_does_a_click(open_shop, owner, token, until):
    before = {name: counted(owner, "similar", name) for name in ("lists", "impressions", "clicks")}
    below = '<p style="height: 300vh"></p><whyrec-list kind="similar" item="tent-1"></whyrec-list>'
    page = open_shop(below, token=token)
    expect(page.locator("h3")).to_have_count(4)
    until(lambda: counted(owner, "similar", "lists") > before["lists"])
    assert counted(owner, "similar", "impressions") == before["impressions"]
    with page.expect_response("**/public/events?*"):
        page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    page.wait_for_url("**/products/*")
    for name in ("impressions", "clicks"):
        until(lambda name=name: counted(owner, "similar", name) == before[name] + 1)


def test_a_list_follows_its_attributes_and_a_bad_token_gives_a_visitors(open_shop, served_model):
    page = open_shop(
        '<whyrec-list></whyrec-list><whyrec-list kind="cart"></whyrec-list>', token="old"
    )
    home, cart = page.locator("whyrec-list").all()
    expect(home.locator("h2")).to_have_text("Popular choices")
    expect(cart).to_be_hidden()
    items = json.dumps(["tent-1", "no, such item"])
    cart.evaluate("(list, items) => list.setAttribute('items', items)", items)
    expect(cart.locator("h3")).to_have_text(
        [f.title for f in served_model.together(["tent-1"], k=4)]
    )


def test_points_open_to_all_their_quotes_and_a_question_is_answered(open_shop, served_model):
    item = extras.FAULTY_ITEM
    page = open_shop(
        f'<whyrec-points item="{item}"></whyrec-points><whyrec-ask item="{item}"></whyrec-ask>'
    )
    points = served_model.item(item, language="en").points
    expect(page.locator(".label")).to_have_text([point.label for point in points])
    expect(page.locator(".label:visible")).not_to_have_count(len(points))
    page.locator(".points + button").press("Enter")
    expect(page.locator(".label:visible")).to_have_count(len(points))
    place, fault = max(enumerate(points), key=lambda pair: pair[1].complaints)
    point = page.locator("details").nth(place)
    point.locator("summary").press("Enter")
    everything = [
        found.text for found in served_model.quotes(item, point=fault.key, k=100, language="en")
    ]
    for shown in range(10, len(everything) + 10, 10):
        point.get_by_role("button", name="Show more").press("Enter")
        expect(point.locator("q")).to_have_text(everything[:shown])
    expect(point.locator("button")).to_be_hidden()

    for question, outcome in (
        ("Does the zipper break?", "broke after"),
        ("Who won the election?", "do not say"),
    ):
        page.get_by_label("Your question").fill(question)
        page.keyboard.press("Enter")
        expect(page.locator("[part=answer]")).to_contain_text(outcome)


def test_text_stays_text_and_an_address_is_only_ever_one_on_the_web(open_shop):
    card = {"item": "x", "title": extras.ODD_TITLE, "headline": "<b>Bold</b>"}
    card |= {
        "points": [],
        "quotes": [{"text": "🙂 <b>Loud</b>", "sentiment": 1, "start": 5, "end": 9}],
    }
    card |= {"url": " JavaScript:alert(1)", "image": "data:image/svg+xml,", "price": None}

    def answer_with_the_card(route):
        body = {"list_id": "none", "personalised": False, "recommendations": [card]}
        route.fulfill(json=body, headers={"Access-Control-Allow-Origin": "*"})

    points = f'<whyrec-points item="{html.escape(ODD_ITEM)}"></whyrec-points>'
    page = open_shop(
        f"<whyrec-list></whyrec-list>{points}",
        prepare=lambda page: page.route("**/public/list?*", answer_with_the_card),
    )
    expect(page.locator("h3")).to_have_text(extras.ODD_TITLE)
    expect(page.locator("q")).to_have_text(["🙂 <b>Loud</b>", extras.ODD_QUOTE])
    expect(page.locator("whyrec-list mark")).to_have_text(["Loud"])
    expect(page.locator("a, b, img")).to_have_count(0)


def test_they_speak_the_pages_language(open_shop, owner, served_model):
    page = open_shop(ALL_THREE, lang="de_DE", currency="EUR")
    expect(page.locator("whyrec-points h2")).to_have_text("Das sagen die Bewertungen")
    best = served_model.recommend(k=4, language="de")[0]
    expect(page.locator(".headline").first).to_have_text(best.headline)
    expect(page.locator("[part=price]").first).to_contain_text(",00 €")
    source = str(owner.base_url.join("/widgets/labels.js"))
    labels = page.evaluate("async source => (await import(source)).LABELS", source)
    assert sorted(labels) == ["de", "en", "es", "fr", "nl", "pt"]
    assert all(words.keys() == labels["en"].keys() for words in labels.values())


@pytest.mark.parametrize("fault", ["down", "wrong key"])
def test_they_take_no_room_when_they_fail(open_shop, fault):
    if fault == "down":
        page = open_shop(
            ALL_THREE, prepare=lambda page: page.route("**/v1/**", lambda route: route.abort())
        )
    else:
        page = open_shop(ALL_THREE, key="wrong")
    expect(page.locator("[data-state=empty]")).to_have_count(3)
    assert page.evaluate("document.body.offsetHeight") == 0


def test_a_customer_shops_in_the_demos_storefront(new_tab, demo, until):
    page = new_tab(demo[1])
    page.goto("/")
    expect(page.locator("whyrec-list[kind=home] h2")).to_have_text("Popular choices")
    page.get_by_role("button", name=SAMPLE_USER).click()
    expect(page.locator("whyrec-list[kind=home] h2")).to_have_text("Picked for you")
    link = page.locator("whyrec-list[kind=home] li:has(q) a").first
    title = link.inner_text()
    link.click()
    expect(page.locator("h1")).to_have_text(title)
    for widget in ("whyrec-points", "whyrec-ask", "whyrec-list[kind=similar]"):
        expect(page.locator(widget)).to_be_visible()
    assert page.locator(".product > div > img").first.evaluate(
        "img => img.decode().then(() => true)"
    )
    page.get_by_role("button", name="Add to cart").click()
    expect(page.locator("whyrec-list[kind=cart] h3")).to_have_count(4)
    page.get_by_role("button", name="Place the order").click()
    expect(page.get_by_text("Thank you for your order.")).to_be_visible()
    page.goto("/")
    expect(page.locator("whyrec-list[kind=again]")).to_be_visible()
    with httpx.Client(base_url=demo[0], timeout=120, trust_env=False) as client:
        until(lambda: counted(client, "home", "clicks") == 1)
        until(lambda: counted(client, "all", "orders") >= 1)


def test_the_storefront_takes_forms_from_its_own_pages_alone(demo):
    with httpx.Client(base_url=demo[1], timeout=120, trust_env=False) as client:
        assert client.post("/order", headers={"Origin": demo[0]}).status_code == 403
        client.post("/sign-in?customer=someone-else", headers={"Origin": demo[1]})
        assert "data-token" not in client.get("/").text
        client.post(f"/sign-in?customer={SAMPLE_USER}", headers={"Origin": demo[1]})
        assert "data-token" in client.get("/").text
        assert client.get("/products/nothing").status_code == 404

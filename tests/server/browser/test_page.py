"""The owner's page, on a fitted folder through `whyrec serve`, and on the demo."""

import re
from urllib.parse import quote

import httpx
import pytest
from playwright.sync_api import expect

from tests.server.browser import shop as extras
from tests.server.browser.origin import Proxy, served
from tests.server.browser.shop import ODD_ITEM, PHONE, TOKEN, TWINS
from whyrec.demo import SAMPLE_USER


@pytest.fixture
def model(served_model):
    return served_model


@pytest.fixture
def open_page(new_tab, owner):
    def open_page(address="/", viewport=None):
        page = new_tab(owner.base_url)
        page.add_init_script(f"if (location.host) sessionStorage.token ??= '{TOKEN}'")
        if viewport:
            page.set_viewport_size(viewport)
        page.goto(address)
        return page

    return open_page


@pytest.fixture
def page(open_page):
    page = open_page()
    expect(page.locator(".card")).to_have_count(10)
    return page


def expect_list(page, result):
    expect(page.locator(".card h2")).to_have_text([found.title for found in result])


def enter(page, label, text):
    page.get_by_label(label, exact=True).fill(text)
    page.keyboard.press("Enter")


def set_highest_price(page, price):
    # Firefox commits a number on Enter only if it was typed.
    page.get_by_label("Price up to").press_sequentially(price)
    page.keyboard.press("Enter")


def choose_customer(page, user):
    enter(page, "A customer’s id", user)
    expect(page.get_by_role("button", name=user, pressed=True)).to_be_visible()


def test_the_token_is_trimmed_and_asked_for_again_when_it_changes(new_tab, owner):
    page = new_tab(owner.base_url)
    page.goto("/")
    for token, outcome in [
        ("two words", "no spaces inside"),
        ("wrong", "not accepted"),
        (f" {TOKEN} ", "Popular and well liked"),
    ]:
        enter(page, "Token", token)
        expect(page.get_by_text(outcome)).to_be_visible()
    page.evaluate("sessionStorage.token = 'out-of-date'")
    page.get_by_label("Search for an item").fill("wisp")
    enter(page, "Token", TOKEN)
    page.get_by_label("Search for an item").click()
    expect(page.locator(".matches li")).to_contain_text(["Wisp"])


def test_customers_are_offered_and_found_and_their_whole_history_is_shown(page, model):
    busiest = model.customers("", 1)[0].user
    page.get_by_role("button", name=busiest, exact=True).click()
    expect(page.locator("h1")).to_have_text(f"Picked for {busiest}")
    enter(page, "A customer’s id", extras.REGULAR[:4])
    page.locator(".matches").get_by_role("button", name=extras.REGULAR).click()
    page.get_by_text("55 items in their history").click()
    expect(page.locator(".history li")).to_have_count(55)

    choose_customer(page, extras.NEWCOMER)
    expect(page.locator(".heading")).to_contain_text("added since the last fit")
    choose_customer(page, "nobody")
    expect(page.locator(".heading")).to_contain_text("no reviews or orders from nobody")


def test_the_list_follows_the_customer_their_cares_and_the_filters(page, model):
    page.locator(".card .liked").first.click()
    expect(page.locator("h1")).to_have_text("Picked for you")
    choose_customer(page, SAMPLE_USER)
    expect_list(page, result := model.recommend(SAMPLE_USER))
    expect(page.locator(".marked li")).to_have_count(0)
    card, best = page.locator(".card").first, result[0]
    expect(card.locator(".headline")).to_have_text(best.headline)
    expect(card.locator("h3")).to_have_text([point.label for point in best.points])
    expect(card.locator("q")).to_have_text([q.text for point in best.points for q in point.quotes])
    expect(card.locator(".reasons li")).to_contain_text([reason.text for reason in best.reasons])

    page.get_by_role("button", name="Durability", exact=True).click()
    page.get_by_label("Category").select_option("Tents")
    steered = model.recommend(SAMPLE_USER, cares_about="durability", where={"category": "Tents"})
    expect_list(page, steered)
    assert SAMPLE_USER not in page.url
    expect(page.get_by_label("Tags").locator("option")).to_have_count(1 + 60 * 5)
    set_highest_price(page, "1")
    page.get_by_role("button", name="Clear the filters").click()
    expect(page.locator(".card")).to_have_count(10)


def test_only_a_deliberate_press_likes_an_item(page, model):
    search = page.get_by_label("Search for an item")
    for text, outcome in ("", ".matches li"), ("zzz", ".matches .none"):
        enter(page, "Search for an item", text)
        expect(page.locator(outcome).first).to_be_visible()
    enter(page, "Search for an item", "defenders stove")
    expect(page.locator(".matches li")).to_have_text([extras.TWINS_TITLE] * 2)
    expect(page.locator(".marked li")).to_have_count(0)

    search.fill("bastion")
    page.keyboard.press("ArrowDown")
    expect(page.get_by_role("button", name=re.compile("^Like .*Bastion")).first).to_be_focused()
    for key in ("Tab", "Space", "Escape"):
        page.keyboard.press(key)
    expect_list(page, listed := model.recommend(disliked="tent-2"))
    expect(search).to_be_focused()

    page.locator(".card .liked").first.dblclick()
    expect_list(page, model.recommend(liked=listed[0].item, disliked="tent-2"))
    expect(page.locator(".marked li")).to_have_count(2)


def test_a_copied_address_opens_the_same_list(page, open_page, model):
    liked = model.recommend()[0]
    page.locator(".card .liked").first.click()
    page.get_by_role("button", name="Weight", exact=True).click()
    set_highest_price(page, "200")
    expected = model.recommend(liked=liked.item, cares_about="weight", where=["price<=200"])
    expect_list(page, expected)
    other = open_page(address := page.url)
    expect_list(other, expected)
    expect(other.locator(".marked li")).to_have_text([liked.title])

    choose_customer(other, SAMPLE_USER)
    other.goto(address)
    expect(other.locator("h1")).to_have_text("Picked for you")
    expect_list(other, expected)


def test_back_returns_to_the_same_place(page, model):
    page.get_by_role("button", name="Show more").click()
    expect_list(page, model.recommend(k=20))
    links = page.locator(".card h2 a")
    expect(links.nth(10)).to_be_focused()
    links.nth(14).focus()
    expect(links.nth(14)).to_be_in_viewport()
    title, place = links.nth(14).inner_text(), page.evaluate("scrollY")
    page.keyboard.press("Enter")
    expect(page.locator("h1")).to_have_text(title)
    expect(page.locator("h1")).to_be_focused()
    page.get_by_role("button", name=f"Compare {title}").first.click()
    page.evaluate("history.back()")
    expect(links.nth(14)).to_be_focused()
    assert page.evaluate("scrollY") == pytest.approx(place, abs=1)
    expect(page.locator(".card .compared").nth(14)).to_have_attribute("aria-pressed", "true")


def test_a_comparison_tells_its_items_apart(page, open_page, model):
    first = model.recommend(k=3)
    for place in range(3):
        page.locator(".card .compared").nth(place).click()
    expect(page.locator("#toast")).to_contain_text(
        f"{first[2].title} has replaced {first[0].title}"
    )
    page.get_by_role("link", name="Compare these").click()
    expect(page.locator("thead h2")).to_have_text([first[1].title, first[2].title])
    other = open_page(page.url, PHONE)
    expect(other.locator("thead h2")).to_have_text([first[1].title, first[2].title])

    other.goto(f"/#/compare?compared={TWINS[0]}&compared={TWINS[1]}")
    headings = other.locator("thead h2")
    expect(headings).to_have_text([f"{extras.TWINS_TITLE} ({item})" for item in TWINS])
    tally = model.item(TWINS[1]).aspects[0]
    row = other.locator("tr", has=other.get_by_role("rowheader", name=tally.aspect)).last
    expect(row.locator("td").nth(1)).to_contain_text(f"{tally.praise} praise")
    other.locator("tr").last.scroll_into_view_if_needed()
    expect(other.locator("h1")).not_to_be_in_viewport()
    expect(headings.first).to_be_in_viewport()


def test_the_catalogue_shows_the_share_that_orders_it_and_every_quote(open_page, model):
    page = open_page("/#/catalogue")
    aspect = model.overview().aspects[0]
    faulted = page.locator(".aspect-detail").first.locator("div:has(> h3)", has_text="Most faulted")
    faulted.get_by_role("button", name="Show more").click()
    shares = faulted.locator(".share")
    expect(shares).to_have_count(len(aspect.most_faulted[:15]))
    figures = [float(text.rstrip("%")) for text in shares.all_inner_texts()]
    assert figures == sorted(figures, reverse=True)
    assert figures[0] == pytest.approx(100 * aspect.most_faulted[0].share, abs=0.051)

    worst = aspect.most_faulted[0]
    faulted.get_by_role("link", name=f"{worst.complaints} complaints").first.click()
    behind = model.quotes(worst.item, aspect=aspect.aspect, sentiment=-1, k=100)
    expect(page.locator(".quotes q")).to_have_text([found.text for found in behind])
    expect(page.locator(".heading")).to_contain_text(f"from {worst.complaints} reviews")


def test_an_item_has_points_that_follow_a_period_and_answers_questions(open_page, model):
    page = open_page(f"/#/item?id={extras.FAULTY_ITEM}")
    labels = page.locator(".aspect-row h3")
    expect(labels).to_contain_text(
        [point.label for point in model.item(extras.FAULTY_ITEM).points[:10]]
    )
    enter(page, "A question about this item", "Does the zipper break?")
    answer = model.ask("Does the zipper break?", item=extras.FAULTY_ITEM)
    expect(page.locator(".answer q")).to_have_text([found.text for found in answer.quotes])

    enter(page, "From", extras.FAULTY_SINCE)
    recent = model.item(extras.FAULTY_ITEM, since=extras.FAULTY_SINCE).points
    expect(labels).to_have_count(len(recent))
    page.locator(".aspect-row").get_by_role("link", name="28 complaints").first.click()
    expect(page.locator(".quotes q")).to_have_count(28)


def test_a_need_and_a_question_find_items(page, model):
    enter(page, "A need", "keeps the rain out")
    expect_list(page, model.recommend(need="keeps the rain out"))
    expect(page.locator(".card").first.locator("h3").first).to_have_text("“keeps the rain out”")
    enter(page, "A need", "xqzvk")
    expect(page.get_by_text("No review or description speaks of “xqzvk”")).to_be_visible()

    page.get_by_role("link", name="Ask", exact=True).click()
    enter(page, "A question", "Which tents are heavy?")
    products = model.ask("Which tents are heavy?", k=20).products
    assert products
    expect(page.locator(".box h2")).to_have_text([product.title for product in products])


def test_trends_plot_a_new_fault(open_page, model):
    page = open_page(f"/#/trends?since={extras.FAULTY_SINCE}")
    change = model.trends(since=extras.FAULTY_SINCE).changes[0]
    card = page.locator(".trend").first
    expect(card.locator("h2")).to_have_text(model.item(extras.FAULTY_ITEM).title)
    expect(card.locator(".plot li")).to_have_count(len(change.series))
    expect(card.locator("q").first).to_contain_text("zipper")
    assert card.locator(".plot .after").first.bounding_box()["height"] > 50


def test_the_report_counts_shoppers_lists_and_not_the_owners(open_page, owner, model, until):
    def lists():
        rows = owner.get("/v1/report").json()["rows"]
        return sum(row["lists"] for row in rows if row["slot"] == "all")

    before = lists()
    page = open_page()
    expect(page.locator(".card")).to_have_count(10)
    for user in list(model.users)[:12]:
        owner.get("/v1/recommendations", params={"user": user}).raise_for_status()
    until(lambda: lists() >= before + 12)
    report = owner.get("/v1/report").json()
    assert lists() == before + 12
    page.get_by_role("link", name="Report").click()
    expect(page.locator(".figures tbody tr")).to_have_count(len(report["rows"]))
    expect(page.locator(".headline")).to_contain_text("too early to tell")


def test_review_text_stays_text(open_page):
    page = open_page("/#/catalogue")
    page.get_by_label("Find an item").fill(ODD_ITEM)
    page.locator(".matches a").first.click()
    expect(page.locator("h1")).to_have_text(extras.ODD_TITLE)
    expect(page.locator(".quote q")).to_have_text([extras.ODD_QUOTE])
    expect(page.locator("main img")).to_have_count(0)


def test_on_a_phone_a_like_shows_the_new_list_and_no_view_is_too_wide(open_page, model):
    page = open_page("/", PHONE)
    page.get_by_label("Search for an item").fill("wisp")
    page.locator(".matches .liked").first.click()
    expect_list(page, model.recommend(liked="tent-1"))
    expect(page.locator(".card h2").first).to_be_in_viewport()
    expect(page.locator(".matches:visible")).to_have_count(0)
    for view, landmark in [
        ("", ".card"),
        (f"compare?compared=tent-1&compared={quote(ODD_ITEM)}", ".comparison"),
        ("catalogue", ".aspect-detail"),
        (f"item?id={quote(ODD_ITEM)}", ".aspect-row"),
        ("quotes?aspect=weight", ".quotes"),
        (f"trends?since={extras.FAULTY_SINCE}", ".plot"),
        ("report", ".figures, .notice"),
    ]:
        page.goto(f"/#/{view}")
        expect(page.locator(landmark).first).to_be_visible()
        assert page.evaluate("document.documentElement.scrollWidth") <= PHONE["width"], view


def test_waiting_failure_and_a_time_out_are_shown(page):
    choose_customer(page, extras.REGULAR)
    expect(page.locator(".history")).to_be_visible()
    page.clock.install()
    held = []
    page.route("**/v1/history?*", lambda route: held.append(route), times=1)
    with page.expect_request("**/v1/history?*"):
        choose_customer(page, SAMPLE_USER)
    expect(page.locator("h1")).to_have_text(f"Picked for {SAMPLE_USER}")
    expect(page.locator(".panel .skeleton")).to_be_visible()
    expect(page.locator(".history")).to_have_count(0)
    page.clock.fast_forward(20_000)
    expect(page.get_by_role("alert")).to_contain_text("did not answer within 15 seconds")
    page.get_by_role("button", name="Try again").click()
    expect(page.locator(".history")).to_be_visible()

    page.route("**/v1/recommendations", lambda route: route.abort(), times=1)
    page.get_by_role("button", name="New visitor").click()
    expect(page.get_by_role("alert")).to_contain_text("cannot be reached")
    page.goto("/#/item?id=nothing")
    expect(page.get_by_role("alert")).to_contain_text("There is no item 'nothing'")


def test_another_model_at_the_same_address_gets_a_clean_start(new_tab, owner, demo):
    other = httpx.Client(base_url=demo[0], timeout=120, trust_env=False)
    with other, served(Proxy) as proxy:
        proxy.target = owner
        page = new_tab(proxy.url)
        page.goto("/")
        page.locator(".card .liked").first.click()
        expect(page.locator("h1")).to_have_text("Picked for you")
        page.get_by_role("button", name="Price", exact=True).click()
        expect(page.get_by_text("Everything on price").first).to_be_visible()
        proxy.target = other
        page.reload()
        expect(page.locator("h1")).to_have_text(f"Picked for {SAMPLE_USER}")
        expect(page.locator("#facts")).to_contain_text("Synthetic sample shop")
        assert page.url.endswith("/#/")


def test_the_demo_opens_on_a_sample_shopper_in_the_chosen_theme(new_tab, demo):
    page = new_tab(demo[0])
    page.goto("/")
    expect(page.locator("h1")).to_have_text(f"Picked for {SAMPLE_USER}")
    body = page.locator("body")
    light = body.evaluate("body => getComputedStyle(body).backgroundColor")
    page.get_by_label("Switch between light and dark").click()
    page.reload()
    expect(page.locator("h1")).to_have_text(f"Picked for {SAMPLE_USER}")
    expect(body).not_to_have_css("background-color", light)


def test_the_docs_need_no_network(new_tab, demo):
    page = new_tab(demo[0])
    page.goto("/docs")
    expect(page.locator(".opblock", has_text="/v1/reviews")).to_have_count(2)

"""The routes, in process."""

import shutil
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

import whyrec
from whyrec.demo import SAMPLE_USER
from whyrec.server.schemas import MAX_BODY_BYTES, MAX_K, MAX_ROWS
from whyrec.text import tagger

HEAVY = "The weight is terrible and ruined my whole trip."


def listed(client, **query):
    answer = client.get("/v1/recommendations", params=query)
    return [found["item"] for found in answer.raise_for_status().json()["recommendations"]]


def test_answers_are_the_librarys_documents(client, folder):
    model = whyrec.load(folder)
    steered = {
        "liked": ["tent-1"],
        "disliked": ["pad-2"],
        "cares_about": ["weight"],
        "diversity": 0.5,
    }
    filtered = model.recommend(SAMPLE_USER, 3, where={"price": {"max": 90}}, **steered)
    whole = {"user": SAMPLE_USER, "k": 3, "where": ["price<=90"], **steered}
    for path, query, expected in [
        ("recommendations", {"user": SAMPLE_USER, "k": 4}, model.recommend(SAMPLE_USER, 4)),
        ("recommendations", {"user": SAMPLE_USER, "diversity": 0}, model.recommend(SAMPLE_USER)),
        ("recommendations", {}, model.recommend()),
        ("recommendations", whole, filtered),
        (
            "similar",
            {"item": "tent-1", "exclude": "pad-1"},
            model.similar("tent-1", exclude="pad-1"),
        ),
        (
            "explanation",
            {"user": SAMPLE_USER, "item": "tent-2"},
            model.explain(SAMPLE_USER, "tent-2"),
        ),
        ("item", {"item": "tent-1"}, model.item("tent-1")),
        ("catalogue", {}, model.overview()),
        (
            "recommendations",
            {"user": SAMPLE_USER, "repeats": "only", "offset": 1, "language": "de"},
            model.recommend(SAMPLE_USER, repeats="only", offset=1, language="de"),
        ),
        ("recommendations", {"user": "", "need": "light"}, model.recommend(need="light")),
        (
            "together",
            {"items": ["tent-1", "nothing"], "user": SAMPLE_USER, "k": 3, "offset": 2},
            model.together(["tent-1"], 3, user=SAMPLE_USER, offset=2),
        ),
        (
            "rerank",
            {"items": ["nothing", "pad-1", "tent-1"], "user": SAMPLE_USER},
            model.rerank(SAMPLE_USER, ["nothing", "pad-1", "tent-1"]),
        ),
        (
            "quotes",
            {"item": "tent-1", "sentiment": 1, "offset": 1, "since": "2020-01-01"},
            model.quotes("tent-1", sentiment=1, offset=1, since="2020-01-01"),
        ),
    ]:
        assert client.get(f"/v1/{path}", params=query).json() == expected.to_dict()
    for body in (whole, whole | {"where": {"price": {"max": 90}}}):
        assert client.post("/v1/recommendations", json=body).json() == filtered.to_dict()
    assert [found["item"] for found in client.get("/v1/items?q=WISP+tent").json()] == ["tent-1"]
    customers = [each.to_dict() for each in model.customers("", 3, 2)]
    assert client.get("/v1/customers?k=3&offset=2").json() == customers


def test_an_event_counts_once_and_only_a_purchase_hides_its_item(client):
    viewed, bought = listed(client, user=SAMPLE_USER, k=2)
    before = len(client.get("/v1/history", params={"user": SAMPLE_USER}).json())
    rows = [
        {"user": SAMPLE_USER, "item": viewed, "event": "view", "ip": "x"},
        {"user": SAMPLE_USER, "item": bought, "event": "purchase", "order": "1001"},
    ]
    for _retry in range(2):
        answer = client.post("/v1/events", json=rows)
        assert answer.json() == {"stored": 2, "new_items": [], "ignored_fields": ["ip"]}
    assert {viewed, bought} & {*listed(client, user=SAMPLE_USER, k=100)} == {viewed}
    assert bought in listed(client, user=SAMPLE_USER, repeats="only", k=100)
    assert len(client.get("/v1/history", params={"user": SAMPLE_USER}).json()) == before + 1


def test_a_quote_can_be_hidden_blocked_or_deleted(client):
    def complaints():
        return client.get("/v1/quotes?item=new&sentiment=-1").json()["quotes"]

    client.post("/v1/reviews", json=[{"user": "u", "item": "new", "text": HEAVY}])
    [quote] = complaints()
    for path, body, switch in [
        ("hidden-quotes", {"review_id": quote["review_id"], "text": HEAVY}, "hidden"),
        ("blocked-words", {"words": ["ruined"]}, "blocked"),
    ]:
        client.post(f"/v1/{path}", json=body).raise_for_status()
        assert complaints() == []
        assert client.get("/v1/blocked-words").json() == body.get("words", [])
        client.post(f"/v1/{path}", json=body | {switch: False}).raise_for_status()
        assert complaints() == [quote]
    assert "review_id" in client.delete("/v1/reviews?review=0").json()["detail"]
    for deleted in (1, 0):
        answer = client.delete("/v1/reviews", params={"review_id": quote["review_id"]})
        assert (answer.json(), complaints()) == ({"deleted": deleted}, [])


def test_the_next_request_reflects_each_change(client):
    first, second, third = listed(client, user=SAMPLE_USER, k=3)
    answer = client.post(
        "/v1/reviews", json=[{"user": SAMPLE_USER, "item": first, "rating": 4, "ip": "x"}]
    )
    assert answer.json() == {"stored": 1, "new_items": [], "ignored_fields": ["ip"]}
    assert first not in listed(client, user=SAMPLE_USER)
    client.post("/v1/items", json=[{"item": second, "available": False}]).raise_for_status()
    answer = client.delete("/v1/reviews", params={"user": SAMPLE_USER, "item": first})
    assert answer.json() == {"deleted": 1}
    assert listed(client, user=SAMPLE_USER, k=2) == [first, third]
    assert client.delete("/v1/users", params={"user": SAMPLE_USER}).json()["deleted"] > 1
    assert listed(client, user=SAMPLE_USER) == listed(client)


@pytest.mark.parametrize("name", ["a/b", "..", "é 漢+🙂&k=1", "%2F", "007", "nul\0"])
def test_any_id_works(client, name):
    rows = [{"user": name, "item": name, "text": HEAVY}, {"user": name, "item": "tent-1"}]
    client.post("/v1/reviews", json=rows).raise_for_status()
    answer = client.get("/v1/recommendations", params={"user": name}).json()
    assert (answer["user"], answer["personalised"]) == (name, True)
    assert client.get("/v1/item", params={"item": name}).json()["cons"][0]["text"] == HEAVY
    assert client.delete("/v1/users", params={"user": name}).json() == {"deleted": 2}


def test_bad_requests_get_one_line_that_names_the_cause(client):
    row, as_json = {"user": "u", "item": "i"}, {"Content-Type": "application/json"}
    huge = b" " * (MAX_BODY_BYTES + 1)
    for answer, status, words in [
        (client.get(f"/v1/recommendations?k={MAX_K + 1}"), 422, str(MAX_K)),
        (client.get("/v1/recommendations?k=0"), 422, "k:"),
        (client.get("/v1/recommendations?k=ten"), 422, "k:"),
        (client.get("/v1/recommendations?exlude=tent-1"), 422, "exlude: there is no such"),
        (client.get("/v1/recommendations?where=colour=red"), 422, "no attribute 'colour'"),
        (client.get("/v1/item?item=nothing"), 404, "'nothing'"),
        (client.delete("/v1/reviews?user=u"), 422, "user and item"),
        (client.post("/v1/reviews", json=[row, {"user": "u"}]), 422, "row 2, item"),
        (client.post("/v1/reviews", json=[row] * (MAX_ROWS + 1)), 422, str(MAX_ROWS)),
        (client.post("/v1/reviews", content="[{", headers=as_json), 422, "JSON"),
        (client.post("/v1/reviews", content="[" * 100_000, headers=as_json), 400, "body"),
        (client.post("/v1/reviews", content=huge, headers=as_json), 413, "4 MiB"),
        (client.post("/v1/reviews", content=iter([huge]), headers=as_json), 413, "4 MiB"),
    ]:
        assert answer.status_code == status, answer.text
        assert words in answer.json()["detail"]
    assert client.get("/v1/history?user=u").json() == []


def test_a_post_names_the_items_that_it_adds(client):
    for path, row in [("reviews", {"user": "u"}), ("items", {"available": False})]:
        rows = [row | {"item": item} for item in ("tent-1", f"typo in {path}")]
        assert client.post(f"/v1/{path}", json=rows).json()["new_items"] == [f"typo in {path}"]


def test_half_an_emoji_does_not_lose_the_review(client):
    body = f'[{{"user": "u", "item": "i", "text": "{HEAVY} \\ud83d"}}]'
    client.post("/v1/reviews", content=body, headers={"Content-Type": "application/json"})
    assert client.get("/v1/item?item=i").json()["cons"][0]["text"] == HEAVY


def test_ids_stay_out_of_metrics_and_other_peoples_results(client, shop):
    client.post("/v1/reviews", json=[{"user": "ann@example.com", "item": "tent-1", "text": HEAVY}])
    client.get("/v1/recommendations?user=ann@example.com")
    client.get("/v1/users/ann@example.com")
    paths = ["/metrics", "/v1/catalogue", "/v1/item?item=tent-1", "/v1/recommendations?k=100"]
    answers = "".join(client.get(path).text for path in paths)
    assert not any(user in answers for user in ["ann@", *shop[0]["user"].unique()])
    assert 'count{method="GET",route="/v1/recommendations",status="200"} 1.0' in answers
    assert 'whyrec_changes_total{kind="review"} 1.0' in answers


def test_a_list_follows_the_changes_of_another_process(client, folder):
    def answer():
        return client.get("/v1/recommendations", params={"user": SAMPLE_USER, "k": 2}).json()

    other = whyrec.load(folder)
    first = answer()["recommendations"][0]
    for change in [
        lambda: other.delete_review(review_id=first["quotes"][0]["review_id"]),
        lambda: other.add_reviews({"user": "new", "item": first["item"], "text": HEAVY}),
        lambda: other.delete_user("new"),
        lambda: other.update_items({"item": first["reasons"][0]["item"], "title": "Renamed"}),
        lambda: other.add_reviews({"user": SAMPLE_USER, "item": "tent-3", "rating": 5}),
        lambda: other.delete_review(SAMPLE_USER, "tent-3"),
    ]:
        before = answer()
        change()
        assert before != answer() == whyrec.load(folder).recommend(SAMPLE_USER, 2).to_dict()


def test_a_post_that_is_being_tagged_holds_up_no_reader(client, monkeypatch):
    tagging, may_finish, tag = threading.Event(), threading.Event(), tagger.tag

    def held_tag(reviews):
        tagging.set()
        assert may_finish.wait(60)
        return tag(reviews)

    monkeypatch.setattr(tagger, "tag", held_tag)
    with ThreadPoolExecutor() as pool:
        post = pool.submit(
            client.post, "/v1/reviews", json=[{"user": "u", "item": "i", "text": HEAVY}]
        )
        assert tagging.wait(60)
        assert listed(client, user=SAMPLE_USER)
        assert listed(client, cares_about="weight")
        may_finish.set()
        assert post.result().is_success


def test_a_damaged_new_version_leaves_the_old_one_serving(client, folder, until, caplog):
    before = listed(client, user=SAMPLE_USER)
    (folder / "whyrec.json").write_text("{")
    until(lambda: "Still serving version 1" in caplog.text)
    assert listed(client, user=SAMPLE_USER) == before


def test_a_rollback_is_followed_as_a_new_fit_is(client, folder, quick_fit, until):
    quick_fit(model="popular", settings={}, out=folder)
    until(lambda: client.get("/v1/catalogue").json()["model"] == "popular")
    whyrec.rollback(folder)
    until(lambda: client.get("/v1/catalogue").json()["model"] == "ease")


def test_a_folder_made_again_is_followed_and_written_to(client, folder, quick_fit, until):
    client.post("/v1/reviews", json=[{"user": "before", "item": "tent-1"}])
    shutil.rmtree(folder)
    quick_fit(model="popular", settings={"half_life_days": 0}, out=folder)
    until(lambda: client.get("/v1/catalogue").json()["model"] == "popular")
    client.post("/v1/reviews", json=[{"user": "after", "item": "tent-1"}])
    assert {"before", "after"} & set(whyrec.load(folder).users) == {"after"}

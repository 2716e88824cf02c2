"""Posted reviews, deletions and changes to items, before any refit."""

import threading

import pandas as pd
import polars as pl
import pytest

import whyrec
from whyrec.demo import SAMPLE_USER

HEAVY = "The weight is terrible and ruined my whole trip."


def items_of(result):
    return [found.item for found in result]


def quotes_of(model, item):
    profile = model.item(item)
    return [quote.text for quote in profile.pros + profile.cons] + profile.summary


def test_a_new_user_gets_the_list_of_a_visitor_with_those_likes(model):
    model.add_reviews([{"user": "new", "item": item, "rating": 5} for item in ("tent-1", "pad-1")])
    result = model.recommend("new")
    assert result.personalised
    assert items_of(result) == items_of(model.recommend(liked=["tent-1", "pad-1"]))


def test_a_reviewed_item_leaves_the_list_in_every_open_model(model, folder):
    other = whyrec.load(folder)
    first = other.recommend(SAMPLE_USER)[0].item
    model.add_reviews({"user": SAMPLE_USER, "item": first, "rating": 4})
    for each in (model, other, whyrec.load(folder)):
        assert first not in items_of(each.recommend(SAMPLE_USER, k=100))
        assert first not in each.recommend_all(k=100).filter(user=SAMPLE_USER)["item"]


def test_a_review_replaces_the_earlier_one_of_its_pair(model):
    item, before = model.history(SAMPLE_USER)[0].item, len(model.history(SAMPLE_USER))
    reviews = model.item(item).reviews
    for rating in (2, 1, 1):
        model.add_reviews([{"user": SAMPLE_USER, "item": item, "rating": rating}])
    assert len(model.history(SAMPLE_USER)) == before
    assert [r.rating for r in model.history(SAMPLE_USER) if r.item == item] == [1]
    assert model.item(item).reviews == reviews
    said = [
        r.text for found in model.recommend(SAMPLE_USER) for r in found.reasons if r.item == item
    ]
    assert said
    assert not any("you liked" in text for text in said)


def test_a_review_of_a_new_item_is_quoted_until_it_is_deleted(model):
    model.add_reviews([{"user": 7, "item": "a/b ü", "rating": 1, "text": f"<b>{HEAVY}</b>"}])
    [complaint] = model.item("a/b ü").cons
    assert (complaint.text, complaint.aspect, complaint.review) == (HEAVY, "weight", None)
    assert not model.recommend("7").personalised
    assert model.delete_review(7, "a/b ü") == 1
    assert model.delete_review(7, "a/b ü") == 0
    assert quotes_of(model, "a/b ü") == []


def test_posts_change_the_counts_and_the_users_interests(model):
    def complaints():
        [weight] = [a for a in model.overview().aspects if a.aspect == "weight"]
        [own] = [t for t in model.item("tent-1").aspects if t.aspect == "weight"]
        return weight.complaints, own.complaints

    everywhere, here = complaints()
    model.add_reviews([{"user": "new", "item": "tent-1", "text": HEAVY}])
    assert complaints() == (everywhere + 1, here + 1)
    assert model.opinions.interests("new") == ["weight"]
    model.delete_user("new")
    assert complaints() == (everywhere, here)


def test_a_deleted_user_has_no_history_and_is_not_quoted(model, shop):
    quote = model.item("tent-1").pros[0]
    author = shop[0]["user"][quote.review]
    written = shop[0].with_row_index().filter(user=author)["index"]
    assert model.delete_user(author) == len(written)
    assert not model.recommend(author).personalised
    assert author not in model.users
    assert author not in model.recommend_all()["user"]
    assert not {q.review for found in model.recommend(k=100) for q in found.quotes} & set(written)


def test_evidence_that_is_kept_up_to_date_equals_that_gathered_afresh(model, folder):
    for number in range(8):
        model.delete_review(review_id=model.item("tent-1").pros[0].review_id)
        model.item("tent-1")
        model.add_reviews({"user": number % 3, "item": "tent-1", "text": f"{HEAVY[:-1]} {number}."})
        assert model.item("tent-1") == whyrec.load(folder).item("tent-1")


def test_a_model_that_quotes_whole_reviews_follows_deletions(quick_fit, shop):
    model = quick_fit(shop[0].head(600), model="hrs", settings={})
    topics = model.model.topics(model.live.history(user := model.users[0]))
    lists = model.recommend(user, k=100)
    item, quote = next((f.item, q) for f in lists for q in f.quotes if q.aspect in topics)
    assert model.delete_review(review_id=quote.review_id) == 1
    assert quote.review not in {q.review for q in model.explain(user, item).quotes}


def test_the_catalogues_counts_are_the_sum_of_its_items(quick_fit, shop):
    elsewhere = pl.lit("The weight of my old tent was terrible. ") + pl.col("text")
    model = quick_fit(shop[0].head(300).with_columns(text=elsewhere))
    for user in ("nobody", model.users[0]):
        model.delete_user(user)
        tallies = [t for item in shop[1]["item"] for t in model.item(item, sentences=0).aspects]
        for total in model.overview().aspects:
            own = [tally for tally in tallies if tally.aspect == total.aspect]
            assert total.praise == sum(tally.praise for tally in own)
            assert total.complaints == sum(tally.complaints for tally in own)


def test_an_anonymous_review_is_deleted_by_its_id(quick_fit, shop, tmp_path):
    guest = pl.DataFrame({"user": [None] * 2, "item": "rare", "text": [HEAVY, "Fine."]})
    reviews = pl.concat([shop[0], guest], how="diagonal_relaxed")
    model = quick_fit(reviews, items=None, out=tmp_path / "shop")
    assert model.delete_review(review_id=model.item("rare").cons[0].review_id) == 1
    for each in (model, quick_fit(reviews, items=None, out=tmp_path / "shop")):
        assert each.item("rare").reviews == 1
        assert HEAVY not in quotes_of(each, "rare")


def test_orders_are_not_counted_as_reviews(quick_fit, model, shop):
    buyers = ["buyer", SAMPLE_USER]
    ordered = quick_fit(interactions=[{"user": user, "item": "tent-1"} for user in buyers])
    ordered.add_reviews([{"user": "another", "item": "tent-1"}])
    for each in (ordered, ordered.refit()):
        assert each.item("tent-1").reviews == model.item("tent-1").reviews
        assert each.overview().reviews == len(shop[0])


def test_a_post_to_a_folder_that_has_moved_is_refused(model, folder):
    folder.rename(folder.with_name("moved"))
    with pytest.raises(whyrec.StoreError, match="moved"):
        model.add_reviews([{"user": "new", "item": "tent-1"}])
    assert not folder.exists()


def test_ids_from_a_column_of_floats_are_the_same_ids(model):
    model.add_reviews([{"user": 7.0, "item": "tent-1"}])
    assert model.recommend(7.0) == model.recommend("7") != model.recommend("8")
    with pytest.raises(whyrec.InputError, match="one string or number"):
        model.recommend([7, 8])
    assert model.delete_user(7.0) == 1


def test_ratings_are_on_the_scale_of_the_fitted_reviews(quick_fit, shop):
    model = quick_fit(shop[0].with_columns(pl.col("rating") * 2))
    model.add_reviews([{"user": "new", "item": "tent-1", "rating": 8}])
    assert model.history("new")[0].rating == 4


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ({"user": "u"}, "Row 2, item"),
        ({"user": " ", "item": "i"}, "Row 2, user"),
        ({"user": "Anonymous", "item": "i"}, "Row 2, user"),
        ({"user": "u", "item": "i", "rating": 11}, "from 1 to 5"),
        ({"user": "u", "item": "i", "time": "soon"}, "Row 2, time"),
    ],
)
def test_one_bad_row_stores_nothing(model, row, message):
    with pytest.raises(whyrec.InputError, match=message):
        model.add_reviews([{"user": "good", "item": "tent-1"}, row])
    assert model.history("good") == []


def test_frames_can_be_posted_and_unused_fields_are_named(model):
    model.add_reviews(pd.DataFrame({"user_id": [7], "asin": ["tent-1"], "stars": [3]}))
    assert model.history("7")[0].rating == 3
    with pytest.warns(whyrec.WhyrecWarning, match="stars"):
        model.add_reviews([{"user": "u", "item": "tent-1", "stars": 3}])


def test_an_unavailable_item_is_in_no_list_until_it_is_back(model, folder):
    first = model.recommend(SAMPLE_USER)[0].item
    model.update_items([{"item": first, "available": False}])
    for each in (model, model.refit(), whyrec.load(folder)):
        assert first not in items_of(each.recommend(SAMPLE_USER, k=100))
        assert first not in each.recommend_all(k=100)["item"]
        assert not each.search(first)[0].available
        assert not each.item(first).available
    model.update_items([{"item": first, "available": True}])
    assert model.recommend(SAMPLE_USER)[0].item == first


def test_changed_items_are_filtered_and_found_as_they_now_are(model):
    model.update_items({"item": "tent-2", "title": "Renamed", "attributes": {"Price": "1.50"}})
    model.update_items({"item": "tent-2", "attributes": {"tags": "sale", "colour": "red"}})
    model.update_items({"item": "new", "title": "Renamed too"})
    for each in (model, model.refit()):
        for where in ({"price": {"max": 2}}, {"tags": "sale"}, {"colour": "Red"}):
            assert [found.title for found in each.recommend(where=where)] == ["Renamed"]
        assert each.item("tent-2").attributes["brand"] == "Rimehollow"
        assert [found.item for found in each.search("renamed")] == ["tent-2", "new"]


@pytest.mark.parametrize(
    "attributes",
    [
        {"price": "cheap"},
        {"price": 1e300},
        {"title": "x"},
        {f"a{n}": 1 for n in range(600)},
    ],
)
def test_an_attribute_that_does_not_fit_is_refused(model, attributes):
    with pytest.raises(whyrec.InputError):
        model.update_items([{"item": "tent-1", "attributes": attributes}])


def test_a_new_item_is_ranked_after_a_refit(fitted, shop, tmp_path):
    fitted.save(tmp_path / "shop")
    model = whyrec.load(tmp_path / "shop")
    model.update_items({"item": "new", "attributes": {"brand": "Featherstoat"}})
    model.add_reviews({"user": SAMPLE_USER, "item": "tent-1", "time": "2025-01-01T10:00:00+02:00"})
    assert model.recommend(SAMPLE_USER, liked=["new"]).personalised
    assert len(model.similar("new")) == 0
    with pytest.raises(whyrec.InputError, match="until a refit"):
        model.explain(SAMPLE_USER, "new")
    assert items_of(model.refit().recommend(SAMPLE_USER, only=["new"])) == ["new"]


def test_some_users_lists_are_rows_of_everyones(model):
    model.add_reviews([{"user": user, "item": "tent-1"} for user in ("a", SAMPLE_USER, "zz")])
    everyone = model.recommend_all(k=3)
    assert everyone["user"].unique(maintain_order=True).to_list() == model.users
    some = ["zz", model.users[5], SAMPLE_USER, "nobody"]
    assert model.recommend_all(k=3, users=some).equals(everyone.filter(pl.col("user").is_in(some)))
    assert model.recommend_all(users=[]).is_empty()


def test_everyones_lists_follow_each_change_as_a_fresh_model_does(model, folder):
    fitted, other = model.users[:2]
    steps = [
        lambda: model.add_events([{"user": u, "item": "tent-1"} for u in ("new", fitted, other)]),
        lambda: model.add_reviews({"user": "new", "item": "tent-2", "rating": 5}),
        lambda: model.delete_user(fitted),
        lambda: model.delete_review(user="new", item="tent-2"),
        lambda: model.delete_user("new"),
    ]
    for step in steps:
        before = model.recommend_all(k=3)
        step()
        assert not model.recommend_all(k=3).equals(before)
        assert model.recommend_all(k=3).equals(whyrec.load(folder).recommend_all(k=3))


def test_threads_may_read_and_write_at_once(model):
    failures = []

    def work(name):
        try:
            for number in range(1, 7):
                model.add_reviews([{"user": name, "item": f"tent-{number}", "text": HEAVY}])
                assert f"tent-{number}" not in items_of(model.recommend(name, cares_about="weight"))
        except Exception as error:
            failures.append(error)

    before = model.item("tent-1").reviews
    threads = [threading.Thread(target=work, args=[name]) for name in "abc"]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert failures == []
    assert model.item("tent-1").reviews == before + 3

"""Lists that make sense to people, on small synthetic shops."""

from datetime import datetime, timedelta

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import whyrec
from whyrec.ranking.topk import hide, top_k

START = datetime(2024, 1, 1)


def two_kinds(users=200, size=15):
    """Each customer chooses five mugs or five lamps, and is pleased."""
    rng = np.random.default_rng(0)
    return [
        (f"u{user}", f"{'lamp' if user % 2 else 'mug'}{n}", 5, START + timedelta(int(day)))
        for user in range(users)
        for n, day in zip(rng.permutation(size), rng.integers(300, size=5), strict=False)
    ]


def frame(rows):
    return pl.DataFrame(rows, ["user", "item", "rating", "time"], orient="row")


def kinds(result):
    return [found.item.rstrip("0123456789") for found in result]


def test_a_poor_review_is_no_reason_for_more_of_that_kind():
    late = START + timedelta(299)
    rows = [("once", "mug1", 1, late), ("mixed", "lamp1", 5, START), ("mixed", "mug1", 1, late)]
    rows += [("cross", f"mug{n}", 1, late) for n in range(4)]
    rows += [("fond", f"mug{n}", 1 if n == 5 else 5, late) for n in range(6)]
    model = whyrec.fit(frame(two_kinds() + rows))
    for user in ("once", "mixed", "cross"):
        assert kinds(model.recommend(user, k=5)) == ["lamp"] * 5
    fond = model.recommend("fond", k=5)
    assert kinds(fond) == ["mug"] * 5
    assert "mug5" not in {reason.item for found in fond for reason in found.reasons}
    assert "mug5" not in [found.item for found in model.recommend("fond", k=40, repeats="include")]


@pytest.mark.parametrize("one_in", [1, 2])
def test_what_everyone_buys_is_like_nothing(one_in):
    bags = [(f"u{user}", "bag", 5, START) for user in range(200) if user // 2 % one_in == 0]
    model = whyrec.fit(frame(two_kinds() + bags))
    assert kinds(model.similar("mug1", k=8)) == ["mug"] * 8


def test_a_weekly_purchase_leads_where_nobody_else_repeats():
    weekly = [("weekly", "mug3", None, START + timedelta(weeks=week)) for week in range(20, 42)]
    model = whyrec.fit(interactions=frame(two_kinds() + weekly).drop("rating"))
    [first] = model.recommend("weekly", k=1, repeats="include")
    assert (first.item, first.reasons[0].kind) == ("mug3", "repeat")


def test_a_view_steers_a_list_in_a_shop_that_had_no_views():
    model = whyrec.fit(frame(two_kinds()))
    model.add_events([{"user": "window", "item": "lamp2", "event": "view"}])
    assert kinds(model.recommend("window", k=5)) == ["lamp"] * 5


def test_a_cart_is_completed_from_orders_and_guests_count():
    """Each torch is ordered with its own battery, by guests alone."""
    rng, rows = np.random.default_rng(0), []
    for order, n in enumerate(rng.integers(12, size=400)):
        day = START + timedelta(order / 2)
        rows += [(None, item, f"g{order}", day) for item in (f"torch{n}", f"battery{n}")]
        rows += [(f"u{order % 50}", f"torch{m}", f"c{order}", day) for m in rng.permutation(12)[:2]]
    orders = pl.DataFrame(rows, ["user", "item", "order", "time"], orient="row")
    model = whyrec.fit(interactions=orders)
    assert [model.together([f"torch{n}"], k=1)[0].item for n in range(12)] == [
        f"battery{n}" for n in range(12)
    ]


def test_a_new_product_ranks_among_its_kind_and_claims_no_buyers():
    names = [f"{kind}{n}" for kind in ("mug", "lamp") for n in range(61)]
    items = pl.DataFrame({"item": names, "category": ["mugs"] * 61 + ["lamps"] * 61})
    model = whyrec.fit(frame(two_kinds(600, 60)), items=items)
    found = [model.explain(f"u{user}", "mug60") for user in range(0, 200, 2)]
    ranks = [each.rank for each in found]
    assert np.median(ranks) < 40
    assert min(ranks) <= 10
    said = {reason.kind for each in found for reason in each.reasons}
    assert not said & {"similar_item", "popular", "trending", "rating"}


def test_it_beats_the_baselines_on_the_synthetic_shop(shop):
    result = whyrec.evaluate(shop[0], ["blend", "ease", "popular"], items=shop[1], split="random")
    blend, *others = (result[name].metrics["ndcg@20"] for name in ("blend", "ease", "popular"))
    assert blend > max(others)


def test_a_badly_reviewed_item_does_not_lead_on_popularity(shop):
    junk = (
        shop[0]
        .unique("user", keep="last", maintain_order=True)
        .slice(20)
        .with_columns(item=pl.lit("junk"), rating=1, text=None)
    )
    model = whyrec.fit(pl.concat([shop[0], junk], how="vertical_relaxed"))
    spared = sorted(set(model.users) - set(junk["user"]))
    assert all(model.recommend(user, k=1)[0].item != "junk" for user in [*spared, "nobody"])


def test_an_item_with_attributes_and_no_reviews_reaches_those_who_like_its_kind():
    rng = np.random.default_rng(0)
    rows = [
        (f"u{user}", f"i{user % 5 + 5 * n}") for user in range(200) for n in rng.permutation(10)[:4]
    ]
    items = pl.DataFrame({"item": [f"i{n}" for n in range(55)], "genre": list("abcde") * 11})
    model = whyrec.fit(pl.DataFrame(rows, ["user", "item"], orient="row"), items=items)
    unreviewed = items["item"][50:].to_list()
    assert [model.recommend(f"u{user}", only=unreviewed)[0].item for user in range(5)] == unreviewed


def test_next_share_favours_what_is_rising():
    rng, rows = np.random.default_rng(0), []
    for user in range(600):
        first = rng.integers(0, 300)
        for day in first + np.sort(rng.integers(0, 200, 6)):
            rows.append(
                (
                    f"u{user}",
                    f"i{day // 10 + rng.integers(0, 4):02}",
                    datetime(2020, 1, 1) + timedelta(int(day)),
                )
            )
    reviews = pl.DataFrame(rows, ["user", "item", "time"], orient="row").filter(
        pl.col("time") < datetime(2020, 11, 1)
    )
    then, now = (
        whyrec.fit(reviews, settings={"next_share": share})
        .recommend_all(k=3)["item"]
        .str.slice(1)
        .cast(int)
        .mean()
        for share in (0, 1)
    )
    assert now > then + 4


ROWS = st.tuples(
    st.sampled_from(["a", "b", "c", "d", None]),
    st.sampled_from("uvwxyz"),
    st.sampled_from([None, 1, 5]),
    st.sampled_from([None, *(datetime(2020, month, 1) for month in (1, 2, 9))]),
    st.sampled_from([None, "The sound is great.", "Awful price", "好", "?"]),
)


@pytest.mark.filterwarnings("error::RuntimeWarning")
@given(st.lists(ROWS, min_size=1, max_size=20).filter(lambda rows: any(row[0] for row in rows)))
def test_any_small_corpus_gives_finite_scores_that_add_up(rows):
    schema = {"user": str, "item": str, "rating": int, "time": datetime, "text": str}
    model = whyrec.fit(pl.DataFrame(rows, schema, orient="row"), rating_scale=(1, 5))
    for user in [*model.users, "nobody"]:
        for found in model.recommend(user):
            assert sum(r.contribution for r in found.reasons) == pytest.approx(
                found.score, abs=1e-3
            )
            assert np.isfinite(found.score)


@pytest.mark.parametrize("where", [None, {"price": {"max": 60}}])
def test_bulk_lists_from_shortlists_equal_those_from_all_scores(shop, where):
    model = whyrec.fit(shop[0], items=shop[1], settings={"shortlist": 15})
    histories, allowed = model.data.histories, model.allowed(where)
    plain = top_k(hide(model.model.score(histories), histories, allowed), 6)
    quick = model.lists(histories, 6, allowed)
    np.testing.assert_array_equal(quick.items, plain.items)
    np.testing.assert_allclose(quick.scores, plain.scores, atol=1e-4)

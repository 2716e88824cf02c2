import json
from datetime import datetime, timedelta

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.sparse import csr_array, random_array

import whyrec
from whyrec.errors import InputError
from whyrec.models.blend import content, fitting, folds, kernels, learning, matrices
from whyrec.models.blend.build import build_signals
from whyrec.models.blend.settings import BlendSettings
from whyrec.models.ease_solver import ease_by_groups, ease_weights
from whyrec.models.neighbours import exact_product, product
from whyrec.models.selection import strongest_places
from whyrec.ranking.topk import hide, top_k
from whyrec.recommender.fitting import prepare


@pytest.mark.parametrize("density", [0.05, 0.3])
def test_a_cut_product_keeps_each_rows_strongest_entries(density):
    left, right = (
        csr_array(random_array((40, 40), density=density, rng=seed, dtype=np.float32))
        for seed in (0, 1)
    )
    left.data -= 0.5
    plain = left.toarray() @ right.toarray()
    np.fill_diagonal(plain, 0)
    plain[np.abs(plain) < np.sort(np.abs(plain))[:, [-5]]] = 0
    np.testing.assert_allclose(product(left, right, 5).toarray(), plain, atol=1e-6)

    plain, worth = left.toarray() @ right.toarray(), np.linspace(1, 9, 40, dtype=np.float32)
    plain[(plain < 0) | (plain * worth < np.sort(plain * worth)[:, [-2]])] = 0
    np.testing.assert_allclose(
        exact_product(left, right, 2, worth=worth).toarray(), plain, atol=1e-6
    )


@given(
    st.lists(st.sampled_from([0, 1e-30, 0.5, 1, 1.0000001, 7e20]) | st.floats(0, 9), max_size=30),
    st.integers(1, 12),
)
def test_selection_equals_a_stable_sort(sizes, count):
    sizes, places = np.array(sizes, np.float32), np.empty(len(sizes) + 1, np.uint32)
    plain = sorted(place for place in np.argsort(-sizes, kind="stable")[:count] if sizes[place] > 0)
    assert places[: strongest_places(sizes, count, places)].tolist() == plain


def test_ease_weights_solve_each_items_ridge_regression():
    chosen = (np.random.default_rng(0).random((50, 9)) < 0.3).astype(np.float32)
    weights = ease_weights(csr_array(chosen), 3.0, np.arange(1, 9), 9).toarray()
    for item in range(1, 9):
        others = [i for i in range(1, 9) if i != item]
        inputs = chosen[:, others]
        plain = np.linalg.solve(inputs.T @ inputs + 3 * np.eye(7), inputs.T @ chosen[:, item])
        np.testing.assert_allclose(weights[others, item], plain, atol=1e-5)
    assert not weights[0].any()
    assert not weights.diagonal().any()


def test_ease_by_groups_is_exact_where_the_groups_share_no_user():
    rng = np.random.default_rng(0)
    kinds = rng.permutation(24) % 4
    chosen = (rng.random((200, 24)) < 0.6) & (np.arange(200)[:, None] % 4 == kinds)
    tastes = np.array([[-3.0, 0], [-3, 2], [3, 0], [3, 2]])[kinds] + 0.1 * rng.random((24, 2))
    groups, chosen = matrices.similar_groups(tastes, 6), csr_array(chosen.astype(np.float32))
    assert sorted(kinds[group].tolist() for group in groups) == [[kind] * 6 for kind in range(4)]
    whole = ease_weights(chosen, 3.0, np.arange(24), 24).toarray()
    np.testing.assert_allclose(ease_by_groups(chosen, 3.0, groups, 24).toarray(), whole, atol=1e-6)


def test_items_beyond_the_dense_ones_still_get_ease_weights(shop):
    data = prepare(shop[0])
    signals = build_signals(data, None, BlendSettings(dense_items=20), 0)
    (starts, *_), numbers = signals.lookups[:2]
    of_ease = np.r_[0, np.cumsum(numbers == signals.notes["tables"].index("ease"))]
    assert np.diff(of_ease[starts])[: data.item_count].all()


def test_a_penalty_too_small_to_solve_with_is_refused():
    with pytest.raises(InputError, match="penalty"):
        ease_weights(csr_array(np.ones((4, 3), np.float32)), 1e-12, np.arange(3), 3)


def test_the_shortlist_is_the_top_of_a_plain_product(fitted):
    signals, histories, count = fitted.model.signals, fitted.data.histories, fitted.data.item_count
    arrays = signals.arrays
    table = csr_array(
        (arrays["first_values"], arrays["first_items"], arrays["first_starts"][: count + 1]),
        (count, count),
    )
    plain = (
        histories.matrix(count, histories.lengths[histories.owners] ** -0.5) @ table
    ).toarray() + arrays["prior"]
    plain[histories.owners, histories.items] = -np.inf
    chosen, _ = signals.shortlists(signals.users(histories), histories, 12)
    np.testing.assert_allclose(
        np.sort(np.take_along_axis(plain, chosen, 1)), np.sort(plain)[:, -12:], rtol=1e-5
    )


def test_personal_signals_equal_plain_products(fitted):
    signals, histories, count = fitted.model.signals, fitted.data.histories, fitted.data.item_count
    (starts, items, entries), numbers = signals.lookups[:2]
    values = np.empty((len(histories), len(signals.names), count), np.float32)
    everything = np.tile(np.arange(count, dtype=np.int32), (len(histories), 1))
    signals.fill(signals.users(histories), everything, values)

    def table(name):
        own = entries * (numbers == signals.notes["tables"].index(name))
        return csr_array((own, items, starts))[:count].toarray()

    weights = histories.lengths[histories.owners] ** -0.5
    plain = {name: histories.matrix(count, weights) @ table(name) for name in ("ease", "text")}
    disliked = histories.matrix(count, weights * (histories.ratings < 3.5))
    plain["low-rated together"] = disliked @ table("together")
    broad = signals.arrays["item_vectors"][:, : signals.notes["vectors"]["broad_taste"]]
    tastes = histories.matrix(count) @ broad
    plain["broad_taste"] = tastes / np.linalg.norm(tastes, axis=1, keepdims=True) @ broad.T
    for name, sums in plain.items():
        squashed = sums / (1 + np.abs(sums) / 2) ** 0.75
        np.testing.assert_allclose(values[:, signals.names.index(name)], squashed, atol=1e-4)


def test_factors_span_what_an_exact_svd_does():
    rng = np.random.default_rng(0)
    matrix = (rng.random((200, 6)) @ rng.random((6, 40))).astype(np.float32)
    matrix[:, 7] = 0
    vectors, strengths = matrices.column_factors(csr_array(matrix), 9, seed=0)
    _, exact, rows = np.linalg.svd(matrix)
    np.testing.assert_allclose(strengths[:6], exact[:6], rtol=1e-2)
    np.testing.assert_allclose(np.abs(rows[:6] @ vectors[:, :6]), np.eye(6), atol=0.05)
    assert not vectors[7].any()
    assert not vectors[:, 6:].any()


def test_the_networks_gradient_equals_autograds():
    torch, rng = pytest.importorskip("torch"), np.random.default_rng(0)
    weights, outputs, values = (rng.normal(size=s).astype("f") for s in ((4, 5), 4, (3, 5, 7)))
    targets, padding = rng.random((3, 7), np.float32), np.zeros((3, 7), np.float32)
    by_unit = np.zeros_like(weights)
    learning._add_gradient(weights, outputs, values, targets, padding, np.arange(3), by_unit)
    plain = torch.tensor(weights, requires_grad=True)
    units = plain @ torch.tensor(values)
    logits = torch.tensor(outputs) @ torch.cat([units[:, :1], units[:, 1:].relu()], dim=1)
    (-logits.log_softmax(dim=1) * torch.tensor(targets)).sum().backward()
    np.testing.assert_allclose(outputs[:, None] * by_unit, plain.grad, atol=1e-4)


def test_the_number_of_cores_does_not_change_the_model(shop, fitted, monkeypatch):
    monkeypatch.setattr(fitting, "core_count", lambda: 1)
    alone = whyrec.fit(shop[0], items=shop[1])
    np.testing.assert_equal(alone.model.arrays, fitted.model.arrays)


def test_one_request_gives_the_same_numbers_interpreted_as_compiled(fitted, run, tmp_path):
    fitted.save(tmp_path)
    for user in fitted.users[:2]:
        printed = run("recommend", tmp_path, "--user", user, "--json").stdout
        assert json.loads(printed) == whyrec.load(tmp_path).recommend(user).to_dict()


@pytest.mark.parametrize("settings", [{}, {"shortlist": 10, "aspect_signals": True}])
def test_parts_sum_to_the_score_in_and_beyond_the_shortlist(shop, settings):
    model = whyrec.fit(shop[0], items=shop[1], settings=settings)
    items = np.arange(model.data.item_count, dtype=np.int32)
    for user in range(20):
        history = model.data.histories.between(user, user + 1)
        [scores] = model.model.score(history)
        np.testing.assert_allclose(
            model.model.contributions(history, items).values.sum(axis=1), scores, atol=1e-4
        )
        assert np.count_nonzero(scores >= kernels.LOWEST) == min(
            model.model.settings.shortlist, len(items) - len(history.items)
        )


def test_held_out_rows_do_not_reach_the_signals_that_weights_are_fitted_on(shop):
    def signals_of(reviews, known):
        data = prepare(reviews, items=shop[1])
        words = content.review_words(data)[np.flatnonzero(known)]
        return build_signals(
            data.subset(known), words, BlendSettings(aspect_signals=True), 0
        ).arrays

    known = next(folds.random_folds(prepare(shop[0]), np.random.default_rng(0))).known_rows
    rubbish = {"text": "The zither is vile.", "rating": 1, "time": datetime(2031, 1, 1)}
    spoilt = shop[0].with_columns(
        pl.when(pl.Series(known)).then(name).otherwise(pl.lit(value)).alias(name)
        for name, value in rubbish.items()
    )
    np.testing.assert_equal(signals_of(spoilt, known), signals_of(shop[0], known))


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


def test_tables_that_point_outside_the_catalogue_are_refused(fitted):
    model = fitted.model
    with pytest.raises(ValueError, match="outside"):
        type(model)(
            model.settings,
            model.arrays | {"table_items": model.arrays["table_items"] - 1},
            model.notes,
        )


@pytest.mark.parametrize("where", [None, {"price": {"max": 60}}])
def test_bulk_lists_from_shortlists_equal_those_from_all_scores(shop, where):
    model = whyrec.fit(shop[0], items=shop[1], settings={"shortlist": 15})
    histories, allowed = model.data.histories, model.allowed(where)
    plain = top_k(hide(model.model.score(histories), histories, allowed), 6)
    quick = model.lists(histories, 6, allowed)
    np.testing.assert_array_equal(quick.items, plain.items)
    np.testing.assert_allclose(quick.scores, plain.scores, atol=1e-4)

"""What every model promises, checked through the public interface."""

import math
import subprocess
import sys

import numpy as np
import polars as pl
import pytest

import whyrec
from whyrec.demo import SAMPLE_USER
from whyrec.models import MODELS, model_class


def quick(name):
    fields = model_class(name).settings_class.model_fields
    return {key: value for key, value in {"epochs": 8, "patience": 0}.items() if key in fields}


@pytest.fixture(scope="module", params=MODELS)
def name(request):
    return request.param


@pytest.fixture(scope="module")
def model(name, shop):
    return whyrec.fit(shop[0], items=shop[1], model=name, settings=quick(name))


def items_of(result):
    return [found.item for found in result]


def seen_by(shop, user):
    return shop[0].filter(user=user)["item"].to_list()


def test_lists_are_ranked_and_hold_nothing_seen(model, shop):
    result = model.recommend(SAMPLE_USER, k=1000)
    assert result.personalised
    assert set(items_of(result)) == set(shop[0]["item"]) - set(seen_by(shop, SAMPLE_USER))
    assert [found.rank for found in result] == list(range(1, len(result) + 1))
    scores = [found.score for found in result]
    assert scores == sorted(scores, reverse=True)


def test_contributions_sum_to_the_score(model, shop):
    first, second, third = seen_by(shop, SAMPLE_USER)[:3]
    for result in (
        model.recommend(SAMPLE_USER, k=1000),
        model.recommend("nobody"),
        model.recommend(
            liked=[first, second], disliked=[third], cares_about=model.aspects[:1], diversity=0.5
        ),
        model.similar(first),
        [model.explain(SAMPLE_USER, first)],
    ):
        for found in result:
            total = sum(reason.contribution for reason in found.reasons)
            assert total == pytest.approx(found.score, rel=1e-3, abs=1e-3)


def test_an_unknown_user_gets_a_list_that_is_not_personalised(model):
    result = model.recommend("nobody", k=5)
    assert (result.personalised, len(result)) == (False, 5)


def test_a_visitor_needs_no_retraining(model, name, shop):
    kinds = shop[1].group_by("category").agg("item").sort("category")["item"].to_list()
    one, other = (model.recommend(liked=items[:2], k=10) for items in (kinds[0], kinds[-1]))
    assert not set(items_of(one)) & set(kinds[0][:2])
    assert name == "popular" or items_of(one) != items_of(other)


def test_a_dislike_pushes_its_neighbour_down(model, name, shop):
    if name in ("popular", "trending"):
        pytest.skip("It has no neighbours.")
    neighbour = model.recommend(SAMPLE_USER, k=1)[0].item
    disliked = model.similar(neighbour, k=1, exclude=seen_by(shop, SAMPLE_USER))[0].item
    after = model.explain(SAMPLE_USER, neighbour, disliked=[disliked])
    assert after.score < model.explain(SAMPLE_USER, neighbour).score
    assert disliked not in items_of(model.recommend(SAMPLE_USER, k=1000, disliked=[disliked]))


def test_filters_apply_before_the_list_is_cut(model, shop):
    whole = items_of(model.recommend(SAMPLE_USER, k=1000))
    cheap = set(shop[1].filter(pl.col("price") <= 60)["item"])
    filtered = model.recommend(SAMPLE_USER, k=4, where={"price": {"max": 60}}, exclude=whole[:2])
    assert items_of(filtered) == [item for item in whole[2:] if item in cheap][:4]
    assert items_of(model.recommend(SAMPLE_USER, only=whole[-2:])) == whole[-2:]


def test_everyones_lists_equal_each_users_own(model):
    lists = model.recommend_all(k=5)
    for user in model.users[:10]:
        own = [found.score for found in model.recommend(user, k=5)]
        np.testing.assert_allclose(lists.filter(user=user)["score"], own, rtol=1e-4, atol=1e-4)


def test_an_unknown_item_is_refused_by_name(model):
    with pytest.raises(whyrec.UnknownItemError, match="no-such"):
        model.explain(SAMPLE_USER, "no-such")


def test_a_saved_model_gives_the_same_answers_without_torch(model, tmp_path):
    model.save(tmp_path / "shop")
    script = (
        "import sys, whyrec; sys.modules['torch'] = None;"
        "print(ascii(whyrec.load(sys.argv[1]).recommend(sys.argv[2]).to_dict()))"
    )
    printed = subprocess.check_output(
        [sys.executable, "-c", script, tmp_path / "shop", SAMPLE_USER], text=True
    )
    assert printed.strip() == ascii(model.recommend(SAMPLE_USER).to_dict())


def test_the_same_seed_gives_the_same_lists(model, name, shop):
    again = whyrec.fit(shop[0], items=shop[1], model=name, settings=quick(name))
    assert again.recommend_all(k=5).equals(model.recommend_all(k=5))


def test_a_tiny_catalogue_gives_a_short_finite_list(name):
    reviews = pl.DataFrame(
        {"user": list("aabbbc"), "item": list("xyxyzx"), "text": "The sound is great."}
    )
    tiny = whyrec.fit(reviews, model=name, settings=quick(name))
    assert items_of(tiny.recommend("a")) == ["z"]
    assert items_of(tiny.recommend("b")) == []
    assert all(math.isfinite(found.score) for found in tiny.recommend("c"))


def test_an_unknown_setting_is_refused(name, shop):
    with pytest.raises(whyrec.InputError, match="no setting 'colour'"):
        whyrec.fit(shop[0], model=name, settings={"colour": "red"})

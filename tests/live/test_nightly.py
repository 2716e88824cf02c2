"""Fitting export after export into one folder."""

import polars as pl
import pytest

import whyrec
from tests.live.test_versions import everything_in
from tests.recommender.small_shop import REVIEWS, fit, ratings
from whyrec.demo import SAMPLE_USER

# The items files here list only some of the reviewed items.
pytestmark = pytest.mark.filterwarnings("ignore::whyrec.WhyrecWarning")

ITEMS = pl.DataFrame({"item": ["mug", "cap", "pin"], "title": ["Mug", "Cap", "Pin"], "price": 5.0})


def listed(model):
    return sorted(card.item for card in model.recommend())


@pytest.mark.parametrize("cut", ["reviews", "items"])
def test_a_truncated_export_is_refused_unless_forced(quick_fit, shop, folder, cut):
    export = {"reviews": shop[0], "items": shop[1]}
    export[cut] = export[cut].head(len(export[cut]) // 2)
    small = quick_fit(**export)
    for replace in (lambda: quick_fit(**export, out=folder), lambda: small.save(folder)):
        with pytest.raises(whyrec.InputError, match="--force"):
            replace()
    assert whyrec.load(folder).version == 1
    assert quick_fit(**export, out=folder, force=True).version == 2


def test_taking_much_down_on_purpose_is_no_truncation(quick_fit, shop, folder):
    is_kept = pl.int_range(pl.len()) % 2 == 0
    reviews, items = (table.with_columns(published=is_kept) for table in shop)
    assert len(quick_fit(reviews, items=items, out=folder).recommend(k=100)) == len(items) // 2


def test_a_rollback_returns_to_the_last_model_with_every_post(quick_fit, shop, model, folder):
    before = model.recommend_all()
    with pytest.raises(whyrec.StoreError, match="no earlier version"):
        whyrec.rollback(folder)
    quick_fit(shop[0].head(100), out=folder, force=True).add_events({"user": "z", "item": "pad-1"})
    back = whyrec.rollback(folder)
    assert back.version == 1
    assert back.recommend_all().filter(pl.col("user") != "z").equals(before)
    assert back.history("z")[0].item == "pad-1"
    with pytest.raises(whyrec.StoreError, match="no earlier version"):
        whyrec.rollback(folder)
    assert whyrec.refit(folder).version == 3


def test_erasure_holds_across_a_rollback(model, folder):
    model.refit().delete_user(SAMPLE_USER)
    assert SAMPLE_USER not in whyrec.rollback(folder).users
    whyrec.refit(folder)
    assert len(list((folder / "versions").iterdir())) == 2
    assert SAMPLE_USER.encode() not in everything_in(folder)
    assert SAMPLE_USER not in whyrec.rollback(folder).users


def test_a_failed_fit_changes_nothing(tmp_path):
    fit(items=ITEMS, out=tmp_path).update_items({"item": "mug", "attributes": {"price": 7}})
    with pytest.raises(whyrec.InputError):
        fit(items=ITEMS.with_columns(price=9.0), out=tmp_path, seed=-1)
    assert whyrec.load(tmp_path).item("mug").price == 7
    assert fit(items=ITEMS, out=tmp_path).item("mug").price == 7


def test_saving_is_a_new_export_too(tmp_path):
    model = fit(items=ITEMS, out=tmp_path)
    model.update_items({"item": "mug", "attributes": {"price": 7}})
    model.add_reviews({"user": "ann", "item": "mug", "rating": 1})
    for price, stars, expected in ((5.0, 5, (7, 1)), (9.0, 3, (9, 3))):
        export = [REVIEWS[0] | {"rating": stars}, *REVIEWS[1:]]
        fit(export, items=ITEMS.with_columns(price=price)).save(tmp_path)
        saved = whyrec.load(tmp_path)
        assert (saved.item("mug").price, ratings(saved)["ann", "mug"]) == expected
    assert fit(items=ITEMS, out=tmp_path).item("mug").price == 5


@pytest.mark.parametrize("how", ["fit", "save"])
def test_a_product_that_leaves_the_items_file_is_not_listed(tmp_path, how):
    def listed_after(items):
        fit(items=items, out=tmp_path) if how == "fit" else fit(items=items).save(tmp_path)
        return listed(whyrec.load(tmp_path))

    assert listed_after(ITEMS) == ["cap", "mug", "tee"]
    for _ in range(2):
        assert listed_after(ITEMS.filter(pl.col("item") != "cap")) == ["mug", "tee"]
    assert listed_after(ITEMS) == ["cap", "mug", "tee"]


def test_posted_stock_holds_until_the_items_file_changes(tmp_path):
    def mug_after(stock):
        return fit(items=ITEMS.with_columns(stock=stock), out=tmp_path).item("mug").available

    assert mug_after(5)
    whyrec.load(tmp_path).update_items({"item": "mug", "available": False})
    assert [mug_after(stock) for stock in (5, 0, 5)] == [False, False, True]

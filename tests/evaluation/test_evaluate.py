import json
import math

import numpy as np
import polars as pl
import pytest
from scipy import stats

import whyrec
from whyrec.evaluation import Entrant, OutsideLists, Scorer, evaluate, measuring, statistics
from whyrec.models import DEFAULT_MODEL

MF = Entrant("mf", {"penalty": 4, "confidence": 16, "dimensions": 16})


def rows(**parts):
    """`train="ax by"` is user a with item x, and user b with item y."""
    table = [(*pair, part) for part, pairs in parts.items() for pair in pairs.split()]
    return pl.DataFrame(table, ["user", "item", "part"], orient="row")


# Popularity falls from w to z.
TRAIN = "aw bw cw dw bx cx dx cy dy dz"


@pytest.fixture(scope="module")
def compared(marked):
    return evaluate(marked, [MF, "popular", "ease"], split="column:part")


def test_a_case_worked_by_hand():
    reviews = rows(train=TRAIN, test="ay an by ex").with_columns(
        rating=pl.Series([5] * 10 + [2, 5, 4, 5])
    )
    result = evaluate(reviews, "popular", split="column:part", k=[1, 2])
    found, second = result["popular"].metrics, 1 / math.log2(3)
    # a is shown x, y and b is shown y, z. The new item n is a miss, and the new user e is left out.
    assert result.users.to_list() == ["a", "b"]
    assert found["ndcg@2"] == pytest.approx((second / (1 + second) + 1) / 2)
    assert found["graded_ndcg@2"] == pytest.approx((2 * second / (5 + 2 * second) + 1) / 2)
    assert found["liked_ndcg@2"] == 0.5
    assert (found["recall@2"], found["mrr@2"], found["hit_rate@1"]) == (0.75, 0.75, 0.5)
    assert found["auc"] == (0.25 + 1) / 2
    assert (found["coverage@2"], found["popularity@1"]) == (0.75, 2.5)
    assert (result.counts["new_users"], result.counts["new_items"]) == (1, 1)


def test_a_test_file_says_how_new_users_and_items_were_treated():
    train, test = rows(train=TRAIN), rows(test="ax an ex aw")
    result = evaluate(train, "popular", test=test)
    assert result["popular"].metrics["recall@20"] == 0.5
    assert result.notes == [
        "Left out: 1 new user (1 test row), with no training row.",
        "Counted as misses: 1 new item (1 test row), with no training row.",
        "Left out: 1 test row whose user and item also have a training row.",
    ]


def test_a_repeated_review_counts_once_and_the_later_rating_wins():
    reviews = rows(train=TRAIN, test="ax ax an").with_columns(rating=pl.Series([5] * 11 + [1, 5]))
    result = evaluate(reviews, "popular", split="column:part")
    assert result.counts["test_rows"] == 2
    assert result["popular"].metrics["recall@20"] == 0.5
    assert result["popular"].metrics["liked_recall@20"] == 0


def test_validation_items_are_neither_learnt_from_nor_ranked():
    reviews = rows(train=TRAIN, validation="ax az bz cz", test="ay")
    result = evaluate(reviews, "popular", split="column:part", k=3)
    assert result["popular"].metrics["mrr@3"] == 1
    assert result["popular"].lists.tolist() == [[2, -1, -1]]
    assert result.counts["train_rows"] == 10


def test_the_lists_measured_are_those_that_a_user_would_get(marked, compared):
    fitted = whyrec.fit(marked.filter(part="train"), model="mf", settings=MF.settings)
    theirs = OutsideLists(fitted.recommend_all(k=20).sample(fraction=1, shuffle=True, seed=0))
    result = evaluate(marked, theirs, split="column:part")
    np.testing.assert_array_equal(result["lists"].lists, compared["mf"].lists)
    assert result["lists"].metrics["ndcg@20"] == compared["mf"].metrics["ndcg@20"]


def test_blocks_of_users_change_nothing(marked, compared, monkeypatch):
    monkeypatch.setattr(measuring, "USERS_AT_ONCE", 37)
    monkeypatch.setattr(measuring, "BLOCK_SCORES", 1)
    again = evaluate(marked, MF, split="column:part")
    assert again["mf"].metrics == pytest.approx(compared["mf"].metrics, abs=1e-4)


def test_outside_lists_gain_nothing_from_repeats_and_lose_nothing_to_seen_items():
    lists = pl.DataFrame({"user": "a", "item": list("wqyyx"), "score": [9, 8, 7, 7, 1]}).reverse()
    result = evaluate(rows(train=TRAIN, test="ay bz"), OutsideLists(lists), split="column:part")
    assert result["lists"].per_user["mrr@5"].tolist() == [0.5, 0]
    assert result["lists"].per_user["recall@5"].tolist() == [1, 0]
    assert [note.split(",")[0] for note in result.notes] == [
        "lists: 1 test user with no list",
        "lists: 1 row naming the user's own training items",
        "lists: 1 row naming unknown items",
    ]
    assert "another split" in result.notes[1]


def test_lists_too_short_for_k_are_pointed_out():
    reviews, lists = (
        rows(train=TRAIN, test="ay bz"),
        pl.DataFrame({"user": [*"abb"], "item": [*"yyz"]}),
    )
    # b has only two items left to be shown.
    [note] = evaluate(reviews, OutsideLists(lists), split="column:part", k=3).notes
    assert note.startswith("lists: 1 list with fewer than 3 items")
    assert not evaluate(reviews, OutsideLists(lists), split="column:part", k=1).notes


def test_a_split_made_in_python_serves_both_your_model_and_ours(marked, compared):
    parts = whyrec.split(marked, "column:part")
    own = whyrec.fit(parts.train, model="ease", settings=compared["ease"].chosen)
    theirs = OutsideLists(own.recommend_all(k=20))
    result = evaluate(parts, [theirs, "ease:penalty=7"])
    assert result["lists"].metrics["ndcg@20"] == compared["ease"].metrics["ndcg@20"]
    assert result["ease:penalty=7"].settings["penalty"] == 7
    with pytest.raises(whyrec.InputError, match="already split"):
        evaluate(parts, "ease", split="time")


@pytest.mark.parametrize(
    ("lists", "message"),
    [
        ({"user": ["zed"], "item": ["y"]}, "No user in lists is a test user"),
        ({"user": ["a"], "item": ["7"]}, "No item in lists, such as '7'"),
        ({"user": ["a"], "item": ["y"], "rank": ["top"]}, "rank must be a number"),
        ({"user": ["a"], "item": ["y"], "prediction": [0.3]}, "If 'prediction' gives the order"),
    ],
)
def test_unusable_lists_are_refused(lists, message):
    with pytest.raises(whyrec.InputError, match=message):
        evaluate(
            rows(train=TRAIN, test="ay"), OutsideLists(pl.DataFrame(lists)), split="column:part"
        )


def test_intervals_and_the_paired_test_match_scipy(compared):
    ours, theirs = (compared[name].per_user["ndcg@20"] for name in ("ease", "mf"))
    low, high = stats.ttest_1samp(ours, 0).confidence_interval()
    assert compared["ease"].margin("ndcg@20") == pytest.approx((high - low) / 2)
    assert compared.compare("ease", "mf").p_value == pytest.approx(stats.ttest_rel(ours, theirs)[1])
    assert compared.compare("mf", "mf").p_value == 1
    assert statistics.holm([0.04, 0.01, 0.03]) == pytest.approx([0.06, 0.03, 0.06])


def test_the_document_is_strict_json_and_its_groups_add_up(compared):
    document = json.loads(json.dumps(compared.to_dict(), allow_nan=False))
    model = document["models"][1]
    assert (model["label"], model["comparison"]["against"]) == ("popular", "mf")
    total = sum(group["users"] * group["ndcg@20"] for group in model["by_history"])
    assert total / document["counts"]["test_users"] == pytest.approx(model["metrics"]["ndcg@20"])


def test_the_table_has_each_entrants_figures(compared):
    first, _, ease = compared.table().to_dicts()
    assert (first["label"], first["p_value"]) == ("mf", None)
    assert ease["recall@10"] == compared["ease"].metrics["recall@10"]
    assert ease["recall@10_margin"] == compared["ease"].margin("recall@10")
    assert ease["p_value"] == compared.comparisons()["ease"].p_value


def test_one_model_can_enter_with_several_seeds(marked):
    entrants = [Entrant("mf", MF.settings, f"seed {seed}", seed) for seed in (1, 2)]
    one, other = evaluate(marked, entrants, split="column:part").results
    assert (one.seed, other.seed) == (1, 2)
    assert not np.array_equal(one.lists, other.lists)


def test_a_scorer_gets_one_positive_among_distinct_unseen_items(marked):
    chosen = dict(marked.select(pl.concat_str("user", "item", separator=" "), "part").rows())
    asked = []

    def oracle(train, cases):
        assert len(train.corpus.reviews) == len(marked.filter(part="train"))
        asked.extend(cases)
        return [[f"{user} {item}" in chosen for item in items] for user, items in cases]

    entrants = [Scorer("oracle", oracle), Scorer("ties", lambda _, c: np.ones((len(c), 10))), MF]
    result = evaluate(marked, entrants, split="column:part", negatives=9, sample_users=150)
    assert len(asked) == len(result.users) == 150
    for user, items in asked:
        assert len(set(items)) == 10
        assert [*filter(None, (chosen.get(f"{user} {item}") for item in items))] == ["test"]
    assert result["oracle"].metrics["hit_rate@1"] == 1
    assert result["ties"].metrics["auc"] == pytest.approx(0.5, abs=0.08)
    assert result["mf"].metrics["auc"] > 0.6


def test_unreviewed_items_are_ranked_among_themselves_against_chance(shop):
    result = evaluate(shop[0], items=shop[1], split="items", k=3)
    shown = result.items.gather(np.setdiff1d(result[DEFAULT_MODEL].lists, [-1]))
    assert len(shown) <= result.counts["items"] == pytest.approx(len(shop[1]) / 5, abs=1)
    assert result["random order"].metrics["auc"] == pytest.approx(0.5, abs=0.05)
    assert result.compare(DEFAULT_MODEL, "random order").ratio > 1.2
    with pytest.raises(whyrec.InputError, match="mf cannot rank items that have no reviews"):
        evaluate(shop[0], "mf", items=shop[1], split="items")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"models": ["mf", "mf"]}, "given twice"),
        ({"models": []}, "at least one model"),
        ({"k": 0}, "from 1 to 1,000"),
        ({"sample_users": 5}, "needs --negatives"),
        ({"models": Scorer("mine", len)}, "give OutsideLists"),
        ({"models": [len]}, "is not a model's name"),
        ({"models": "ease:penalty=10,100"}, "once for each"),
        ({"negatives": 99}, "fewer --negatives"),
        ({"models": Scorer("short", lambda *_: []), "negatives": 1}, "one score for each item"),
        ({"test": rows(test="ax")}, "does not go with --split"),
        ({"split": None, "test": rows(test="ex")}, "nothing to measure"),
    ],
)
def test_bad_arguments_are_refused(arguments, message):
    arguments = {"models": "popular", "split": "column:part"} | arguments
    with pytest.raises(whyrec.InputError, match=message):
        evaluate(rows(train=TRAIN, test="ay"), **arguments)

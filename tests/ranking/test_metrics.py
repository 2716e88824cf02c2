"""Our metrics against ir-measures' and scikit-learn's, on random lists."""

import ir_measures
import numpy as np
import pytest
from sklearn.metrics import ndcg_score, roc_auc_score

from whyrec.ranking import Histories, metrics, top_k

USERS, ITEMS = 60, 40


@pytest.fixture(scope="module")
def held_out():
    rng = np.random.default_rng(0)
    lengths = rng.integers(1, 12, USERS)
    items = np.concatenate([rng.choice(ITEMS, n, replace=False) for n in lengths]).astype(np.int32)
    ratings = rng.integers(1, 6, len(items)).astype(np.float32)
    return Histories(np.r_[0, np.cumsum(lengths)], items, ratings, ratings, np.arange(USERS))


@pytest.fixture(scope="module")
def lists():
    rng = np.random.default_rng(1)
    found = top_k(rng.random((USERS, ITEMS), np.float32), 20).items
    found[::7, 3:] = -1
    return found


def outside(measure, lists, held_out, graded=False):
    relevant = [
        ir_measures.Qrel(str(user), str(item), int(rating) if graded else 1)
        for user, item, rating in zip(
            held_out.owners, held_out.items, held_out.ratings, strict=True
        )
    ]
    run = [
        ir_measures.ScoredDoc(str(user), str(item), -float(rank))
        for (user, rank), item in np.ndenumerate(lists)
        if item >= 0
    ]
    values = {m.query_id: m.value for m in ir_measures.iter_calc([measure], relevant, run)}
    return [values[str(user)] for user in range(USERS)]


@pytest.mark.parametrize("k", [1, 5, 20, 50])
def test_list_metrics_match_ir_measures(lists, held_out, k):
    hits = metrics.gains(lists, held_out)
    for ours, measure in [
        (metrics.ndcg(hits, held_out.lengths, k), ir_measures.nDCG),
        (metrics.recall(hits, held_out.lengths, k), ir_measures.R),
        (metrics.precision(hits, k), ir_measures.P),
        (metrics.hit_rate(hits, k), ir_measures.Success),
        (metrics.reciprocal_rank(hits, k), ir_measures.RR),
    ]:
        assert ours.any()
        np.testing.assert_allclose(ours, outside(measure @ k, lists, held_out), atol=1e-9)
    theirs = outside(ir_measures.nDCG @ k, lists, held_out, graded=True)
    np.testing.assert_allclose(metrics.graded_ndcg(lists, held_out, k), theirs, atol=1e-6)


def test_auc_matches_scikit_learn_with_ties_and_hidden_items(held_out):
    rng = np.random.default_rng(2)
    scores = rng.integers(0, 6, (USERS, ITEMS)).astype(np.float32)
    chosen = held_out.matrix(ITEMS).toarray() > 0
    scores[(rng.random(scores.shape) < 0.2) & ~chosen] = -np.inf
    theirs = [roc_auc_score(c[s >= 0], s[s >= 0]) for c, s in zip(chosen, scores, strict=True)]
    np.testing.assert_allclose(metrics.auc(scores, held_out), theirs)


def test_an_item_that_cannot_be_ranked_loses_every_comparison():
    scores = np.array([[3, 2, 1]], np.float32)
    assert metrics.auc(scores, Histories.of_one([0, 7])).tolist() == [0.5]


def test_the_order_of_test_items_matches_scikit_learn_with_ties(held_out):
    scores = np.random.default_rng(3).integers(0, 4, len(held_out.items)).astype(np.float32)
    for user, ours in enumerate(metrics.order_ndcg(scores, held_out)):
        own = held_out.owners == user
        if len(set(held_out.ratings[own])) == 1:
            assert np.isnan(ours)
        else:
            assert ours == pytest.approx(ndcg_score([held_out.ratings[own]], [scores[own]]))


def test_graded_metrics_are_undefined_without_ratings():
    unrated = Histories.of_one([1, 2])
    assert np.isnan(metrics.graded_ndcg(np.array([[1, 2]]), unrated, 2)).all()
    assert np.isnan(metrics.order_ndcg(np.array([1.0, 2.0]), unrated)).all()


def test_gini_runs_from_even_exposure_to_one_item():
    assert metrics.gini(np.array([3, 3, 3, 3])) == 0
    assert metrics.gini(np.array([0, 0, 9, 0])) == 0.75

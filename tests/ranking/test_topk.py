import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from whyrec.ranking import Histories, rank_all, top_k, topk


@given(st.integers(1, 700), st.integers(1, 12), st.integers(2, 500), st.integers(0, 99))
def test_top_k_is_a_stable_sort_without_hidden_items(width, k, distinct, seed):
    rng = np.random.default_rng(seed)
    scores = rng.integers(-distinct, distinct, (4, width)).astype(np.float32)
    scores[rng.random(scores.shape) < np.array([[0], [0.5], [0.99], [1]])] = -np.inf
    for row, found in zip(scores, top_k(scores, k).items.tolist(), strict=True):
        best = [item for item in np.argsort(-row, kind="stable")[:k] if np.isfinite(row[item])]
        assert found == best + [-1] * (k - len(best))


def test_blocks_join_up_and_hide_what_each_user_has_seen(monkeypatch):
    monkeypatch.setattr(topk, "BLOCK_SCORES", 1)
    scores = np.random.default_rng(0).random((50, 9), np.float32)
    favourites, blank = scores.argmax(axis=1).astype(np.int32), np.zeros(50, np.float32)
    histories = Histories(np.arange(51), favourites, blank, blank, np.arange(50))
    lists = rank_all(lambda block: scores[block.users], histories, 9, 3)
    np.testing.assert_array_equal(lists.items, np.argsort(-scores, axis=1)[:, 1:4])

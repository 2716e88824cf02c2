import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from whyrec.ranking import random_split, time_split
from whyrec.ranking.splits import core


@pytest.mark.parametrize("ratios", [(80, 20), (60, 20, 20), (72, 8, 20)])
def test_short_histories_keep_the_ratios_on_average(ratios):
    users = np.repeat(np.arange(4000), 6)
    parts = random_split(users, ratios, np.random.default_rng(0))
    np.testing.assert_allclose(100 * np.bincount(parts) / len(parts), ratios, atol=1)


@given(st.lists(st.integers(-1, 8), min_size=1), st.integers(0, 99))
def test_every_user_keeps_a_training_row(users, seed):
    users = np.array(users)
    parts = random_split(users, (1, 9), np.random.default_rng(seed))
    assert set(users[parts == 0]) == set(users)
    assert not parts[users < 0].any()


@given(st.lists(st.integers(0, 9) | st.just(np.nan), min_size=1))
def test_later_parts_hold_strictly_later_rows(times):
    times = np.array(times, float)
    parts = time_split(times, (6, 2, 2))
    assert not parts[np.isnan(times)].any()
    assert not ((parts[:, None] < parts) & (times[:, None] >= times)).any()


@given(st.sets(st.tuples(st.integers(0, 7), st.integers(0, 7)), min_size=1), st.integers(1, 4))
def test_the_core_is_what_removing_one_row_at_a_time_leaves(pairs, least):
    users, items = np.array(sorted(pairs)).T
    left = set(pairs)
    while thin := [
        pair
        for pair in left
        if any(sum(other[side] == pair[side] for other in left) < least for side in (0, 1))
    ]:
        left.remove(thin[0])
    kept = core(users, items, least)
    assert set(zip(users[kept], items[kept], strict=True)) == left


def test_anonymous_rows_follow_their_item_and_do_not_count():
    users, items = np.array([0, 0, 1, 1, -1, -1, -1, 0]), np.array([0, 1, 0, 1, 0, 2, 2, 2])
    assert core(users, items, 2).tolist() == [True] * 5 + [False] * 3

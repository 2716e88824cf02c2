"""Each quick solver, against a plain one."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.sparse import csr_array, random_array

from whyrec.errors import InputError
from whyrec.models.blend import learning, matrices
from whyrec.models.ease_solver import ease_by_groups, ease_weights
from whyrec.models.neighbours import exact_product, product
from whyrec.models.selection import strongest_places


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


def test_a_penalty_too_small_to_solve_with_is_refused():
    with pytest.raises(InputError, match="penalty"):
        ease_weights(csr_array(np.ones((4, 3), np.float32)), 1e-12, np.arange(3), 3)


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

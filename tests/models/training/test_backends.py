import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from scipy.sparse import random_array

from whyrec.errors import InputError
from whyrec.models.training.backends import Backend, CompiledBackend, backend_for
from whyrec.models.training.loss import RankingLoss
from whyrec.ranking import Histories
from whyrec.ranking.sampling import Sampler, TrainingBatch

BACKENDS = pytest.mark.parametrize("backend", [CompiledBackend(), Backend()], ids=["cpu", "cuda's"])


@BACKENDS
@given(rows=st.integers(1, 30), width=st.integers(1, 200), density=st.sampled_from([0, 0.1, 1]))
def test_a_product_equals_scipys_at_any_width(backend, rows, width, density):
    rng = np.random.default_rng(0)
    matrix = random_array((rows, 17), density=density, format="csr", rng=rng)
    base, source = (rng.random((count, width), np.float32) for count in (rows, 17))
    out = torch.tensor(base)
    backend.matrix(matrix).add_product(out, torch.tensor(source), out)
    np.testing.assert_allclose(out, base + matrix @ source, rtol=1e-5)


@BACKENDS
def test_the_softmax_losss_gradient_equals_autograds(backend):
    rng = np.random.default_rng(0)
    blocks = [torch.tensor(rng.standard_normal((12, n), np.float32)) for n in (8, 3)]
    batch = TrainingBatch(
        rng.integers(5, size=40, dtype=np.int32), rng.integers(7, size=(40, 4), dtype=np.int32)
    )
    joined = torch.cat(blocks, dim=1).requires_grad_()
    scores = 0.3 * (joined[batch.users, None] * joined[5 + batch.items]).sum(dim=2)
    torch.nn.functional.cross_entropy(scores, torch.zeros(40).long()).backward()

    loss = RankingLoss(blocks, batch, 5, backend, scale=0.3)
    ours = torch.cat([loss.gradient(block, torch.empty_like(block)) for block in blocks], dim=1)
    torch.testing.assert_close(ours, joined.grad)
    assert float(loss.uses.sum()) == pytest.approx(3)


def test_negatives_are_unseen_and_even_and_a_user_who_has_seen_everything_is_passed_over():
    seen = [[0, 2, 3, 9], [0, 2, 3, 5, 6, 9], [5], [], [6, 9]]
    items = np.array([item for each in seen for item in each], np.int32)
    blank = np.zeros(len(items), np.float32)
    starts = np.cumsum([0, *map(len, seen)])
    histories = Histories(starts, items, blank, blank, np.arange(5, dtype=np.int32))
    batches = list(Sampler(histories).epoch(3, 4000, np.random.default_rng(0)))
    users, drawn = (np.concatenate(arrays) for arrays in zip(*batches, strict=True))
    pairs = sorted(zip(users.tolist(), drawn[:, 0].tolist(), strict=True))
    assert pairs == [(user, item) for user in (0, 2, 4) for item in seen[user]]
    for user, row in zip(users, drawn[:, 1:], strict=True):
        unseen, counts = np.unique(row, return_counts=True)
        assert set(unseen) == set(items) - set(seen[user])
        assert counts.min() > 0.85 * counts.max()


@pytest.mark.parametrize(("device", "words"), [("gpu", "must be cpu"), ("cuda:99", "no device")])
def test_a_device_that_is_not_there_is_refused(device, words):
    with pytest.raises(InputError, match=words):
        backend_for(device)

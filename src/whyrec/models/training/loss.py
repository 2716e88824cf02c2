"""The ranking loss, with its gradient worked out so that no step builds a tensor per sample."""

from collections.abc import Sequence

import torch
from torch import Tensor

from whyrec.models.training.backends import Backend
from whyrec.ranking.sampling import TrainingBatch


class RankingLoss:
    """The mean of -ln softmax(scores)[chosen item], which for one negative is BPR.

    That is SAGCN's Eq. 6 and the first term of ASKAT's Eq. 7. A score is `scale` times the sum,
    over `blocks`, of inner products. Each block has a row for every user, and then every item.
    """

    def __init__(
        self,
        blocks: Sequence[Tensor],
        batch: TrainingBatch,
        user_count: int,
        backend: Backend,
        scale: float = 1.0,
    ) -> None:
        self._user_count = user_count
        size, width = batch.items.shape
        users, items = backend.tensor(batch.users), backend.tensor(batch.items)
        scores = blocks[0].new_zeros(size, width)
        for block in blocks:
            backend.add_pair_scores(scores, block[:user_count], block[user_count:], users, items)

        # Rows as short as these are far quicker to reduce when they are columns.
        slopes = (scale * scores.T).contiguous().softmax(dim=0)
        slopes[0] -= 1
        shape = user_count, len(blocks[0]) - user_count
        values = slopes.T * (scale / size)
        self._to_users, self._to_items = backend.pair_matrices(users, items, values, shape)

        chosen, drawn = (each.bincount(minlength=shape[1]) for each in (items[:, 0], items.ravel()))
        item_uses = chosen + (drawn - chosen) / (width - 1)
        self.uses = torch.cat([users.bincount(minlength=user_count), item_uses])[:, None] / size
        """How often each row is in a sample. The L2 penalty's gradient is l2 * uses * row."""

    def gradient(self, block: Tensor, out: Tensor) -> Tensor:
        """The loss's gradient with respect to one block of vectors."""
        users, items = out.zero_()[: self._user_count], out[self._user_count :]
        self._to_users.add_product(users, block[self._user_count :], users)
        self._to_items.add_product(items, block[: self._user_count], items)
        return out

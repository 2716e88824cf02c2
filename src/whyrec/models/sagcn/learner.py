"""Propagation over each graph, and one step of training. Equation numbers are the paper's."""

from collections.abc import Iterable, Sequence

import numpy as np
import torch
from numpy.typing import NDArray
from scipy.sparse import csr_array
from torch import Tensor

from whyrec.models.sagcn.settings import LightGcnSettings
from whyrec.models.training.adam import Adam
from whyrec.models.training.backends import Backend, Matrix
from whyrec.models.training.loss import RankingLoss
from whyrec.models.training.trainer import Learner
from whyrec.models.vector_model import Vectors
from whyrec.ranking import Histories
from whyrec.ranking.sampling import TrainingBatch

INITIAL_SPREAD = 0.1
UNDAMPED_WIDTH = 64


def adjacency(histories: Histories, item_count: int, weights: NDArray[np.float32]) -> csr_array:
    """Eq. 2's coefficients, over users and then items. An entry of weight 0 is no edge."""
    edges = histories.where(weights > 0)
    weights = weights[weights > 0]
    users, items, size = edges.owners, edges.items + len(histories), len(histories) + item_count
    rows, columns, weights = np.r_[users, items], np.r_[items, users], np.r_[weights, weights]
    degrees = np.bincount(rows, weights, size)
    values = weights / np.sqrt(degrees[rows] * degrees[columns])
    return csr_array((values.astype(np.float32), (rows, columns)), (size, size))


class GraphLearner(Learner):
    """One block of vectors for each graph. Buffers are made once, and blocks take turns in them."""

    def __init__(
        self,
        graphs: Sequence[csr_array],
        user_count: int,
        settings: LightGcnSettings,
        backend: Backend,
        rng: np.random.Generator,
    ) -> None:
        self._user_count, self._settings, self._backend = user_count, settings, backend
        self._graphs = [backend.matrix(graph) for graph in graphs]
        shape = graphs[0].shape[0], settings.dimensions
        width = len(graphs) * settings.dimensions
        self._damping = min(1, UNDAMPED_WIDTH / width) if settings.damped else 1
        # Eq. 1. The product is made by PyTorch, whose rows start on cache lines.
        self.parameters = [
            INITIAL_SPREAD * backend.tensor(rng.standard_normal(shape, np.float32)) for _ in graphs
        ]
        self._sums = [torch.empty_like(block) for block in self.parameters]
        self._slope, self._spare = torch.empty_like(self._sums[0]), torch.empty_like(self._sums[0])
        self._adam = Adam(self.parameters, settings.learning_rate)
        self.optimiser_state = self._adam.state

    def epoch(self, batches: Iterable[TrainingBatch], rng: np.random.Generator) -> None:
        for batch in batches:
            for block, gradient in enumerate(self.gradients(batch)):
                self._adam.step([gradient], block)

    def gradients(self, batch: TrainingBatch) -> Iterable[Tensor]:
        """Eq. 6's gradients, one block at a time, so that each is used while it is in the cache."""
        scale = self._damping / (self._settings.layers + 1) ** 2
        loss = RankingLoss(self._forward(), batch, self._user_count, self._backend, scale)
        for graph, block, sums in zip(self._graphs, self.parameters, self._sums, strict=True):
            # The graph is symmetric, so the backward pass is the forward pass again.
            gradient = self._sum_layers(graph, loss.gradient(sums, self._slope), out=sums)
            yield gradient.addcmul_(loss.uses, block, value=self._damping * self._settings.l2)

    def vectors(self) -> tuple[Vectors, Vectors]:
        joined = torch.cat(self._forward(), dim=1).div_(self._settings.layers + 1)  # Eq. 3 and 4
        rows = joined.cpu().numpy()
        return rows[: self._user_count], rows[self._user_count :]

    def _forward(self) -> list[Tensor]:
        blocks = zip(self._graphs, self.parameters, self._sums, strict=True)
        return [self._sum_layers(*block) for block in blocks]

    def _sum_layers(self, graph: Matrix, first: Tensor, out: Tensor) -> Tensor:
        """Eq. 2 and 3 by Horner's rule, x + A(x + A(x + ...)), which stores no layer."""
        total = first
        for left in reversed(range(self._settings.layers)):
            total = graph.add_product(first, total, self._spare if left % 2 else out)
        return total if self._settings.layers else out.copy_(first)

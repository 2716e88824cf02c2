"""TransR (section 3.3.1), and the relational attention that it gives."""

from itertools import pairwise

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn.functional import softplus

from whyrec.models.askat.graph import KnowledgeGraph
from whyrec.models.training.backends import Backend

GROUP = 32
L2 = 1e-5


def xavier(rng: np.random.Generator, backend: Backend, *shape: int) -> Tensor:
    bound: float = (6 / sum(shape[-2:])) ** 0.5
    return (bound * backend.tensor(2 * rng.random(shape, np.float32) - 1)).requires_grad_()


class TransR:
    """The graph's edges must be sorted by relation."""

    def __init__(
        self, graph: KnowledgeGraph, nodes: Tensor, backend: Backend, rng: np.random.Generator
    ) -> None:
        self._graph, self._backend, self.nodes = graph, backend, nodes
        count, width = int(graph.relations.max()) + 1, nodes.shape[1]
        self.shifts = xavier(rng, backend, count, width)
        self.projections = xavier(rng, backend, count, width, width)
        self.parameters = [nodes, self.shifts, self.projections]
        self._starts = np.searchsorted(graph.relations, np.arange(count + 1))
        self._by_relation: list[tuple[slice, list[Tensor]]] = []
        for first, stop in pairwise(self._starts):
            heads, head_of = np.unique(graph.heads[first:stop], return_inverse=True)
            arrays = heads, head_of.astype(np.int32), graph.tails[first:stop, None]
            self._by_relation.append((slice(first, stop), [*map(backend.tensor, arrays)]))

    def draw(self, count: int, rng: np.random.Generator) -> tuple[Tensor, Tensor]:
        """Groups of triples that share a relation, and so a projection. Any triple is as likely.

        Gives each group's relation, and its heads, tails and false tails.
        """
        graph = self._graph
        relations = graph.relations[rng.integers(len(graph.heads), size=-(-count // GROUP))]
        first, stop = self._starts[relations, None], self._starts[relations + 1, None]
        edges = rng.integers(first, stop, (len(relations), GROUP))
        false_tails = rng.integers(graph.node_count, size=edges.shape)
        ends = np.stack([graph.heads[edges], graph.tails[edges], false_tails])
        return self._backend.tensor(relations.astype(np.int64)), self._backend.tensor(ends)

    def loss(self, relations: Tensor, ends: Tensor) -> Tensor:
        """Eq. 7's second term: a true tail lies nearer to head + relation than a false one."""
        rows = self.nodes.index_select(0, ends.ravel()).view(*ends.shape, -1)
        heads, tails, false_tails = rows.unbind()
        gaps = torch.baddbmm(
            self.shifts.index_select(0, relations)[:, None],
            torch.cat([heads - tails, heads - false_tails], dim=1),
            self.projections.index_select(0, relations),
        )
        true, false = (gaps * gaps).sum(dim=2).chunk(2, dim=1)
        return softplus(true - false).mean() + L2 / 2 / true.numel() * (rows * rows).sum()

    @torch.no_grad()
    def logits(self) -> NDArray[np.float32]:
        """Eq. 3's g′ = (W t) · tanh(W h + r). As t · Wᵀ tanh(W h + r), it projects no tail."""
        nodes = self.nodes.detach()
        logits = nodes.new_zeros(len(self._graph.heads), 1)
        for (edges, (heads, head_of, tails)), shift, projection in zip(
            self._by_relation, self.shifts, self.projections, strict=True
        ):
            queries = torch.tanh(nodes.index_select(0, heads) @ projection + shift) @ projection.T
            self._backend.add_pair_scores(logits[edges], queries, nodes, head_of, tails)
        return logits.cpu().numpy().ravel()

"""Propagation with attention, and the two alternating phases. Equation numbers are the paper's."""

from collections.abc import Iterable
from itertools import pairwise

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import leaky_relu_

from whyrec.models.askat.attention import personal_views, shared_weights
from whyrec.models.askat.graph import KnowledgeGraph
from whyrec.models.askat.settings import AskatSettings, KgatSettings
from whyrec.models.askat.transr import TransR, xavier
from whyrec.models.training.adam import Adam
from whyrec.models.training.backends import Backend
from whyrec.models.training.loss import RankingLoss
from whyrec.models.training.operator import Operator
from whyrec.models.training.trainer import Learner
from whyrec.models.vector_model import Vectors, check_finite
from whyrec.ranking.sampling import TrainingBatch

SLOPE = 0.2


class AttentionLearner(Learner):
    def __init__(
        self,
        graph: KnowledgeGraph,
        settings: KgatSettings,
        backend: Backend,
        rng: np.random.Generator,
    ) -> None:
        self.graph, self._settings, self._backend = graph, settings, backend
        self.nodes = xavier(rng, backend, graph.node_count, settings.dimensions)

        def weights(shape: tuple[int, int]) -> Tensor:
            if settings.start == "xavier":
                return xavier(rng, backend, *shape)
            return torch.eye(*shape, device=backend.device, requires_grad=True)

        count = 1 if settings.aggregator == "gcn" else 2
        self.layers = [[weights(s) for _ in range(count)] for s in pairwise(settings.widths)]
        self.transr = TransR(graph, self.nodes, backend, rng)
        self._weights = [weight for layer in self.layers for weight in layer]
        rate = settings.learning_rate
        adams = self._node_adam, self._layer_adam, self._graph_adam = (
            Adam([self.nodes], rate),
            Adam(self._weights, rate * settings.layer_pace),
            Adam(self.transr.parameters, rate * settings.graph_pace),
        )
        self.parameters = [*self.transr.parameters, *self._weights]
        self.optimiser_state = [tensor for adam in adams for tensor in adam.state]
        self.refresh()

    def epoch(self, batches: Iterable[TrainingBatch], rng: np.random.Generator) -> None:
        sizes = []
        for batch in batches:
            gradients = self.gradients(batch)
            self._node_adam.step(gradients[:1])
            self._layer_adam.step(gradients[1:])
            sizes.append(len(batch.users))
        for size in sizes:
            loss = self.transr.loss(*self.transr.draw(size, rng))
            self._graph_adam.step(torch.autograd.grad(loss, self.transr.parameters))
        self.refresh()

    def refresh(self) -> None:
        """Attention is fixed for an epoch, as in KGAT."""
        settings, views, logits = self._settings, None, self.transr.logits()
        check_finite(logits[None])
        # At a half, α and 1 - α are equal, so Eq. 1 has no effect.
        alpha = settings.alpha if isinstance(settings, AskatSettings) else 0.5
        self.attention = shared_weights(self.graph, logits, alpha)
        if isinstance(settings, AskatSettings):
            views = personal_views(self.graph, self.attention, alpha, settings.removal)
        self._read = Operator(self.attention if views is None else views.others, self._backend)
        self._views = []
        if views is not None:
            matrices = views.items, views.reuse, views.corrections, views.readers
            self._views = [Operator(matrix, self._backend) for matrix in matrices]

    def gradients(self, batch: TrainingBatch) -> list[Tensor]:
        """Gradients of Eq. 7's ranking loss and penalty, for the nodes and each layer's weights."""
        blocks = self._forward()
        fixed = [block.detach() for block in blocks]
        loss = RankingLoss(fixed, batch, self.graph.user_count, self._backend)
        slopes = [loss.gradient(block, torch.empty_like(block)) for block in fixed]
        slopes[0].addcmul_(loss.uses, fixed[0], value=self._settings.l2)
        return list(torch.autograd.grad(blocks, [self.nodes, *self._weights], slopes))

    @torch.no_grad()
    def vectors(self) -> tuple[Vectors, Vectors]:
        rows = torch.cat(self._forward(), dim=1).cpu().numpy()
        return rows[: self.graph.user_count], rows[self.graph.user_count :]

    def _forward(self) -> list[Tensor]:
        """Each layer's vectors for the users and items. Eq. 6 sums their inner products."""
        ranked = self.graph.user_count + self.graph.item_count
        shared, blocks = self.nodes, [self.nodes[:ranked]]
        if self._views:
            items, reuse, corrections, readers = self._views
            personal = items(shared)
            if len(self.layers) == 1:
                # Layer 0 of an item holds none of its neighbours, so there would be nothing to
                # remove from it. The user's views therefore go through the layer first.
                own_around = corrections(shared, plus=reuse(self._read(shared)))
                personal = self._aggregate(self.layers[0], personal, own_around)
        for weights in self.layers:
            around = self._read(shared)  # Eq. 2
            if self._views:
                around = readers(personal, plus=around)
                if weights is not self.layers[-1]:
                    own_around = corrections(shared, plus=reuse(around))
                    personal = self._aggregate(weights, personal, own_around)
            shared = self._aggregate(weights, shared, around)
            rows = shared[:ranked]
            blocks.append(rows * (rows * rows).sum(dim=1, keepdim=True).add(1e-20).rsqrt())
        return blocks

    def _aggregate(self, weights: list[Tensor], own: Tensor, around: Tensor) -> Tensor:
        """Eq. 5."""
        is_linear = self._settings.activation == "last" and weights is not self.layers[-1]

        def activated(rows: Tensor) -> Tensor:
            return rows if is_linear else leaky_relu_(rows, SLOPE)

        if self._settings.aggregator == "graphsage":
            return activated(torch.addmm(own @ weights[0], around, weights[1]))
        summed = activated((own + around) @ weights[0])
        if self._settings.aggregator == "gcn":
            return summed
        return summed + activated((own * around) @ weights[1])

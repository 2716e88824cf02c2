"""ASKAT written the plain way: what the tests check against, and what the benchmark times against.

Products are on COO matrices, and a projection matrix is gathered for each triple. Each user's view
of an item is a node of its own, with a full list of neighbours and a softmax of its own.
"""

from collections import defaultdict

import numpy as np
import torch
from torch.nn.functional import leaky_relu, logsigmoid, normalize, softplus

from whyrec.models.askat.graph import LIKES


class PlainAskat:
    def __init__(self, learner, settings):
        """Starts from a copy of the learner's parameters."""
        self.graph, self.settings = learner.graph, settings
        copies = [tensor.detach().clone().requires_grad_() for tensor in learner.parameters]
        self.nodes, self.shifts, self.projections, *self.weights = copies
        self._list_edges()
        self.refresh()

    def _list_edges(self):
        """Each entry: who reads, whom they read, the triple's number, and Eq. 1's w_s."""
        graph, alpha = self.graph, getattr(self.settings, "alpha", 0.5)
        said = defaultdict(dict)
        for user, item, entity, sentiment in zip(
            *(a.tolist() for a in graph.opinions), strict=True
        ):
            said[user, item][entity] = sentiment
        views = {pair: graph.node_count + number for number, pair in enumerate(said)}
        triples = zip(
            *(a.tolist() for a in (graph.heads, graph.relations, graph.tails)), strict=True
        )
        entries, neighbours = [], defaultdict(list)
        for number, (head, relation, tail) in enumerate(triples):
            bonus = alpha if relation == LIKES else 1 - alpha
            entries.append((head, views.get((head, tail), tail), number, bonus))
            neighbours[head].append((tail, number))
        for (user, item), view in views.items():
            for tail, number in neighbours[item]:
                sentiment = said[user, item].get(tail, 0)
                if sentiment >= 0 or not self.settings.removal:
                    entries.append((view, tail, number, alpha if sentiment > 0 else 1 - alpha))
        self.entries = [torch.tensor(column) for column in zip(*entries, strict=True)]
        self.starts_as = torch.tensor([*range(graph.node_count), *(item for _, item in views)])

    def project(self, nodes, relations):
        return [torch.bmm(self.nodes[each, None], relations).squeeze(1) for each in nodes]

    @torch.no_grad()
    def refresh(self):
        graph, logits = self.graph, []
        triples = torch.tensor(np.stack([graph.heads, graph.relations, graph.tails])).long()
        for heads, relations, tails in triples.split(2048, dim=1):
            heads, tails = self.project([heads, tails], self.projections[relations])
            logits.append((tails * torch.tanh(heads + self.shifts[relations])).sum(dim=1))
        readers, read, numbers, bonuses = self.entries
        raised = (torch.cat(logits)[numbers] + bonuses).double().exp()  # Eq. 3
        size = len(self.starts_as)
        weights = raised / raised.new_zeros(size).index_add(0, readers, raised)[readers]  # Eq. 4
        self.attention = torch.sparse_coo_tensor(
            torch.stack([readers, read]), weights.float(), (size, size), check_invariants=True
        ).coalesce()

    def vectors(self):
        own, count = self.nodes[self.starts_as], self.settings.layers
        layers = [own]
        if count == 1:  # the views are made first
            nodes = self.graph.node_count
            own = torch.cat([own[:nodes], self.layer(own, 0)[nodes:]])
        for number in range(count):
            own = self.layer(own, number)
            layers.append(normalize(own, dim=1))
        return torch.cat(layers, dim=1)

    def layer(self, own, number):
        settings = self.settings
        slope = 0.2 if settings.activation == "every" or number == settings.layers - 1 else 1.0
        around = torch.sparse.mm(self.attention, own)  # Eq. 2
        if settings.aggregator == "gcn":  # Eq. 5
            return leaky_relu((own + around) @ self.weights[number], slope)
        first, second = self.weights[2 * number : 2 * number + 2]
        if settings.aggregator == "graphsage":
            return leaky_relu(torch.cat([own, around], dim=1) @ torch.cat([first, second]), slope)
        summed = leaky_relu((own + around) @ first, slope)
        return summed + leaky_relu((own * around) @ second, slope)

    def ranking_loss(self, batch):
        users = torch.tensor(batch.users).long()
        chosen, unseen = torch.tensor(batch.items).long().T + self.graph.user_count
        vectors = self.vectors()
        gaps = (vectors[users] * (vectors[chosen] - vectors[unseen])).sum(dim=1)  # Eq. 6
        squares = sum(self.nodes[rows].square().sum() for rows in (users, chosen, unseen))
        return -logsigmoid(gaps).mean() + self.settings.l2 / 2 * squares / len(users)  # Eq. 7

    def graph_loss(self, groups, ends):
        relations, ends = groups.repeat_interleave(ends.shape[2]), ends.flatten(1).long()
        heads, tails, false_tails = self.project(ends, self.projections[relations])
        true, false = (
            (heads + self.shifts[relations] - each).square().sum(dim=1)
            for each in (tails, false_tails)
        )
        squares = self.nodes[ends].square().sum()
        return softplus(true - false).mean() + 1e-5 / 2 * squares / len(relations)

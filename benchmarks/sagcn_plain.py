"""SAGCN written the plain way: what the tests check against, and what the benchmark times against.

It has the form of the authors' code: one `torch.sparse.mm` on a COO matrix for each aspect and
layer, every layer stored, default Adam, and a new propagation for every 100 users who are ranked.
"""

import numpy as np
import torch


class PlainSagcn(torch.nn.Module):
    def __init__(self, edge_lists, user_count, item_count, tables, layers):
        """`edge_lists` has the (users, items) of each aspect, and `tables` its layer-0 vectors."""
        super().__init__()
        self.user_count, self.layers = user_count, layers
        self.tables = torch.nn.ParameterList(table.clone() for table in tables)
        self.graphs = []
        size = user_count + item_count
        for users, items in edge_lists:
            users, items = torch.tensor(users).long(), torch.tensor(items).long() + user_count
            ends = torch.stack([torch.cat([users, items]), torch.cat([items, users])])
            degrees = torch.bincount(ends[0], minlength=size).float()
            values = 1 / (degrees[ends[0]].sqrt() * degrees[ends[1]].sqrt())
            graph = torch.sparse_coo_tensor(ends, values, (size, size), check_invariants=True)
            self.graphs.append(graph.coalesce())

    def forward(self):
        aspects = []
        for graph, table in zip(self.graphs, self.tables, strict=True):
            layers = [table]
            for _ in range(self.layers):
                layers.append(torch.sparse.mm(graph, layers[-1]))  # Eq. 2
            aspects.append(torch.stack(layers).mean(dim=0))  # Eq. 3
        return torch.cat(aspects, dim=1)  # Eq. 4

    def loss(self, batch, l2):
        users = torch.tensor(batch.users).long()
        chosen, unseen = torch.tensor(batch.items).long().T + self.user_count
        vectors = self()
        gaps = (vectors[users] * (vectors[chosen] - vectors[unseen])).sum(dim=1)  # Eq. 5
        squares = sum(
            t[rows].square().sum() for t in self.tables for rows in (users, chosen, unseen)
        )
        return -torch.nn.functional.logsigmoid(gaps).mean() + l2 / 2 * squares / len(users)  # Eq. 6

    def epoch(self, batches, optimiser, l2):
        for batch in batches:
            optimiser.zero_grad()
            self.loss(batch, l2).backward()
            optimiser.step()

    @torch.no_grad()
    def top_items(self, known, k):
        lists = []
        for first in range(0, len(known), 100):
            some, vectors = known.between(first, first + 100), self()
            scores = vectors[some.users] @ vectors[self.user_count :].T
            scores[some.owners, some.items] = -torch.inf
            lists.append(scores.topk(k).indices.numpy())
        return np.concatenate(lists)

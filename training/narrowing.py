"""Remove attention heads and feed-forward units, and refit the rest to stand in for them.

This is Optimal Brain Surgeon (Hassibi and Stork, 1993) on each layer's output matrix, with the
curvature taken as the product of its inputs' and its gradients' covariances.
"""

from collections.abc import Iterable

import torch
from torch import Tensor

from training.encoder import HEAD_WIDTH, Encoder, Linear
from training.fitting import Batch, tagging_loss

DAMPING = 0.01


def narrow(encoder: Encoder, batches: Iterable[Batch], heads: int, units: int) -> None:
    inputs, gradients = _covariances(encoder, batches)
    for layer in encoder.layers:
        merge, last = layer.merge, layer.narrow
        columns, layer.merge = _keep(merge, inputs[merge], gradients[merge], heads, HEAD_WIDTH)
        rows = torch.cat([columns + part * merge.weight.shape[1] for part in range(3)])
        layer.project = Linear(layer.project.weight[rows], layer.project.bias[rows])
        rows, layer.narrow = _keep(last, inputs[last], gradients[last], units, 1)
        layer.widen = Linear(layer.widen.weight[rows], layer.widen.bias[rows])


def _covariances(encoder: Encoder, batches: Iterable[Batch]) -> tuple[dict, dict]:
    modules = [module for layer in encoder.layers for module in (layer.merge, layer.narrow)]
    inputs, gradients = dict.fromkeys(modules, 0), dict.fromkeys(modules, 0)

    def add(sums: dict, module: Linear, rows: Tensor) -> None:
        sums[module] = sums[module] + torch.from_numpy(rows.numpy().T @ rows.numpy())

    def record(module: Linear, given: tuple[Tensor], output: Tensor) -> None:
        # A last column of ones stands for the bias.
        add(
            inputs,
            module,
            torch.nn.functional.pad(given[0].detach(), (0, 1), value=1).flatten(0, 1),
        )
        output.register_hook(lambda gradient: add(gradients, module, gradient.flatten(0, 1)))

    hooks = [module.register_forward_hook(record) for module in modules]
    for *given, targets in batches:
        tagging_loss(encoder(*given), targets).backward()
    encoder.zero_grad()
    for hook in hooks:
        hook.remove()
    return inputs, gradients


@torch.no_grad()
def _keep(
    module: Linear, inputs: Tensor, gradients: Tensor, count: int, width: int
) -> tuple[Tensor, Linear]:
    """The columns of the `count` groups of `width` inputs that matter most, and their new layer."""
    weight = torch.cat([module.weight, module.bias[:, None]], 1).double()
    damping = DAMPING * inputs.diagonal().mean() * torch.eye(len(inputs))
    inverse = torch.linalg.inv((inputs + damping).double())
    columns = torch.arange(module.weight.shape[1])
    while len(columns) > count * width:
        groups = torch.arange(len(columns)).view(-1, width)
        blocks = weight.T[groups]
        effects = blocks @ gradients.double() @ blocks.mT
        costs = (torch.linalg.inv(inverse[groups[:, :, None], groups[:, None]]) * effects).sum(
            (1, 2)
        )
        at_once = min(max(1, 16 // width), len(groups) - count)
        gone = groups[costs.argsort()[:at_once]].flatten()
        kept = ~torch.isin(torch.arange(len(inverse)), gone)
        update = torch.linalg.solve(inverse[gone][:, gone], inverse[gone][:, kept])
        weight = weight[:, kept] - weight[:, gone] @ update
        inverse = inverse[kept][:, kept] - inverse[kept][:, gone] @ update
        columns = columns[kept[:-1]]
    return columns, Linear(weight[:, :-1], weight[:, -1])

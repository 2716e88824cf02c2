"""Adam, with its state in plain tensors."""

from collections.abc import Sequence

import torch
from torch import Tensor
from torch.optim.adam import adam


class Adam:
    """PyTorch's fused step. `torch.optim.Adam` would first spend seconds importing its compiler."""

    def __init__(self, parameters: Sequence[Tensor], learning_rate: float) -> None:
        self.parameters = list(parameters)
        self._rate = learning_rate
        self._means = [torch.zeros_like(tensor) for tensor in parameters]
        self._squares = [torch.zeros_like(tensor) for tensor in parameters]
        self._steps = [tensor.new_zeros(()) for tensor in parameters]

    @property
    def state(self) -> list[Tensor]:
        return [*self._means, *self._squares, *self._steps]

    @torch.no_grad()
    def step(self, gradients: Sequence[Tensor], first: int = 0) -> None:
        """Update the parameters that these gradients belong to, starting from number `first`."""
        chosen = slice(first, first + len(gradients))
        adam(
            self.parameters[chosen],
            [gradient.contiguous() for gradient in gradients],
            self._means[chosen],
            self._squares[chosen],
            [],
            self._steps[chosen],
            fused=True,
            amsgrad=False,
            beta1=0.9,
            beta2=0.999,
            lr=self._rate,
            weight_decay=0.0,
            eps=1e-8,
            maximize=False,
        )

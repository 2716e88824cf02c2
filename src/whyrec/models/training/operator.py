"""A fixed sparse matrix that gradients can flow through."""

from collections.abc import Callable
from typing import Any

import torch
from scipy.sparse import csr_array
from torch import Tensor

from whyrec.models.training.backends import Backend, Matrix


class Operator:
    def __init__(self, matrix: csr_array, backend: Backend) -> None:
        self._rows = matrix.shape[0]
        self._matrix, self._transposed = backend.matrix(matrix), backend.matrix(matrix.T.tocsr())

    def __call__(self, source: Tensor, plus: Tensor | None = None) -> Tensor:
        if plus is None:
            plus = source.new_zeros(self._rows, source.shape[1])
        apply: Callable[..., Tensor] = _AddProduct.apply
        return apply(plus, source, self._matrix, self._transposed)


class _AddProduct(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, base: Tensor, source: Tensor, matrix: Matrix, back: Matrix) -> Tensor:
        ctx.back, ctx.shape = back, source.shape
        base, source = base.detach().contiguous(), source.detach().contiguous()
        return matrix.add_product(base, source, torch.empty_like(base))

    @staticmethod
    def backward(ctx: Any, *slopes: Tensor) -> tuple[Tensor, Tensor, None, None]:
        [slope] = slopes
        out = slope.new_zeros(ctx.shape)
        return slope, ctx.back.add_product(out, slope.contiguous(), out), None, None

"""The products that graph models spend their time in: compiled for a CPU, or PyTorch's own."""

import warnings
from typing import Any, Protocol

import numba
import numpy as np
import torch
from numpy.typing import NDArray
from scipy.sparse import csr_array
from torch import Tensor

from whyrec.errors import InputError
from whyrec.models.training import kernels

Shape = tuple[int, int]


class Matrix(Protocol):
    def add_product(self, base: Tensor, source: Tensor, out: Tensor) -> Tensor:
        """out = base + self @ source. All are contiguous, and `out` may be `base`."""


class TorchMatrix:
    """Its entries are sorted, and repeats are summed, on their own device."""

    def __init__(self, rows: Tensor, columns: Tensor, values: Tensor, shape: Shape) -> None:
        places = torch.stack([rows, columns]).long()
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Sparse (CSR tensor support|invariant checks)")
            entries = torch.sparse_coo_tensor(places, values, shape, check_invariants=False)
            self._matrix = entries.coalesce().to_sparse_csr()

    def add_product(self, base: Tensor, source: Tensor, out: Tensor) -> Tensor:
        return torch.add(base, self._matrix @ source, out=out)


class CompiledMatrix:
    def __init__(self, matrix: csr_array) -> None:
        starts = matrix.indptr.astype(np.int64)
        # Threads get equal work, counting a row as two entries, and not equal numbers of rows.
        work = starts + 2 * np.arange(len(starts))
        shares = np.searchsorted(work, np.linspace(0, work[-1], numba.get_num_threads() + 1))
        self._shape = matrix.shape
        self._arrays = (
            starts,
            matrix.indices.astype(np.int32, copy=False),
            matrix.data.astype(np.float32, copy=False),
            shares,
        )

    def add_product(self, base: Tensor, source: Tensor, out: Tensor) -> Tensor:
        assert (out.shape[0], source.shape[0]) == self._shape  # the kernel checks no bounds
        kernels.add_product(out.numpy(), base.numpy(), source.numpy(), *self._arrays)
        return out


class Backend:
    """PyTorch's operations, which run on any device."""

    def __init__(self, device: str = "cpu") -> None:
        self.device = torch.device(device)

    def tensor(self, array: NDArray[Any]) -> Tensor:
        return torch.as_tensor(array, device=self.device)

    def matrix(self, matrix: csr_array) -> Matrix:
        entries = matrix.tocoo()
        parts = entries.row, entries.col, entries.data.astype(np.float32)
        rows, columns, values = map(self.tensor, parts)
        return TorchMatrix(rows, columns, values, matrix.shape)

    def pair_matrices(
        self, rows: Tensor, picks: Tensor, values: Tensor, shape: Shape
    ) -> tuple[Matrix, Matrix]:
        """The sum of values[n, k] at each (rows[n], picks[n, k]), and its transpose."""
        rows, picks, values = rows.repeat_interleave(picks.shape[1]), picks.ravel(), values.ravel()
        transposed = TorchMatrix(picks, rows, values, shape[::-1])
        return TorchMatrix(rows, picks, values, shape), transposed

    def add_pair_scores(
        self, out: Tensor, left: Tensor, right: Tensor, rows: Tensor, picks: Tensor
    ) -> Tensor:
        """out[n, k] += left[rows[n]] · right[picks[n, k]]"""
        return out.add_(torch.einsum("nd,nkd->nk", left[rows], right[picks]))


class CompiledBackend(Backend):
    """Numba's kernels, for the CPU."""

    def matrix(self, matrix: csr_array) -> Matrix:
        return CompiledMatrix(matrix)

    def pair_matrices(
        self, rows: Tensor, picks: Tensor, values: Tensor, shape: Shape
    ) -> tuple[Matrix, Matrix]:
        starts = np.arange(0, picks.numel() + 1, picks.shape[1], dtype=np.int32)
        entries = values.numpy().ravel(), picks.numpy().ravel(), starts
        # Each transposition is a counting sort. Repeated pairs stay as repeated entries.
        by_pick = csr_array(entries, (len(rows), shape[1])).tocsc()
        entries = by_pick.data, rows.numpy()[by_pick.indices], by_pick.indptr
        transposed = csr_array(entries, shape[::-1])
        return CompiledMatrix(transposed.T.tocsr()), CompiledMatrix(transposed)

    def add_pair_scores(
        self, out: Tensor, left: Tensor, right: Tensor, rows: Tensor, picks: Tensor
    ) -> Tensor:
        kernels.add_pair_scores(*(tensor.numpy() for tensor in (out, left, right, rows, picks)))
        return out


def backend_for(device: str) -> Backend:
    if device == "cpu":
        return CompiledBackend()
    kind, _, number = device.partition(":")
    if kind != "cuda" or not (number or "0").isdecimal():
        raise InputError(f"The device must be cpu, cuda or cuda:N, not {device!r}.")
    if int(number or 0) >= torch.cuda.device_count():
        raise InputError(f"PyTorch finds no device {device!r} here. Train on the cpu.")
    return Backend(f"cuda:{int(number or 0)}")

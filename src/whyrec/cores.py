"""How many cores this process may use, and keeping every library's threads within that."""

import os
import sys

import polars as pl

# The libraries read these once, when they are loaded. PyTorch follows the first.
_THREAD_VARIABLES = (
    "OMP_NUM_THREADS",
    "OPENBLAS_NUM_THREADS",
    "MKL_NUM_THREADS",
    "VECLIB_MAXIMUM_THREADS",
    "RAYON_NUM_THREADS",
)


def core_count() -> int:
    """Polars' count, which respects a container's CPU quota and `POLARS_MAX_THREADS`."""
    return pl.thread_pool_size()


def limit_threads() -> None:
    """Keep BLAS, OpenMP, Numba and PyTorch within `core_count()`, for the rest of the process.

    They start a thread for each core of the host, and under a CPU quota those threads use up the
    quota waiting for each other. No count is raised, and without a quota nothing changes.
    """
    cores = core_count()
    if cores >= (os.cpu_count() or 1):
        return
    from threadpoolctl import ThreadpoolController

    for variable in _THREAD_VARIABLES:
        os.environ.setdefault(variable, str(cores))
    if "numba" not in sys.modules:  # Numba refuses a change to this once its threads are running.
        os.environ.setdefault("NUMBA_NUM_THREADS", str(cores))
    for library in filter(None, map(sys.modules.get, ("numba", "torch"))):
        if library.get_num_threads() > cores:
            library.set_num_threads(cores)
    for pool in ThreadpoolController().lib_controllers:
        if pool.num_threads > cores:
            pool.set_num_threads(cores)

"""How many threads whyrec's own pools use."""

import polars as pl


def core_count() -> int:
    """Polars' count, which respects container limits and `POLARS_MAX_THREADS`."""
    return pl.thread_pool_size()

"""Time search on a synthetic shop of any size: ``python -m benchmarks.search_scale REVIEWS``.

The mentions are supplied, so nothing is tagged. The shop has few distinct words, so each query
matches a far larger share of its sentences than it would in a real shop.
"""

import resource
import sys
import time
import tracemalloc
from collections.abc import Callable

import polars as pl

import whyrec
from benchmarks.synthetic import interactions

REVIEWS_A_USER, REVIEWS_AN_ITEM = 5, 50


def measure(name: str, call: Callable[[], object]) -> None:
    """The memory is that of Python and NumPy. It is traced in a second run, as tracing is slow."""
    start = time.process_time()
    call()
    seconds = time.process_time() - start
    tracemalloc.start()
    call()
    print(f"{name}: {seconds:.3f} s, {tracemalloc.get_traced_memory()[1] / 1e6:.0f} MB", flush=True)
    tracemalloc.stop()


def main(size: int) -> None:
    reviews = interactions(size, size // REVIEWS_A_USER, size // REVIEWS_AN_ITEM, text=True)
    mentions = reviews.select(
        "user",
        "item",
        quote=pl.col("text").str.extract(r"^([^.!?]+[.!?])"),
        term=pl.col("text").str.extract(r"^The (\w+)").fill_null("product"),
        sentiment=pl.when(pl.col("rating") > 3).then(1).otherwise(-1),
    )
    print(f"{len(reviews):,} reviews, {reviews['text'].str.len_bytes().sum() / 1e6:.0f} MB of text")
    start = time.process_time()
    model = whyrec.fit(reviews, mentions=mentions, model="popular")
    model.ask("is it light?")
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e3
    print(f"the fit, with its index: {time.process_time() - start:.0f} s, {peak:.0f} MB in all")
    largest = reviews["item"].mode()[0]
    requests = {
        "a need": lambda: model.recommend(need="light, and never leaks"),
        "a question about the most reviewed item": lambda: model.ask("does it leak?", largest),
        "a question about the shop": lambda: model.ask("which ones leak?"),
        "trends": model.trends,
    }
    for name, request in requests.items():
        request()
        measure(name, request)


if __name__ == "__main__":
    main(int(sys.argv[1]))

"""The first stage of reading: what each review says by itself, before any aspect is known."""

from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor

import numpy as np
import polars as pl
from numpy.typing import NDArray

from whyrec import progress
from whyrec.cores import core_count
from whyrec.data.corpus import conform
from whyrec.data.messages import counted, warn
from whyrec.text.language import LANGUAGES
from whyrec.text.sentences import plain_text

# `row` is the review's place in the table that was read. `stretch` holds an opinion and the words
# around it, and is null for a term. `aspect` is null unless the extractor itself named it.
SPAN_SCHEMA = pl.Schema(
    {
        "row": pl.Int64(),
        "term": pl.String(),
        "aspect": pl.String(),
        "sentiment": pl.Int8(),
        "quote": pl.String(),
        "start": pl.Int32(),
        "end": pl.Int32(),
        "confidence": pl.Float32(),
        "opinion_start": pl.Int32(),
        "opinion_end": pl.Int32(),
        "relevance": pl.Float32(),
        "language": pl.String(),
        "stretch": pl.String(),
    }
)
CHUNK_CHARACTERS = 200_000


def warn_of_other_languages(review_count: int) -> None:
    if review_count:
        warn(
            f"{counted(review_count, 'review')} gave no verdicts or quotes, since whyrec reads "
            "only English, German, Spanish, French, Dutch and Portuguese. Their stars still count."
        )


def tag_reviews(
    reviews: pl.DataFrame,
    *,
    cached: bool = True,
    on_other_languages: Callable[[int], None] = warn_of_other_languages,
) -> pl.DataFrame:
    """Run the tagger over a table's `title` and `text`. The result has `SPAN_SCHEMA`.

    `on_other_languages` is given the number of reviews in languages that the tagger cannot read.
    """
    chunks = tag_in_chunks(reviews, cached, on_other_languages)
    return pl.concat([SPAN_SCHEMA.to_frame(), *chunks], rechunk=False)


def tag_in_chunks(
    reviews: pl.DataFrame,
    cached: bool,
    on_other_languages: Callable[[int], None] = warn_of_other_languages,
) -> Iterator[pl.DataFrame]:
    """Tag a few reviews at a time on each core, so that memory does not grow with the table."""
    size = pl.sum_horizontal(pl.col("title", "text").str.len_bytes().cast(pl.Int64))
    written = (
        reviews.select("title", "text", size=size).with_row_index("row").filter(pl.col("size") > 0)
    )
    if written.is_empty():
        return
    chunk_sizes = (written["size"].cum_sum() // CHUNK_CHARACTERS).unique_counts()
    waiting: deque[tuple[int, Future[tuple[pl.DataFrame, int]]]] = deque()
    with (
        progress.task("Reading reviews", len(written)) as advance,
        ThreadPoolExecutor(core_count()) as pool,
    ):
        done = unread = 0
        for count in chunk_sizes:
            waiting.append((count, pool.submit(_tag_chunk, written.slice(done, count), cached)))
            done += count
            while len(waiting) > (2 * core_count() if done < len(written) else 0):
                finished, result = waiting.popleft()
                spans, left_out = result.result()
                unread += left_out
                yield spans
                advance(finished)
    on_other_languages(unread)


def _tag_chunk(chunk: pl.DataFrame, cached: bool) -> tuple[pl.DataFrame, int]:
    """The spans, and how many of the reviews are in a language that the tagger does not read."""
    from whyrec.text import tagger
    from whyrec.text.cache import Cache, content_hash

    texts = [plain_text(*review) for review in chunk.select("title", "text").iter_rows()]
    keys = [content_hash(text) for text in texts]
    cache = Cache(f"tagger {tagger.version()}")
    results = cache.get(keys) if cached else {}
    if unread := {key: text for key, text in zip(keys, texts, strict=True) if key not in results}:
        tagged = tagger.tag(list(unread.values()))
        fresh = {key: spans.tobytes() for key, spans in zip(unread, tagged, strict=True)}
        results |= fresh
        if cached:
            cache.put(fresh)

    spans = np.frombuffer(b"".join(results[key] for key in keys), tagger.SPAN)
    counts = [len(results[key]) // tagger.SPAN.itemsize for key in keys]
    owners, is_read = np.repeat(np.arange(len(keys)), counts), spans["language"] != tagger.UNREAD
    return _span_table(spans[is_read], owners[is_read], texts, chunk["row"]), int((~is_read).sum())


def _span_table(
    spans: NDArray[np.void], owners: NDArray[np.int64], texts: list[str], rows: pl.Series
) -> pl.DataFrame:
    """The tagger's offsets as words. `owners` has each span's place in `texts` and `rows`."""
    # A sentence's spans all point at one copy of it.
    opens = np.diff((owners << 32) + spans["quote_start"], prepend=-1) != 0
    sentences = zip(
        *(x[opens].tolist() for x in (owners, spans["quote_start"], spans["quote_end"])),
        strict=True,
    )
    quotes = [texts[owner][start:end] for owner, start, end in sentences]
    quote_of = np.cumsum(opens) - 1
    places = zip(quote_of.tolist(), spans["start"].tolist(), spans["end"].tolist(), strict=True)
    table = pl.DataFrame(
        {
            "row": rows.gather(owners),
            "quote": pl.Series(quotes, dtype=pl.String).gather(quote_of),
            "words": pl.Series([quotes[i][start:end] for i, start, end in places], dtype=pl.String),
            **{name: spans[name].copy() for name in spans.dtype.names or ()},
        }
    )
    return conform(
        table.with_columns(
            pl.when("is_term").then(pl.col("start", "end")),
            pl.when(pl.col("opinion_start") >= 0).then(pl.col("opinion_start", "opinion_end")),
            term=pl.when("is_term").then("words"),
            stretch=pl.when(~pl.col("is_term")).then("words"),
            confidence=pl.col("percent_sure") / 100,
            relevance=pl.col("percent_relevant") / 100,
            language=pl.lit(pl.Series(LANGUAGES)).gather("language"),
        ),
        SPAN_SCHEMA,
    )

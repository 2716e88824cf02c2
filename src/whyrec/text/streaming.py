"""Mentions made a part at a time, through files, so that they are never all in memory."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

import polars as pl

from whyrec.data import write_table
from whyrec.errors import InputError
from whyrec.text.aspects import Aspect, AspectList, wanted_aspects
from whyrec.text.discovery import sample_stride
from whyrec.text.features import MENTION_COLUMNS, learn_aspects, to_mentions
from whyrec.text.spans import SPAN_SCHEMA, tag_in_chunks

SPANS_A_PART = 50_000


def write_mentions(reviews: pl.DataFrame, aspects: AspectList | None, out: Path) -> int:
    """Write the reviews' mentions as `write_table` would. Returns how many there are."""
    wanted = wanted_aspects(aspects)
    try:
        out.parent.mkdir(parents=True, exist_ok=True)
        # The parts go beside the output, since the system's temporary folder may be in memory.
        with TemporaryDirectory(".partial", ".", out.parent) as scratch:
            mentions = scan_mentions(reviews, wanted, Path(scratch))
            write_table(mentions, out)
            return int(mentions.select(pl.len()).collect().item())
    except OSError as error:
        raise InputError(f"Cannot write {out}: {error.strerror or error}.") from None


def scan_mentions(
    reviews: pl.DataFrame, wanted: Sequence[Aspect] | None, scratch: Path
) -> pl.LazyFrame:
    """What `whyrec.extract` gives for these reviews, as files that this makes in `scratch`."""
    files: list[Path] = []
    counts: list[int] = []
    for spans in _parts(reviews):
        files.append(scratch / f"{len(files)}.parquet")
        counts.append(len(spans))
        spans.write_parquet(files[-1])

    # Taking every n-th span across the files gives the same sample as one table in memory would.
    stride, before, sample = sample_stride(sum(counts)), 0, []
    for file, count in zip(files, counts, strict=True):
        part = pl.read_parquet(file, glob=False).gather_every(stride, -before % stride)
        # Gathered text keeps all of its part's text in memory, until it has been through a file.
        sample.append(file.with_suffix(".sample"))
        part.write_parquet(sample[-1])
        before += count
    aspects = learn_aspects(pl.scan_parquet(sample, glob=False).collect(), wanted)

    for file in files:
        spans = pl.read_parquet(file, glob=False)
        to_mentions(spans, reviews, aspects).select(MENTION_COLUMNS).write_parquet(file)
    return pl.scan_parquet(files, glob=False)


def _parts(reviews: pl.DataFrame) -> Iterator[pl.DataFrame]:
    """The spans of whole reviews, in order. There is always one part, which may be empty."""
    part = SPAN_SCHEMA.to_frame()
    for spans in tag_in_chunks(reviews, cached=True):
        if len(part) >= SPANS_A_PART:
            yield part
            part = part.clear()
        part = part.vstack(spans)
    yield part

"""`extract` on a cluster: tag each slice, learn the aspects once, then name each slice's spans."""

from collections.abc import Mapping, Sequence
from itertools import accumulate
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING

import polars as pl

from whyrec.cluster.job import Job, Scratch, job_on
from whyrec.cluster.partitions import Slice, plan_slices
from whyrec.data.folders import with_companions
from whyrec.data.roles import ReadOptions
from whyrec.data.sources import PathName, local_path, paths_of
from whyrec.data.values.times import DateOrder
from whyrec.errors import InputError
from whyrec.text.aspects import Aspect, AspectList, wanted_aspects
from whyrec.text.discovery import sample_stride
from whyrec.text.features import MENTION_COLUMNS, learn_aspects, to_mentions
from whyrec.text.spans import tag_reviews, warn_of_other_languages

if TYPE_CHECKING:
    from distributed import Client


def extract(
    cluster: "str | Client",
    reviews: PathName | Sequence[PathName],
    out: PathName,
    *,
    aspects: AspectList | None = None,
    columns: Mapping[str, str] | None = None,
    date_order: DateOrder | None = None,
    task_rows: int = 50_000,
) -> int:
    """Write what `whyrec.extract` gives as a folder of Parquet files. Returns the rows written.

    `reviews` names Parquet files, folders of them or globs. `cluster` is a scheduler's address.
    """
    if task_rows < 1:
        raise InputError(f"task_rows must be at least 1, not {task_rows}.")
    files = _input_files(reviews, out)
    options = ReadOptions(columns or {}, date_order=date_order)
    wanted = wanted_aspects(aspects)
    with job_on(cluster, out, "mentions") as job:
        slices = plan_slices(job, files, options, task_rows)
        tagged = job.map("Reading reviews", _tag, [(each,) for each in slices])
        warn_of_other_languages(sum(unread for _, unread in tagged))
        found = _aspects(job, slices, [spans for spans, _ in tagged], wanted)
        return sum(job.map("Writing mentions", _name, [(each.number, found) for each in slices]))


def _input_files(reviews: PathName | Sequence[PathName], out: PathName) -> list[Path]:
    names = [reviews] if isinstance(reviews, str | PathLike) else list(reviews)
    target = local_path(out).resolve()
    if any(target.is_relative_to(local_path(name).resolve()) for name in names):
        raise InputError(f"Cannot write {out}: it would become part of the input.")
    # As on one machine, a lone folder may also hold the items and the orders.
    if len(names) == 1 and isinstance(found := with_companions(names[0])[0], list):
        names = found
    return [file.absolute() for name in names for file in paths_of(str(name))]


def _aspects(
    job: Job, slices: list[Slice], counts: list[int], wanted: list[Aspect] | None
) -> list[Aspect]:
    """Learn the aspects from every n-th span, which is the sample that one machine would take."""
    stride = sample_stride(sum(counts))
    starts = zip(slices, accumulate(counts, initial=0), strict=False)
    job.map("Sampling", _sample, [(each, stride, -before % stride) for each, before in starts])
    return job.one("Finding aspects", _learn, wanted)


def _tag(scratch: Scratch, part: Slice) -> tuple[int, int]:
    """Return the number of spans, and of reviews in languages that the tagger cannot read."""
    unread: list[int] = []
    reviews = part.current_reviews(scratch)
    # A cache on a worker would be out of reach when a review is deleted.
    spans = tag_reviews(reviews, cached=False, on_other_languages=unread.append)
    scratch.write("authors", part.number, reviews.select("review", "user", "item"))
    scratch.write("spans", part.number, spans)
    return len(spans), sum(unread)


def _sample(scratch: Scratch, part: Slice, stride: int, offset: int) -> None:
    spans = scratch.read("spans", part.number)
    sample = spans.gather_every(stride, offset).with_columns(pl.col("row") + part.first_review)
    scratch.write("sample", part.number, sample)


def _learn(scratch: Scratch, wanted: list[Aspect] | None) -> list[Aspect]:
    return learn_aspects(scratch.scan("sample").collect(), wanted)


def _name(scratch: Scratch, number: int, aspects: list[Aspect]) -> int:
    spans, authors = scratch.read("spans", number), scratch.read("authors", number)
    mentions = to_mentions(spans, authors, aspects).select(MENTION_COLUMNS)
    scratch.write("mentions", number, mentions)
    return len(mentions)

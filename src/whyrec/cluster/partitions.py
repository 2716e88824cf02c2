"""A large table of reviews as slices that workers read alone, with the local reader's rules."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from threading import Lock

import polars as pl

from whyrec.cluster.job import Job, Scratch
from whyrec.data import latest_wins
from whyrec.data.activity import read_some_reviews
from whyrec.data.formats.parquet import check_unpacked_size
from whyrec.data.messages import warn
from whyrec.data.roles import ReadOptions
from whyrec.errors import InputError, WhyrecWarning

# The rows that one task holds as it looks for repeated (user, item) pairs, in slices.
SLICES_A_BUCKET = 50
WARNINGS_SHOWN = 5
_catching_warnings = Lock()


@dataclass(frozen=True)
class Slice:
    number: int
    file: Path
    offset: int
    rows: int
    first_review: int
    """The rows of the whole input that come before it."""
    options: ReadOptions

    def read(self) -> tuple[pl.DataFrame, list[str]]:
        """Its usable rows, and the reader's warnings."""
        place = f"{self.file}" + (f" after row {self.offset:,}" if self.offset else "")
        rows = pl.scan_parquet(self.file, glob=False).slice(self.offset, self.rows)
        try:
            frame = rows.collect()
            with _catching_warnings, warnings.catch_warnings(record=True) as caught:
                warnings.simplefilter("always", WhyrecWarning)
                reviews = read_some_reviews(frame, self.options)
        except InputError as error:
            raise InputError(str(error).replace("the data frame", place)) from None
        except pl.exceptions.PolarsError:
            raise InputError(f"{self.file} is a truncated or damaged Parquet file.") from None
        messages = [str(w.message) for w in caught if w.category is WhyrecWarning]
        return (
            reviews.with_columns(pl.col("review") + self.first_review),
            [message.replace("the data frame", place) for message in messages],
        )

    def current_reviews(self, scratch: Scratch) -> pl.DataFrame:
        """Without those that a later review replaces, in whichever slice that is."""
        own = pl.col("review").is_between(self.first_review, self.first_review + self.rows, "left")
        replaced = scratch.scan("replaced").filter(own).collect()
        return self.read()[0].join(replaced, on="review", how="anti", maintain_order="left")


def plan_slices(job: Job, files: Sequence[Path], options: ReadOptions, size: int) -> list[Slice]:
    """Cut the files up, and settle which review of each (user, item) pair counts."""
    slices: list[Slice] = []
    total = 0
    lengths = job.map("Counting rows", _count_rows, [(file, options) for file in files])
    for file, length in zip(files, lengths, strict=True):
        for offset in range(0, length, size):
            rows = min(size, length - offset)
            slices.append(Slice(len(slices), file, offset, rows, total + offset, options))
        total += length

    buckets = total // (SLICES_A_BUCKET * size) + 1
    listed = job.map("Checking rows", _list_pairs, [(each, buckets) for each in slices])
    messages = [message for _, messages in listed for message in messages]
    for message in messages[:WARNINGS_SHOWN]:
        warn(message)
    if len(messages) > WARNINGS_SHOWN:
        warn(f"Other parts of the input gave {len(messages) - WARNINGS_SHOWN:,} more warnings.")
    if not any(usable for usable, _ in listed):
        raise InputError("The input has no usable rows.")
    job.map("Finding repeated reviews", _find_replaced, [(n,) for n in range(buckets)])
    return slices


def _count_rows(_: Scratch, file: Path, options: ReadOptions) -> int:
    try:
        scan = pl.scan_parquet(file, glob=False)
        rows = int(scan.select(pl.len()).collect().item())
        columns = sum(map(options.wanted().keeps, scan.collect_schema()))
        with file.open("rb") as opened:
            check_unpacked_size(str(file), opened, rows * columns)
        return rows
    except OSError as error:
        raise InputError(f"A worker cannot read {file}: {error}") from None
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException):
        raise InputError(f"{file} is not a whole Parquet file, as --cluster needs.") from None


def _list_pairs(scratch: Scratch, part: Slice, buckets: int) -> tuple[int, list[str]]:
    reviews, messages = part.read()
    bucket = pl.struct("user", "item").hash() % buckets
    pairs = reviews.select("review", "user", "item", "time", bucket=bucket).drop_nulls("user")
    scratch.write("pairs", part.number, pairs)
    return len(reviews), messages


def _find_replaced(scratch: Scratch, bucket: int) -> None:
    pairs = scratch.scan("pairs").filter(bucket=bucket)
    rows = pairs.sort("review").collect()
    replaced = rows.join(latest_wins(rows), on="review", how="anti", maintain_order="left")
    scratch.write("replaced", bucket, replaced.select("review"))

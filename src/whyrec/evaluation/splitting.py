"""Which rows of a corpus are for training, for validation and for the test."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from whyrec.data import Corpus, Source, read_corpus
from whyrec.data.corpus import REVIEW_SCHEMA, positions
from whyrec.data.values.times import DateOrder
from whyrec.errors import InputError
from whyrec.models.training_data import TrainingData
from whyrec.ranking.splits import core, random_split, time_split
from whyrec.recommender.fitting import prepare

PARTS = ("train", "validation", "test")
TRAIN, VALIDATION, TEST = range(3)
Reviews = Source | Corpus | TrainingData

LEAVE_ONE_OUT = "leave-one-out"
_DEFAULT_RATIOS = {"random": (80.0, 20.0), "time": (85.0, 15.0), "items": (80.0, 20.0)}
_SPELLINGS = {
    **dict.fromkeys(["train", "training"], TRAIN),
    **dict.fromkeys(["validation", "valid", "val", "dev"], VALIDATION),
    **dict.fromkeys(["test", "testing"], TEST),
}


@dataclass(frozen=True, eq=False)
class Split:
    data: TrainingData
    parts: NDArray[np.int8]
    """`TRAIN`, `VALIDATION` or `TEST`, for each row."""
    method: str
    description: str

    @property
    def train(self) -> pl.DataFrame:
        return self.rows(TRAIN)

    @property
    def validation(self) -> pl.DataFrame:
        return self.rows(VALIDATION)

    @property
    def test(self) -> pl.DataFrame:
        return self.rows(TEST)

    def rows(self, part: int) -> pl.DataFrame:
        return self.data.corpus.reviews.filter(self.parts == part).select(REVIEW_SCHEMA.names())


def split(
    reviews: Reviews,
    method: str | None = None,
    *,
    ratios: Sequence[float] | None = None,
    min_reviews: int = 1,
    seed: int = 0,
    **reading: Any,
) -> Split:
    """Divide reviews by `random`, `time`, `leave-one-out`, `items` or `column:NAME`.

    The default is by time, if there are times. `ratios` are train and test, or train, validation
    and test. `reading` is as for `whyrec.fit`.
    """
    keep = columns_for(method)
    check_ratios(method, ratios)
    if seed < 0:
        raise InputError(f"The seed must be 0 or more, not {seed}.")
    data = read(reviews, min_reviews, keep=keep, **reading)
    if keep:
        parts = _from_column(data.corpus.reviews, keep[0])
        return Split(data, parts, "column", f"by the column {keep[0]}")

    times = data.corpus.reviews["time"].dt.epoch("us").cast(pl.Float64)
    mostly_dated = 2 * times.count() > len(times) and times.drop_nulls().n_unique() > 1
    method = method or ("time" if mostly_dated else "random")
    rng = np.random.default_rng(seed)
    if method == LEAVE_ONE_OUT:
        which = "each user's latest row" if times.count() else "a random row of each user"
        description = f"by leaving out {which}, seed {seed}"
        return Split(data, _last_of_each_user(data, times, rng), method, description)

    ratios = ratios or _DEFAULT_RATIOS[method]
    shares = "/".join(f"{100 * ratio / sum(ratios):.3g}" for ratio in ratios)
    if method == "time":
        if not times.count():
            raise InputError("A split by time needs times, and no row has one. Try --split random.")
        parts, description = time_split(times.to_numpy(), ratios), f"by time, {shares}"
    elif method == "random":
        parts = random_split(data.row_users, ratios, rng)
        description = f"at random within each user, {shares}, seed {seed}"
    else:
        # Described items are divided as the rows of one user would be.
        parts = random_split(_described_items(data) - 1, ratios, rng)[data.row_items]
        description = f"by whole items, {shares}, seed {seed}"
    return Split(data, parts if len(ratios) == 3 else parts * np.int8(TEST), method, description)


def columns_for(method: str | None) -> list[str]:
    """The columns that must be read, beyond the usual ones, to split in this way."""
    if method in (None, LEAVE_ONE_OUT, *_DEFAULT_RATIOS):
        return []
    kind, _, column = str(method).partition(":")
    if kind != "column" or not column:
        raise InputError(
            f"--split takes random, time, leave-one-out, items or column:NAME, not {method!r}."
        )
    return [column]


def check_ratios(method: str | None, ratios: Sequence[float] | None) -> None:
    if ratios is None:
        return
    if columns_for(method) or method == LEAVE_ONE_OUT:
        raise InputError(f"--ratios does not go with --split {method}.")
    if len(ratios) not in (2, 3) or not all(0 < ratio < math.inf for ratio in ratios):
        raise InputError("--ratios takes two or three positive numbers, as in 80,20 or 60,20,20.")


def read(reviews: Reviews, min_reviews: int = 1, **reading: Any) -> TrainingData:
    """The reviews, cut to those users and items that keep at least `min_reviews` of them."""
    data = reviews if isinstance(reviews, TrainingData) else prepare(reviews, **reading)
    if min_reviews <= 1:
        return data
    rows = core(data.row_users, data.row_items, min_reviews)
    if not rows.any():
        raise InputError(
            f"No rows are left once every user and item must have {min_reviews}. "
            "Try a lower --min-reviews."
        )
    return data.subset(rows, same_ids=False)


def read_test(
    test: Source | Corpus,
    train: Corpus,
    columns: Mapping[str, str] | None = None,
    date_order: DateOrder | None = None,
) -> Corpus:
    """A file of test rows, read as the training rows were and on their rating scale."""
    if isinstance(test, Corpus):
        return test
    is_rated = "rating" in train.report.get("columns", ())
    scale = train.report.get("rating_scale") if is_rated else None
    return read_corpus(
        test, columns=columns, date_order=date_order, rating_scale=scale and tuple(scale)
    )


def _last_of_each_user(
    data: TrainingData, times: pl.Series, rng: np.random.Generator
) -> NDArray[np.int8]:
    """Undated rows come first, and equal times fall in a random order. A lone row is to train."""
    rows = pl.DataFrame({"user": data.row_users, "time": times, "lot": rng.permutation(len(times))})
    is_last = pl.col("lot") == pl.col("lot").sort_by("time", "lot").last()
    is_test = (is_last & (pl.len() > 1)).over("user") & (pl.col("user") >= 0)
    return np.where(rows.select(is_test).to_series(), TEST, TRAIN).astype(np.int8)


def _from_column(reviews: pl.DataFrame, name: str) -> NDArray[np.int8]:
    if name not in reviews.columns:
        raise InputError(f"The corpus has no column {name!r}. Read it with keep=[{name!r}].")
    given = reviews[name].cast(pl.String)
    words = given.str.strip_chars().str.to_lowercase()
    parts = words.replace_strict(_SPELLINGS, default=None, return_dtype=pl.Int8)
    is_unmarked_order = reviews["review"].is_null() & given.is_null()
    if (wrong := parts.is_null() & ~is_unmarked_order).any():
        place = wrong.arg_true()[0]
        row = reviews["review"][place]
        raise InputError(
            f"The column {name!r} must hold train, validation or test, but "
            f"{'an order' if row is None else f'data row {row + 1}'} has {given[place] or ''!r}."
        )
    return parts.fill_null(TRAIN).to_numpy()


def _described_items(data: TrainingData) -> NDArray[np.int32]:
    """1 for each reviewed item that has an attribute or an edge in the graph, else 0."""
    places = positions(data.corpus.graph["head"], data.item_ids)
    described = np.zeros(data.item_count, np.int32)
    described[np.intersect1d(places, data.row_items)] = 1
    if not described.any():
        raise InputError("A split by items needs items with attributes. Give --items or --graph.")
    return described

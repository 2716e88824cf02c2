"""Which rows of a corpus are for training, for validation and for the test."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from whyrec.data import Corpus, Source, read_corpus
from whyrec.data.corpus import EVENT_SCHEMA, REVIEW_SCHEMA, positions
from whyrec.data.values.times import DateOrder
from whyrec.errors import InputError
from whyrec.models.training_data import Goal, TrainingData
from whyrec.ranking.histories import pair_keys
from whyrec.ranking.splits import core, random_split, time_split
from whyrec.recommender.fitting import prepare

PARTS = ("train", "validation", "test")
TRAIN, VALIDATION, TEST, UNUSED = range(4)
Reviews = Source | Corpus | TrainingData | None

LEAVE_ONE_OUT = "leave-one-out"
_DEFAULT_RATIOS = {"random": (80.0, 20.0), "time": (85.0, 15.0), "items": (80.0, 20.0)}
# A split by time may have a few rows out of order. A random split has most of them so.
_LATER_FOR_EACH_EARLIER = 10
_SPELLINGS = {
    **dict.fromkeys(["train", "training"], TRAIN),
    **dict.fromkeys(["validation", "valid", "val", "dev"], VALIDATION),
    **dict.fromkeys(["test", "testing"], TEST),
}


@dataclass(frozen=True, eq=False)
class Split:
    data: TrainingData
    parts: NDArray[np.int8]
    """`TRAIN`, `VALIDATION` or `TEST`, for each review and then for each event.

    An event that a split's column does not mark, and that lies in the future, is `UNUSED`.
    """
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
        return all_rows(self.data.corpus).filter(self.parts == part)

    def data_of(self, kept: NDArray[np.bool_]) -> TrainingData:
        """The corpus of these rows alone, with only the users and items that they have."""
        reviews, events = np.split(kept, [len(self.data.corpus.reviews)])
        return self.data.select(reviews, events, same_ids=False)


def all_rows(corpus: Corpus) -> pl.DataFrame:
    """The reviews and then the events. `event`, `order` and `quantity` are there if events are."""
    reviews = corpus.reviews.select(REVIEW_SCHEMA.names()).drop("name_offsets")
    if corpus.events.is_empty():
        return reviews
    events = corpus.events.select(EVENT_SCHEMA.names()).drop("id").cast({"event": pl.String})
    return pl.concat([reviews, events], how="diagonal")


def is_review_or_purchase(rows: pl.DataFrame) -> pl.Series:
    """Which of these rows make an item the user's own: reviews and purchases."""
    if "event" not in rows.columns:
        return pl.repeat(True, len(rows), eager=True)
    return rows["event"].fill_null("purchase") == "purchase"


def goal_of(train: pl.DataFrame, test: pl.DataFrame) -> Goal:
    """Which kind of split gave these rows. It is `next` if users' test rows follow their others."""
    latest = train.filter(is_review_or_purchase(train)).group_by("user").agg(latest=pl.max("time"))
    dated = (
        test.filter(is_review_or_purchase(test)).join(latest, "user").drop_nulls(["time", "latest"])
    )
    earlier, later = (
        (dated["time"] < dated["latest"]).sum(),
        (dated["time"] > dated["latest"]).sum(),
    )
    return "next" if later > _LATER_FOR_EACH_EARLIER * earlier else "random"


def split(
    reviews: Reviews = None,
    method: str | None = None,
    *,
    ratios: Sequence[float] | None = None,
    min_reviews: int = 1,
    seed: int = 0,
    **reading: Any,
) -> Split:
    """Divide reviews and events by `random`, `time`, `leave-one-out`, `items` or `column:NAME`.

    The default is by time, if there are times. `ratios` are train and test, or train, validation
    and test. `reading` is as for `whyrec.fit`.
    """
    keep = columns_for(method)
    check_ratios(method, ratios)
    if seed < 0:
        raise InputError(f"The seed must be 0 or more, not {seed}.")
    data = read_training_data(reviews, min_reviews, keep=keep, **reading)
    rows = all_rows(data.corpus)
    if keep:
        parts = _from_column(data, rows, keep[0])
        return Split(data, parts, "column", f"by the column {keep[0]}")

    all_times = rows["time"].dt.epoch("us").cast(pl.Float64)
    times = all_times.filter(is_review_or_purchase(rows))
    mostly_dated = 2 * times.count() > len(times) and times.drop_nulls().n_unique() > 1
    method = method or ("time" if mostly_dated else "random")
    rng = np.random.default_rng(seed)
    if method == LEAVE_ONE_OUT:
        which = "each user's latest row" if times.count() else "a random row of each user"
        description = f"by leaving out {which}, seed {seed}"
        return Split(data, _last_of_each_user(rows, rng), method, description)

    ratios = ratios or _DEFAULT_RATIOS[method]
    shares = "/".join(f"{100 * ratio / sum(ratios):.3g}" for ratio in ratios)
    if method == "time":
        if not times.count():
            raise InputError("A split by time needs times, and no row has one. Try --split random.")
        parts = time_split(
            all_times.to_numpy(), ratios, counted=is_review_or_purchase(rows).to_numpy()
        )
        description = f"by time, {shares}"
    elif method == "random":
        parts = _with_events(data, random_split(data.row_users, ratios, rng))
        description = f"at random within each user, {shares}, seed {seed}"
    else:
        # Described items are divided as the rows of one user would be.
        items = np.r_[data.row_items[: len(data.corpus.reviews)], data.event_items]
        parts = random_split(_described_items(data) - 1, ratios, rng)[items]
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


def read_training_data(reviews: Reviews, min_reviews: int = 1, **reading: Any) -> TrainingData:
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
    # Views of the users and items that were cut go too, or they would keep them in the corpus.
    users, items = np.r_[data.row_users[rows], -1], data.row_items[rows]
    events = np.isin(data.event_users, users) & np.isin(data.event_items, items)
    return data.select(rows[: len(data.corpus.reviews)], events, same_ids=False)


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


def _with_events(data: TrainingData, parts: NDArray[np.int8]) -> NDArray[np.int8]:
    """From the parts of `corpus.pairs` to those of all rows. An event goes where its pair does."""
    events = pair_keys(data.event_users, data.event_items)
    pairs = pair_keys(data.row_users, data.row_items)
    of_events = np.zeros(len(events), np.int8)
    for part in np.unique(parts[parts != TRAIN]):
        of_events[np.isin(events, pairs[(parts == part) & (data.row_users >= 0)])] = part
    return np.asarray(np.r_[parts[: len(data.corpus.reviews)], of_events])


def _last_of_each_user(rows: pl.DataFrame, rng: np.random.Generator) -> NDArray[np.int8]:
    """The item that each user came to own last, and all that they did after that.

    Undated rows come first, and equal times fall in a random order. A lone item is to train.
    """
    rows = rows.select(
        "user", "item", "time", owns=is_review_or_purchase(rows), lot=rng.permutation(len(rows))
    )
    pairs = rows.filter("owns").group_by("user", "item").agg(pl.min("time", "lot"))
    last = (
        pairs.filter(pl.len().over("user") > 1)
        .sort("time", "lot")
        .unique("user", keep="last")
        .select("user", last_item="item", cut="time")
    )
    is_earlier_view = ~pl.col("owns") & (pl.col("time") < pl.col("cut")).fill_null(False)
    is_test = (pl.col("item") == pl.col("last_item")) & ~is_earlier_view
    is_test |= pl.col("time") > pl.col("cut")
    joined = rows.join(last, "user", "left", maintain_order="left")
    return np.where(joined.select(is_test.fill_null(False)).to_series(), TEST, TRAIN).astype(
        np.int8
    )


def _from_column(data: TrainingData, rows: pl.DataFrame, name: str) -> NDArray[np.int8]:
    """An event with no mark is to train, unless it would give away a row that is not."""
    tables = data.corpus.reviews, data.corpus.events
    if not any(name in table.columns for table in tables):
        raise InputError(f"The corpus has no column {name!r}. Read it with keep=[{name!r}].")
    given = pl.concat(
        table[name].cast(pl.String)
        if name in table.columns
        else pl.repeat(None, len(table), dtype=pl.String, eager=True)
        for table in tables
    )
    words = given.str.strip_chars().str.to_lowercase()
    parts = words.replace_strict(_SPELLINGS, default=None, return_dtype=pl.Int8)
    # A file of events may lack the column, so only a review must have a mark.
    if (wrong := parts.is_null() & ~(rows["review"].is_null() & given.is_null())).any():
        place = wrong.arg_true()[0]
        row = rows["review"][place]
        if row is None and tables[0].is_empty():
            row = place
        raise InputError(
            f"The column {name!r} must hold train, validation or test, but "
            f"{'an order' if row is None else f'data row {row + 1}'} has {given[place] or ''!r}."
        )
    if not parts.null_count():
        return parts.to_numpy()
    rows = rows.with_columns(part=parts)
    part, time = pl.col("part"), pl.col("time")
    guess = part.min().over("user", "item")
    if goal_of(rows.filter(part == TRAIN), rows.filter(part == TEST)) == "next":
        # What a user did after their first held-out row is as much in the future as that row.
        is_future = time > time.filter(part == TRAIN).max()
        is_future |= time >= time.filter(part > TRAIN).min().over("user")
        guess = pl.when(is_future).then(pl.lit(UNUSED, pl.Int8)).otherwise(guess)
    return rows.select(part.fill_null(guess).fill_null(TRAIN)).to_series().to_numpy()


def _described_items(data: TrainingData) -> NDArray[np.int32]:
    """1 for each reviewed item that has an attribute or an edge in the graph, else 0."""
    places = positions(data.corpus.graph["head"], data.item_ids)
    described = np.zeros(data.item_count, np.int32)
    described[np.intersect1d(places, data.row_items)] = 1
    if not described.any():
        raise InputError("A split by items needs items with attributes. Give --items or --graph.")
    return described

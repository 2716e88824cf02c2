"""`fit`, `load` and `extract`: from what callers have to a `Recommender` or a mentions table."""

from collections.abc import Mapping, Sequence
from os import PathLike
from pathlib import Path
from typing import Any

import polars as pl

from whyrec import progress
from whyrec.data import Corpus, Source, read_corpus, read_table
from whyrec.errors import InputError
from whyrec.models import DEFAULT_MODEL, model_class
from whyrec.models.base import Checkpoints, Run
from whyrec.models.training_data import TrainingData
from whyrec.recommender.core import Recommender
from whyrec.store.snapshot import Recipe, Snapshot, load_snapshot
from whyrec.text.aspects import AspectList, wanted_aspects
from whyrec.text.features import MENTION_COLUMNS
from whyrec.text.spans import spans_from_mentions


def prepare(
    reviews: Source | Corpus,
    *,
    mentions: Source | None = None,
    aspects: AspectList | None = None,
    **reading: Any,
) -> TrainingData:
    """Read the inputs. `reading` goes to `whyrec.read_corpus`. Text is not tagged until something needs it."""
    corpus = reviews if isinstance(reviews, Corpus) else read_corpus(reviews, **reading)
    if mentions is None:
        return TrainingData(corpus, None, wanted_aspects(aspects))
    spans = spans_from_mentions(
        read_table(mentions, required=["user", "item", "sentiment"]), corpus.reviews
    )
    return TrainingData(corpus, lambda: spans, wanted_aspects(aspects))


def fit(
    reviews: Source | Corpus,
    *,
    model: str = DEFAULT_MODEL,
    settings: Mapping[str, object] | None = None,
    seed: int = 0,
    device: str = "cpu",
    mentions: Source | None = None,
    aspects: AspectList | None = None,
    checkpoints: Checkpoints | None = None,
    **reading: Any,
) -> Recommender:
    """Fit a model on reviews: a path, or a pandas, Polars or Arrow frame.

    `items=`, `graph=`, `interactions=`, `columns=` and the other arguments of `whyrec.read_corpus` say
    what else to read, and how. `mentions` replaces the tagger with a table of your own.
    `aspects` is a list of names or an aspects file; without it they are found in the reviews.
    """
    recipe = Recipe(model, dict(settings or {}), seed, own_mentions=mentions is not None)
    model_class(model).settings_class.parse(recipe.settings)  # before the slow work
    data = prepare(reviews, mentions=mentions, aspects=aspects, **reading)
    return fit_recipe(data, recipe, device, checkpoints)


def fit_recipe(
    data: TrainingData, recipe: Recipe, device: str = "cpu", checkpoints: Checkpoints | None = None
) -> Recommender:
    if not data.user_count:
        raise InputError("No review has a user, so there is nothing to learn tastes from.")
    if recipe.seed < 0:
        raise InputError(f"The seed must be 0 or more, not {recipe.seed}.")
    kind = model_class(recipe.model)
    with progress.task(f"Fitting {recipe.model}"):
        model = kind.fit(
            data, kind.settings_class.parse(recipe.settings), Run(recipe.seed, device, checkpoints)
        )
    return Recommender(Snapshot(recipe, model, data, lambda: data.features))


def load(folder: str | PathLike[str]) -> Recommender:
    """Open a saved model. This runs no code from the folder, and needs no PyTorch."""
    return Recommender(load_snapshot(Path(folder)))


def extract(reviews: Source | Corpus, **arguments: Any) -> pl.DataFrame:
    """The mentions table: each term or implied aspect in each review, with its sentiment and sentence."""
    return prepare(reviews, **arguments).features.mentions.select(MENTION_COLUMNS)


def extract_text(text: str | Sequence[str], *, aspects: AspectList | None = None) -> pl.DataFrame:
    """As `extract`, for one review's text or a list of them."""
    texts = [text] if isinstance(text, str) else list(text)
    reviews = pl.DataFrame({"text": texts}).with_row_index("user").with_columns(item=pl.lit("item"))
    return extract(reviews, aspects=aspects).drop("user", "item")

"""`fit`, `load` and their like: from what callers have to a `Recommender` or a table."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

import polars as pl

from whyrec.cores import limit_threads
from whyrec.data import Corpus, Source, read_corpus, read_table
from whyrec.data.identity import customer_ids, review_ids
from whyrec.errors import InputError
from whyrec.live import training, versions
from whyrec.live.migration import open_snapshot
from whyrec.models import DEFAULT_MODEL, model_class
from whyrec.models.training_data import TrainingData
from whyrec.recommender.core import Recommender
from whyrec.store.folder import check_writable
from whyrec.store.journal import Journal
from whyrec.store.snapshot import Recipe
from whyrec.text.aspects import AspectList, wanted_aspects
from whyrec.text.features import MENTION_COLUMNS
from whyrec.text.imported_mentions import spans_from_mentions

if TYPE_CHECKING:
    from whyrec.text.llm import Llm


def prepare(
    reviews: Source | Corpus | None = None,
    *,
    mentions: Source | None = None,
    aspects: AspectList | None = None,
    llm: "Llm | None" = None,
    **reading: Any,
) -> TrainingData:
    """Read the inputs, with `reading` for `whyrec.read_corpus`. Text is not tagged until needed."""
    table = _read_mentions(mentions)
    return _training_data(_read(reviews, reading, table), table, aspects, llm)


def _training_data(
    corpus: Corpus, mentions: pl.DataFrame | None, aspects: AspectList | None, llm: "Llm | None"
) -> TrainingData:
    if llm is not None and mentions is not None:
        raise InputError("Give a mentions table or an LLM to read the reviews, not both.")
    if llm is not None:
        return TrainingData(corpus, None, wanted_aspects(aspects), llm.read)
    if mentions is None:
        return TrainingData(corpus, None, wanted_aspects(aspects))
    spans = spans_from_mentions(mentions, corpus.reviews)
    return TrainingData(corpus, lambda: spans, wanted_aspects(aspects))


def fit(
    reviews: Source | Corpus | None = None,
    *,
    model: str = DEFAULT_MODEL,
    settings: Mapping[str, object] | None = None,
    seed: int = 0,
    device: str = "cpu",
    mentions: Source | None = None,
    aspects: AspectList | None = None,
    llm: "Llm | None" = None,
    out: str | PathLike[str] | None = None,
    force: bool = False,
    **reading: Any,
) -> Recommender:
    """Fit a model on reviews, orders or both: paths, or pandas, Polars or Arrow frames.

    `items=`, `graph=`, `interactions=`, `columns=` and the other arguments of `whyrec.read_corpus`
    say what else to read, and how. `mentions` replaces the tagger with a table of your own.
    `aspects` is a list of names or an aspects file; without it they are found in the reviews.
    `out` is a model folder to save in. The fit then takes in that folder's posts and deletions,
    and a long fit that was stopped resumes. An export with far fewer rows than the folder's model
    is refused, unless `force` is set.
    """
    recipe = Recipe(model, dict(settings or {}), seed, mentions is not None or llm is not None)
    # Refusals come before the slow work.
    model_class(model).settings_class.parse(recipe.settings)
    if out is not None:
        check_writable(Path(out))
    if llm is not None and model == "sagcn" and recipe.settings.get("preset") == "paper":
        llm = replace(llm, preset="paper")
    table = _read_mentions(mentions)
    corpus = _read(reviews, reading, table)

    def prepared(kept: Corpus) -> TrainingData:
        return _training_data(kept, table, aspects, llm)

    if out is None:
        return fit_recipe(prepared(corpus), recipe, device)
    return Recommender(*versions.fit_into(Path(out), corpus, prepared, recipe, device, force))


def fit_recipe(data: TrainingData, recipe: Recipe, device: str = "cpu") -> Recommender:
    return Recommender(training.fit_snapshot(data, recipe, device, None))


def refit(folder: str | PathLike[str], *, device: str = "cpu") -> Recommender:
    """Fit a saved model again with the same settings, on its reviews as they now stand."""
    return Recommender(*versions.refit_folder(Path(folder), device))


def rollback(folder: str | PathLike[str]) -> Recommender:
    """Return a folder to the model that its last fit replaced. Posts and deletions all stay."""
    versions.rollback(Path(folder))
    return load(folder)


def load(folder: str | PathLike[str]) -> Recommender:
    """Open a saved model. This runs no code from the folder, and needs no PyTorch."""
    limit_threads()
    return Recommender(open_snapshot(Path(folder)), Journal(Path(folder)))


def _read_mentions(mentions: Source | None) -> pl.DataFrame | None:
    if mentions is None:
        return None
    table = read_table(mentions, required=["user", "item", "sentiment"])
    return table.with_columns(customer_ids(table["user"]))


def _read(
    reviews: Source | Corpus | None, reading: Mapping[str, Any], mentions: pl.DataFrame | None
) -> Corpus:
    limit_threads()
    corpus = reviews if isinstance(reviews, Corpus) else read_corpus(reviews, **reading)
    if mentions is None or not corpus.reviews.is_empty():
        return corpus
    # With no stars or text every row was read as a purchase, but those with mentions are reviews.
    said = corpus.pairs.join(mentions, on=["user", "item"], how="semi", maintain_order="left")
    return replace(corpus, reviews=said.with_columns(review_ids(said)))


def extract(reviews: Source | Corpus, **arguments: Any) -> pl.DataFrame:
    """The mentions table: each term or implied aspect, with its sentiment and sentence."""
    return prepare(reviews, **arguments).features.mentions.select(MENTION_COLUMNS)


def extract_text(text: str | Sequence[str], *, aspects: AspectList | None = None) -> pl.DataFrame:
    """As `extract`, for one review's text or a list of them."""
    texts = [text] if isinstance(text, str) else list(text)
    reviews = pl.DataFrame({"text": texts}).with_row_index("user").with_columns(item=pl.lit("item"))
    return extract(reviews, aspects=aspects).drop("user", "item")

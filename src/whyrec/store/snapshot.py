"""Everything that one fit made, to and from the files of a version."""

import io
import json
from collections.abc import Callable, Iterator
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import polars as pl
from safetensors import SafetensorError
from safetensors import numpy as safetensors

from whyrec.data.corpus import REVIEW_SCHEMA, Corpus
from whyrec.errors import InputError, StoreError
from whyrec.models import model_class
from whyrec.models.base import Model
from whyrec.models.training_data import TrainingData
from whyrec.store.folder import read_version, write_version
from whyrec.text.aspects import Aspect
from whyrec.text.features import Features

_TABLES = ("reviews", "items", "graph", "entity_names")


@dataclass(frozen=True)
class Recipe:
    """What the caller asked for, which a refit asks for again."""

    model: str
    settings: dict[str, Any] = field(default_factory=dict)
    seed: int = 0
    own_mentions: bool = False
    """Whether the mentions came from the caller or an LLM, and so cannot be read again."""


@dataclass(frozen=True, eq=False)
class Snapshot:
    recipe: Recipe
    model: Model[Any]
    data: TrainingData
    read_features: Callable[[], Features]
    """Called only when an explanation needs them."""
    version: int | None = None


def save_snapshot(snapshot: Snapshot, folder: Path) -> int:
    return write_version(folder, _files(snapshot))


def _files(snapshot: Snapshot) -> Iterator[tuple[str, bytes]]:
    corpus, features, model = snapshot.data.corpus, snapshot.read_features(), snapshot.model
    wanted = snapshot.data.wanted_aspects
    manifest = {
        "recipe": asdict(snapshot.recipe),
        "settings": model.settings.model_dump(mode="json"),
        "notes": model.notes,
        "aspects": [asdict(aspect) for aspect in features.aspects],
        "wanted_aspects": wanted and [asdict(aspect) for aspect in wanted],
        "report": corpus.report,
    }
    yield "manifest.json", json.dumps(manifest, indent=1).encode()
    # safetensors writes an array's buffer as it lies, whatever its strides.
    yield (
        "model.safetensors",
        safetensors.save(
            {n: a.copy("C") if not a.flags.c_contiguous else a for n, a in model.arrays.items()}
        ),
    )
    tables = {name: getattr(corpus, name) for name in _TABLES}
    tables |= {
        "reviews": corpus.reviews.select(REVIEW_SCHEMA.names()),
        "mentions": features.mentions,
    }
    for name, table in tables.items():
        buffer = io.BytesIO()
        table.write_parquet(buffer)
        yield f"{name}.parquet", buffer.getvalue()


def load_snapshot(folder: Path) -> Snapshot:
    version, files = read_version(folder)
    try:
        manifest = json.loads(files["manifest.json"])
        recipe = Recipe(**manifest["recipe"])
        kind = model_class(recipe.model)
        settings = kind.settings_class.parse(manifest["settings"])
        model = kind(settings, safetensors.load(files["model.safetensors"]), manifest["notes"])
        tables = {name: pl.read_parquet(files[f"{name}.parquet"]) for name in _TABLES}
        aspects = [Aspect(**aspect) for aspect in manifest["aspects"]]
        wanted = [Aspect(**aspect) for aspect in manifest["wanted_aspects"] or []]
        data = TrainingData(
            Corpus(**tables, report=manifest["report"]), wanted_aspects=wanted or None
        )
        mentions = files["mentions.parquet"]
    except (
        InputError,
        KeyError,
        TypeError,
        ValueError,
        SafetensorError,
        pl.exceptions.PolarsError,
    ) as error:
        raise StoreError(f"The model in {folder} is damaged: {error}") from error
    return Snapshot(
        recipe, model, data, lambda: Features(aspects, pl.read_parquet(mentions)), version
    )

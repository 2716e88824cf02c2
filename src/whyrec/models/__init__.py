"""Models: each is fitted on a corpus and its features, and scores a history."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from whyrec.errors import InputError

if TYPE_CHECKING:
    from whyrec.models.base import Model

# Imported on demand, so that loading one model never pays for another's libraries.
MODELS = {
    "blend": "blend.model:Blend",
    "sagcn": "sagcn.model:Sagcn",
    "askat": "askat.model:Askat",
    "hrs": "hrs.model:Hrs",
    "popular": "popular:Popular",
    "trending": "popular:Trending",
    "ease": "ease:Ease",
    "mf": "mf:MatrixFactorisation",
    "lightgcn": "sagcn.model:LightGcn",
    "lightgcn-lda": "sagcn.model:LightGcnLda",
    "kgat": "askat.model:Kgat",
}
DEFAULT_MODEL = "blend"


def model_class(name: str) -> "type[Model[Any]]":
    if name not in MODELS:
        raise InputError(f"There is no model {name!r}. Choose from {', '.join(MODELS)}.")
    module, _, attribute = MODELS[name].partition(":")
    found: type[Model[Any]] = getattr(import_module(f"whyrec.models.{module}"), attribute)
    return found

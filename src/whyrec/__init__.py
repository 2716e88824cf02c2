"""Recommendations from customer reviews, with reasons and quotes."""

import os
from importlib import import_module
from typing import TYPE_CHECKING, Any

from whyrec.errors import InputError, StoreError, UnknownItemError, WhyrecError, WhyrecWarning

if TYPE_CHECKING:
    from whyrec.data import Corpus, read_corpus
    from whyrec.evaluation import evaluate, split, tune
    from whyrec.experiments.report import report
    from whyrec.recommender.core import Recommender
    from whyrec.recommender.fitting import extract, extract_text, fit, load, refit, rollback
    from whyrec.server.running import serve
    from whyrec.server.tokens import customer_token
    from whyrec.text.llm import Llm

# Unless it finds this when it loads, ONNX Runtime stores a device id and reports to its makers.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")

# Imported on first use, so that `import whyrec` and `whyrec --help` are instant.
_HOMES = {
    "Corpus": "data",
    "read_corpus": "data",
    "Llm": "text.llm",
    "evaluate": "evaluation",
    "Recommender": "recommender.core",
    "extract": "recommender.fitting",
    "extract_text": "recommender.fitting",
    "fit": "recommender.fitting",
    "refit": "recommender.fitting",
    "rollback": "recommender.fitting",
    "report": "experiments.report",
    "customer_token": "server.tokens",
    "serve": "server.running",
    "split": "evaluation",
    "tune": "evaluation",
    "load": "recommender.fitting",
}
__all__ = [
    "Corpus",
    "InputError",
    "Llm",
    "Recommender",
    "StoreError",
    "UnknownItemError",
    "WhyrecError",
    "WhyrecWarning",
    "customer_token",
    "evaluate",
    "extract",
    "extract_text",
    "fit",
    "load",
    "read_corpus",
    "refit",
    "report",
    "rollback",
    "serve",
    "split",
    "tune",
]


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'whyrec' has no attribute {name!r}")
    return getattr(import_module(f"whyrec.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__

"""The WordPiece vocabulary that the tagger and the text vectors share."""

from dataclasses import dataclass
from functools import cache
from itertools import chain
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from tokenizers import Tokenizer

ASSETS = Path(__file__).with_name("assets")


@dataclass(frozen=True)
class Tokens:
    """The tokens of many texts, end to end."""

    ids: NDArray[np.int32]
    lengths: NDArray[np.int64]
    """How many tokens each text has."""
    offsets: NDArray[np.int32]
    """Each token's first character and the one after its last, within its text."""


@cache
def tokenizer(name: str = "tokenizer") -> Tokenizer:
    return Tokenizer.from_file(str(ASSETS / f"{name}.json"))


@cache
def vocabulary() -> list[str]:
    ids: dict[str, int] = tokenizer().get_vocab()
    return sorted(ids, key=ids.__getitem__)


def tokenize(texts: list[str]) -> Tokens:
    encodings = tokenizer().encode_batch(texts, add_special_tokens=False)
    lengths = np.fromiter(map(len, encodings), np.int64, len(texts))
    ids = np.fromiter(chain.from_iterable(e.ids for e in encodings), np.int32)
    places = chain.from_iterable(chain.from_iterable(e.offsets for e in encodings))
    return Tokens(ids, lengths, np.fromiter(places, np.int32).reshape(-1, 2))


def token_ids(texts: list[str], name: str) -> tuple[NDArray[np.int32], NDArray[np.int64]]:
    """Only the `ids` and `lengths` of `tokenize`, which is quicker."""
    encodings = tokenizer(name).encode_batch_fast(texts, add_special_tokens=False)
    ids = np.fromiter(chain.from_iterable(e.ids for e in encodings), np.int32)
    return ids, np.fromiter(map(len, encodings), np.int64, len(encodings))

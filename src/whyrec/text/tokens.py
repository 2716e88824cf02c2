"""Text to tokens, for each of the shipped vocabularies."""

import unicodedata
from dataclasses import dataclass
from functools import cache
from itertools import chain
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from tokenizers import Encoding, Tokenizer

ASSETS = Path(__file__).with_name("assets")
# No letter of the six languages lies past this code point.
_LAST_LETTER = 0x2000


@dataclass(frozen=True)
class Tokens:
    """The tokens of many texts, end to end."""

    ids: NDArray[np.int32]
    lengths: NDArray[np.int64]
    """How many tokens each text has."""
    starts: NDArray[np.int64]
    ends: NDArray[np.int64]
    """Each token's first character and the one after its last, within its text."""
    is_capital: NDArray[np.bool_]
    is_punctuation: NDArray[np.bool_]
    starts_word: NDArray[np.bool_]


@cache
def tokenizer(name: str) -> Tokenizer:
    return Tokenizer.from_file(str(ASSETS / f"{name}.json"))


@cache
def _categories() -> NDArray[np.str_]:
    """The Unicode category of each code point, up to the end of the common punctuation."""
    return np.array([unicodedata.category(chr(n)) for n in range(_LAST_LETTER + 0x70)] + ["So"])


@cache
def _in_categories(*prefixes: str) -> NDArray[np.bool_]:
    return np.array([category.startswith(prefixes) for category in _categories().tolist()])


def token_ids(texts: list[str], name: str) -> tuple[NDArray[np.int32], NDArray[np.int64]]:
    """Only the `ids` and `lengths` of `tokenize`, which is quicker."""
    return _ids_and_lengths(tokenizer(name).encode_batch_fast(texts, add_special_tokens=False))


def _ids_and_lengths(encodings: list[Encoding]) -> tuple[NDArray[np.int32], NDArray[np.int64]]:
    ids = np.fromiter(chain.from_iterable(e.ids for e in encodings), np.int32)
    return ids, np.fromiter(map(len, encodings), np.int64, len(encodings))


def tokenize(texts: list[str], name: str) -> Tokens:
    encodings = tokenizer(name).encode_batch(texts, add_special_tokens=False)
    ids, lengths = _ids_and_lengths(encodings)
    places = chain.from_iterable(chain.from_iterable(e.offsets for e in encodings))
    starts, ends = np.fromiter(places, np.int64).reshape(-1, 2).T

    joined = np.frombuffer(("\n".join(texts) + "\n").encode("utf-32-le"), "<u4")
    characters = np.minimum(joined, len(_categories()) - 1)
    sizes = np.array([len(text) + 1 for text in texts], np.int64)
    firsts = np.repeat(np.cumsum(sizes) - sizes, lengths) + starts
    first, before = characters[firsts], characters[firsts - 1]
    in_word = _in_categories("L", "N", "M")
    # Two tokens share a start where one character became both, as an emoji may.
    continues = (in_word[first] & in_word[before]) | (np.diff(firsts, prepend=-1) == 0)
    capital, punctuation = _in_categories("Lu")[first], _in_categories("P", "Z", "C")[first]
    return Tokens(ids, lengths, starts, ends, capital, punctuation, ~continues)

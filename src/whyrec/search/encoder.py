"""Vectors for English words in their context, from all-MiniLM-L6-v2 in int8."""

from typing import NamedTuple

import numpy as np

from whyrec.search.index import Floats
from whyrec.text.network import onnx_session
from whyrec.text.outputs import WINDOW
from whyrec.text.tokens import tokenizer
from whyrec.text.vectors import directions

NAME = "sentence_encoder"
# A middle layer's vectors stay close to their own words, and the last one's share the sentence's.
LAYERS = (4, 6)


class Encoding(NamedTuple):
    sentence: Floats
    """The whole text's vector, of length 1."""
    tokens: list[Floats]
    """For each of `LAYERS`, a row of length 1 for each word piece."""
    weights: Floats
    """How much each word piece adds to the whole, which is little for "the" or a comma."""


def encode(text: str) -> Encoding:
    """Read the first `WINDOW` word pieces. A text runs alone, so no batch can change its output."""
    *opened, closing = tokenizer("english").encode(text).ids
    ids = np.array([[*opened[: WINDOW + 1], closing]], np.int32)
    layers = [
        x[0] for x in onnx_session(NAME).run(None, {"ids": ids, "capitals": np.zeros_like(ids)})
    ]
    return Encoding(
        directions(layers[-1].mean(axis=0, keepdims=True))[0],
        [directions(layer[1:-1]) for layer in layers],
        np.linalg.norm(layers[-1][1:-1], axis=1),
    )

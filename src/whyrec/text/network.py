"""Run one of the shipped encoders, so that a sentence's output never depends on its batch."""

from functools import cache
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from whyrec.text.outputs import OUTPUTS, WINDOW
from whyrec.text.tokens import ASSETS, Tokens, tokenizer

if TYPE_CHECKING:
    from onnxruntime import InferenceSession

WINDOW_MARGIN = 12
BATCH_TOKENS = 512


@cache
def onnx_session(name: str) -> "InferenceSession":
    import onnxruntime

    options = onnxruntime.SessionOptions()
    # Callers run one batch on each core, which is quicker than sharing a batch between cores.
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    # Higher levels fuse Add and LayerNormalization into a kernel that is ten times slower.
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_BASIC
    return onnxruntime.InferenceSession(ASSETS / f"{name}.onnx", options, ["CPUExecutionProvider"])


def logits_of(tokens: Tokens, name: str) -> NDArray[np.float32]:
    """A row for each token. A long sentence is read in overlapping windows.

    Sentences are batched by exact length, so nothing is padded.
    """
    step, lengths = WINDOW - 2 * WINDOW_MARGIN, tokens.lengths
    counts = np.where(lengths > WINDOW, -((WINDOW - lengths) // step) + 1, lengths > 0)
    sentence = np.repeat(np.arange(len(lengths)), counts)
    number = np.arange(len(sentence)) - np.repeat(np.cumsum(counts) - counts, counts)
    widths = np.minimum(lengths, WINDOW)[sentence]
    within = np.minimum(number * step, lengths[sentence] - widths)
    firsts = (np.cumsum(lengths) - lengths)[sentence] + within
    # A token's output comes from a window that has context on both sides of it, where one exists.
    own_from = np.where(number == 0, 0, number * step + WINDOW_MARGIN - within)
    own_to = np.where(number == counts[sentence] - 1, widths, WINDOW - WINDOW_MARGIN)

    logits = np.zeros((len(tokens.ids), OUTPUTS), np.float32)
    edges = tokenizer(name).encode("").ids
    for width in np.unique(widths):
        same, columns = np.flatnonzero(widths == width), np.arange(width)
        places = firsts[same, None] + columns
        ids, capitals = np.zeros((2, len(same), width + 2), np.int32)
        ids[:, 1:-1], ids[:, [0, -1]] = tokens.ids[places], edges
        capitals[:, 1:-1] = tokens.is_capital[places]
        size = BATCH_TOKENS // (width + 2)
        batches = [
            onnx_session(name).run(
                None, {"ids": ids[i : i + size], "capitals": capitals[i : i + size]}
            )[0]
            for i in range(0, len(ids), size)
        ]
        own = (columns >= own_from[same, None]) & (columns < own_to[same, None])
        logits[places[own]] = np.concatenate(batches)[:, 1:-1][own]
    return logits

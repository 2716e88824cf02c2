"""Quantise all-MiniLM-L6-v2 for search: ``python -m training.sentence_encoder DATA``.

The model is not trained further. The text of `DATA` only sets the ranges of its activations.
Run `training.answers` afterwards.
"""

import random
import sys
from itertools import islice
from pathlib import Path

import onnx
import torch
from onnx import TensorProto, helper

from benchmarks.search_data import epqa
from training import pool
from training.encoder import ENGLISH_BASE, Encoder
from training.examples import Example
from training.export import export
from training.fitting import batches
from whyrec.search.encoder import LAYERS, NAME
from whyrec.text.tokens import ASSETS, tokenizer

RANGE_BATCHES = 16


def give_hidden_states(path: Path) -> None:
    """Make a tagger's graph give the output of each of `LAYERS` in place of its tags."""
    model = onnx.load(path)
    nodes = model.graph.node
    norms = [place for place, node in enumerate(nodes) if node.op_type == "LayerNormalization"]
    # The embeddings end in one norm, and each layer in the second of its two.
    ends = [norms[2 * layer] for layer in LAYERS]
    shape = ["sentences", "tokens", "width"]
    states = [nodes[end].output[0] for end in ends]
    model.graph.value_info.extend(
        helper.make_tensor_value_info(name, TensorProto.FLOAT, shape) for name in states
    )
    onnx.save(onnx.utils.Extractor(model).extract_model(["ids", "capitals"], states), path)


def main(data: Path) -> None:
    english = tokenizer("english")
    pieces = torch.arange(english.get_vocab_size())
    encoder = Encoder(ENGLISH_BASE, max(LAYERS), pieces, torch.zeros(len(pieces), 1)).eval()
    texts = pool.corpus_sentences(data, 400) + sorted({*epqa(data, "validation")["question"]})
    random.Random(0).shuffle(texts)
    sample = batches(map(Example.unlabelled, texts), english)
    export(encoder, [*islice(sample, RANGE_BATCHES)], path := ASSETS / f"{NAME}.onnx")
    give_hidden_states(path)


if __name__ == "__main__":
    main(Path(sys.argv[1]))

"""Raw text to mentions, beside one bare pass of int8 all-MiniLM-L6 over the same sentences.

python -m benchmarks.tagger_speed REVIEWS [COUNT]

REVIEWS is a table of reviews, or one of M-ABSA's .txt files, for a language other than English.
"""

import os
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import onnxruntime
import polars as pl
from huggingface_hub import hf_hub_download
from tokenizers import Tokenizer

import whyrec
from whyrec.cores import core_count
from whyrec.text.sentences import plain_text, split_sentences

PEER = "Xenova/all-MiniLM-L6-v2"


def bare_pass_seconds(sentences):
    """Only the model's own time, on batches of 32 sorted by length. Tokenising is not counted."""
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = core_count()
    model = hf_hub_download(PEER, "onnx/model_quantized.onnx")
    session = onnxruntime.InferenceSession(model, options)
    tokenizer = Tokenizer.from_pretrained(PEER)
    tokenizer.enable_padding()
    ordered = sorted(sentences, key=lambda sentence: len(tokenizer.encode(sentence)))
    batches = [
        np.array([e.ids for e in tokenizer.encode_batch(ordered[i : i + 32])])
        for i in range(0, len(ordered), 32)
    ]
    started = time.perf_counter()
    for ids in batches:
        session.run(
            None, {"input_ids": ids, "attention_mask": np.sign(ids), "token_type_ids": 0 * ids}
        )
    return time.perf_counter() - started


def read_reviews(path):
    if not path.endswith(".txt"):
        return whyrec.read_corpus(path).reviews
    texts = [line.partition("####")[0] for line in Path(path).read_text("utf-8").splitlines()]
    table = pl.DataFrame({"text": texts}).with_row_index("user").with_columns(item=pl.lit("item"))
    return whyrec.read_corpus(table).reviews


def main(path, count="5000"):
    reviews = read_reviews(path).head(int(count))
    sentences = [
        s for row in reviews["title", "text"].iter_rows() for s in split_sentences(plain_text(*row))
    ]
    rates = {"bare MiniLM pass": len(sentences) / bare_pass_seconds(sentences)}
    with tempfile.TemporaryDirectory() as os.environ["WHYREC_CACHE"]:
        # The models are loaded before the clock starts, as the peer's is.
        whyrec.extract_text(["The lid is good.", "Der Deckel ist gut.", "Top"])
        for name in ("whyrec.extract", "again, from the cache"):
            started = time.perf_counter()
            whyrec.extract(reviews)
            rates[name] = len(sentences) / (time.perf_counter() - started)
    for name, rate in rates.items():
        print(f"{name:24}{rate:9,.0f} sentences a second {rate / rates['bare MiniLM pass']:6.2f}x")


if __name__ == "__main__":
    main(*sys.argv[1:])

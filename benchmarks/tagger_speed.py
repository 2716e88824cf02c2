"""Raw text to mentions, beside one bare pass of int8 all-MiniLM-L6 over the same sentences.

python -m benchmarks.tagger_speed REVIEWS [COUNT]
"""

import os
import sys
import tempfile
import time

import numpy as np
import onnxruntime
from huggingface_hub import hf_hub_download
from tokenizers import Tokenizer

import whyrec
from whyrec.text.sentences import plain_text, split_sentences

PEER = "Xenova/all-MiniLM-L6-v2"


def bare_pass_seconds(sentences):
    """Only the model's own time, on batches of 32 sorted by length. Tokenising is not counted."""
    session = onnxruntime.InferenceSession(hf_hub_download(PEER, "onnx/model_quantized.onnx"))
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


def main(path, count="5000"):
    reviews = whyrec.read_corpus(path).reviews.head(int(count))
    sentences = [
        s for row in reviews["title", "text"].iter_rows() for s in split_sentences(plain_text(*row))
    ]
    rates = {"bare MiniLM pass": len(sentences) / bare_pass_seconds(sentences)}
    with tempfile.TemporaryDirectory() as os.environ["WHYREC_CACHE"]:
        whyrec.extract_text("The model is loaded before the clock starts, as the peer's is.")
        for name in ("whyrec.extract", "again, from the cache"):
            started = time.perf_counter()
            whyrec.extract(reviews)
            rates[name] = len(sentences) / (time.perf_counter() - started)
    for name, rate in rates.items():
        print(f"{name:24}{rate:9,.0f} sentences a second {rate / rates['bare MiniLM pass']:6.2f}x")


if __name__ == "__main__":
    main(*sys.argv[1:])
